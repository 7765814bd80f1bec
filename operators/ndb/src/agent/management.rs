//! Starts a management node, and implements its startup probe.

use std::{ffi::OsString, time::Duration};

use anyhow::{Context, ensure};
use tokio::time::{Instant, sleep};

use super::{files, name, network::Network, pod::Pod, waiter::Waiter};
use crate::engine::{Member, is_management_started, management_nodes};

/// A newer `config.ini` may be one that has just been reverted, so the kubelet gets this long to replace it.
const NEWER_WAIT: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(100);
/// The probe's timeout is 20 s. By polling, one probe notices a start sooner than the next probe would.
const PROBE_TIME: Duration = Duration::from_secs(10);

/// Waits until the node may start, and returns its command.
pub(super) async fn prepare(
    network: &impl Network,
    pod: &Pod,
    mut command: Vec<OsString>,
) -> anyhow::Result<Vec<OsString>> {
    tokio::try_join!(name::await_address(network, pod), await_config(pod))?;
    command.push(format!("--ndb-nodeid={}", pod.member.id()).into());
    Ok(command)
}

/// Waits for the pod's version of `config.ini`. The kubelet mounts a ConfigMap from its cache, so a new pod can get the
/// file of the pod that it replaces.
async fn await_config(pod: &Pod) -> anyhow::Result<()> {
    let Some(wanted) = pod.config_version else { return Ok(()) };
    let (mut waiter, began) = (Waiter::default(), Instant::now());
    loop {
        let text = files::read(&pod.config.join("config.ini"))?.unwrap_or_default();
        let version = |line: &str| line.strip_prefix("ConfigGenerationNumber=")?.parse::<u64>().ok();
        match String::from_utf8_lossy(&text).lines().find_map(version) {
            Some(mounted) if mounted == wanted || (mounted > wanted && began.elapsed() >= NEWER_WAIT) => return Ok(()),
            Some(mounted) => waiter.pending(format!("config.ini is at version {mounted}, not {wanted}")),
            None => waiter.blocked("the cluster's ConfigMap has no config.ini with a version".to_owned())?,
        }
        sleep(PAUSE).await;
    }
}

pub(super) async fn probe(network: &impl Network, member: &Member) -> anyhow::Result<()> {
    let began = Instant::now();
    loop {
        let outcome = check_started(network, member).await;
        if outcome.is_ok() || began.elapsed() >= PROBE_TIME {
            return outcome;
        }
        sleep(PAUSE).await;
    }
}

async fn check_started(network: &impl Network, member: &Member) -> anyhow::Result<()> {
    let own = network.status(member.ordinal()).await.context("the management node has not started")?;
    let peer = match (0..management_nodes(member.redundancy)).find(|ordinal| *ordinal != member.ordinal()) {
        Some(peer) => network.status(peer).await.ok(),
        None => None,
    };
    ensure!(
        is_management_started(member.id(), &own, peer.as_deref()),
        "the management node has not yet found the nodes that its peer sees"
    );
    Ok(())
}
