//! The wait for the pod's own name.
//!
//! NDB checks a node's address against the name in `config.ini`, and each replica of the cluster's DNS may still give
//! the address of the pod's predecessor.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{files, network::Network, patience::Patience, pod::Pod};

const PAUSE: Duration = Duration::from_millis(100);
const STEADY: Duration = Duration::from_secs(5);
/// In the work directory: the address that the name was seen to have.
const CONFIRMED: &str = "confirmed-address";

/// Returns once DNS steadily gives this pod's address, and at once if it has done so for an earlier container.
pub(super) async fn await_address(network: &impl Network, pod: &Pod) -> anyhow::Result<()> {
    let (host, own) = (pod.member.host(), pod.address);
    let (confirmed, address) = (pod.work.join(CONFIRMED), own.to_string());
    if files::read(&confirmed)?.as_deref() == Some(address.as_bytes()) {
        return Ok(());
    }
    let (mut patience, mut right_since) = (Patience::default(), None);
    loop {
        let miss = match network.addresses(&host).await {
            Ok(found) if found == [own] => None,
            Ok(found) if found.is_empty() => Some("does not resolve".to_owned()),
            Ok(found) => Some(format!("resolves to {found:?}, not to {own} alone")),
            Err(why) => Some(format!("cannot be looked up ({why})")),
        };
        if let Some(miss) = miss {
            right_since = None;
            patience.endure(format!("{host} {miss}; if that lasts, check DNS and the operator's cluster domain"))?;
        } else if right_since.get_or_insert_with(Instant::now).elapsed() >= STEADY {
            return files::write(&confirmed, &address);
        }
        sleep(PAUSE).await;
    }
}
