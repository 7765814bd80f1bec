//! Waits until the pod's own name resolves to its address.
//!
//! NDB checks a node's address against the name in `config.ini`, and any replica of the cluster's DNS may still return
//! the address of the pod that this one replaced.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{files, network::Network, pod::Pod, waiter::Waiter};

const PAUSE: Duration = Duration::from_millis(100);
const STEADY: Duration = Duration::from_secs(5);
/// This file in the work directory holds the address that DNS was seen to return.
const CONFIRMED: &str = "confirmed-address";

/// Returns once DNS has given only this pod's address for [`STEADY`], or at once if an earlier container saw that.
pub(super) async fn await_address(network: &impl Network, pod: &Pod) -> anyhow::Result<()> {
    let (host, own) = (pod.member.host(), pod.address);
    let (confirmed, address) = (pod.work.join(CONFIRMED), own.to_string());
    if files::read(&confirmed)?.as_deref() == Some(address.as_bytes()) {
        return Ok(());
    }
    let (mut waiter, mut right_since) = (Waiter::default(), None);
    loop {
        let miss = match network.addresses(&host).await {
            Ok(found) if found == [own] => None,
            Ok(found) if found.is_empty() => Some("does not resolve".to_owned()),
            Ok(found) => Some(format!("resolves to {found:?}, not to {own} alone")),
            Err(why) => Some(format!("cannot be looked up ({why})")),
        };
        if let Some(miss) = miss {
            right_since = None;
            waiter.blocked(format!("{host} {miss}; if that lasts, check DNS and the operator's cluster domain"))?;
        } else if right_since.get_or_insert_with(Instant::now).elapsed() >= STEADY {
            return files::write(&confirmed, &address);
        }
        sleep(PAUSE).await;
    }
}
