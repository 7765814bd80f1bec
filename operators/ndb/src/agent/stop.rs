//! The preStop hook stops a data node cleanly, so that no transaction fails because of it.
//!
//! After the hook, the kubelet sends SIGTERM, which ends the node within a second. If that were the last node of a
//! group, the cluster would crash and lose every write since the last checkpoint. So the last node first stops the
//! whole cluster cleanly.

use std::time::Duration;

use anyhow::bail;
use futures::future::join_all;
use tokio::time::{Instant, sleep, timeout};

use super::{
    launch,
    network::{Network, STATUS_TIMEOUT, views},
    pod::Pod,
};
use crate::{
    engine::{Member, management_nodes},
    management::{Error, Group, Node, NodeState},
};

const PAUSE: Duration = Duration::from_millis(100);
const RETRY_PAUSE: Duration = Duration::from_millis(500);
const RETRY_TIME: Duration = Duration::from_secs(20);
/// How long to wait for a management node that does not answer. It may be busy, or gone with its address still in DNS.
const NO_ANSWER_LIMIT: Duration = Duration::from_secs(3);
/// How long a node keeps running if no management node can stop it. When a cluster is deleted, its servers stop within
/// this time, and a checkpoint then puts their last writes on disk.
const LINGER: Duration = Duration::from_secs(15);

enum Observed {
    /// The management node with this ordinal shows the node as running.
    Running(u8),
    Stopping,
    /// The node is down, or still starting.
    NothingToStop,
    /// No management node is left to stop it, as when the whole cluster is being deleted.
    Unmanaged,
}

pub(super) async fn stop(network: &impl Network, pod: &Pod) -> anyhow::Result<()> {
    if launch::current(&pod.work)?.is_none() {
        return Ok(());
    }
    let (member, began) = (&pod.member, Instant::now());
    loop {
        match observe(network, member).await {
            Observed::NothingToStop => return Ok(()),
            Observed::Unmanaged => {
                sleep(LINGER).await;
                return Ok(());
            }
            Observed::Stopping => sleep(PAUSE).await,
            Observed::Running(management) => {
                // The reply can come long after the node is down, when another node's stop is queued behind it.
                let outcome = tokio::select! {
                    outcome = network.stop(management, member.id()) => outcome,
                    () = await_end(network, member) => continue,
                };
                match outcome {
                    Ok(()) => return Ok(()),
                    Err(error) if began.elapsed() >= RETRY_TIME => {
                        if is_last_of_group(member, &views(network, member).await) {
                            log!("stopping every data node, since the cluster cannot go on without this one");
                            return Ok(network.stop_data_nodes(management).await?);
                        }
                        bail!("node {} could not be stopped cleanly: {error}", member.id())
                    }
                    Err(_) => sleep(RETRY_PAUSE).await,
                }
            }
        }
    }
}

/// Whether the node is in a group, and no management node sees another started node in it.
fn is_last_of_group(member: &Member, views: &[Vec<Node>]) -> bool {
    let started = || views.iter().flatten().filter(|node| node.state == NodeState::Started);
    started().any(|node| node.id == member.id() && matches!(node.group, Group::Member(_)))
        && !started().any(|node| member.partners().contains(&node.id))
}

async fn await_end(network: &impl Network, member: &Member) {
    while !matches!(observe(network, member).await, Observed::NothingToStop | Observed::Unmanaged) {
        sleep(PAUSE).await;
    }
}

async fn observe(network: &impl Network, member: &Member) -> Observed {
    let began = Instant::now();
    loop {
        let ask = |management| timeout(STATUS_TIMEOUT, network.status(management));
        let answers = join_all((0..management_nodes(member.redundancy)).map(ask)).await;
        let (mut running, mut is_silent) = (None, false);
        let is_managed = answers.iter().any(|answer| matches!(answer, Ok(Ok(_))));
        for (answer, management) in answers.into_iter().zip(0..) {
            match answer {
                Ok(Ok(nodes)) => match nodes.iter().find(|node| node.id == member.id()).map(|node| node.state) {
                    Some(NodeState::ShuttingDown) => return Observed::Stopping,
                    Some(NodeState::Started | NodeState::SingleUserMode) => running = running.or(Some(management)),
                    _ => {}
                },
                Ok(Err(Error::Unreachable(_))) => {}
                _ => is_silent = true,
            }
        }
        match running {
            Some(management) => return Observed::Running(management),
            None if is_silent && began.elapsed() < NO_ANSWER_LIMIT => sleep(PAUSE).await,
            None if is_managed => return Observed::NothingToStop,
            None => return Observed::Unmanaged,
        }
    }
}
