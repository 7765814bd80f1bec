//! The wait for the pod's node ids, which NDB holds until it has dealt with the end of their last user.

use std::time::Duration;

use futures::future::try_join_all;
use tokio::time::{Instant, sleep};

use super::{
    network::{Network, PodNetwork, RESERVATION_SECONDS, views},
    patience::Patience,
};
use crate::{
    engine::{Member, NodeType, management_nodes},
    management::{Error, NodeId, NodeKind, NodeState},
};

const RESERVATION_PAUSE: Duration = Duration::from_millis(100);
/// NDB looks for reservations that have run out once a second.
const LAPSE: Duration = Duration::from_millis(RESERVATION_SECONDS as u64 * 1000 + 1200);
const ROW_PAUSE: Duration = Duration::from_millis(500);
const ROW_LIMIT: Duration = Duration::from_secs(60);
/// The second is where a reservation leaves the row, even one that has lapsed.
const FREE_ROWS: [&str; 2] = ["Node failure handling complete", "Allocated node id"];
/// The refusals that pass by themselves.
const HELD: [&str; 2] = ["already allocated", "not ready"];

/// Returns once the program can take its ids: NDB has let go of them, and so has this agent.
pub(super) async fn await_free(member: &Member) -> anyhow::Result<()> {
    await_ids(&PodNetwork::new(member)?, member).await
}

pub(super) async fn await_ids(network: &impl Network, member: &Member) -> anyhow::Result<()> {
    let kind = match member.node_type() {
        NodeType::Management => return Ok(()),
        NodeType::Data if is_known_to_be_free(network, member).await => return Ok(()),
        NodeType::Data => NodeKind::Data,
        NodeType::Server => NodeKind::Api,
    };
    try_join_all(member.ids().iter().map(|id| await_grant(network, member, *id, kind))).await?;
    sleep(LAPSE).await;
    Ok(())
}

/// A data node's id is granted somewhat before the others are ready for it, so a reservation is the last resort.
async fn is_known_to_be_free(network: &impl Network, member: &Member) -> bool {
    let (began, mut patience) = (Instant::now(), Patience::default());
    while began.elapsed() < ROW_LIMIT {
        let views = views(network, member).await;
        if !views.iter().flat_map(|(_, nodes)| nodes).any(|node| node.state == NodeState::Started) {
            return true;
        }
        match network.restart_status(member.id()).await {
            Some(row) if FREE_ROWS.contains(&row.as_str()) => return true,
            Some(row) => patience.expect(format!("NDB is not done with this node's last process: {row}")),
            None => return false,
        }
        sleep(ROW_PAUSE).await;
    }
    false
}

async fn await_grant(network: &impl Network, member: &Member, id: NodeId, kind: NodeKind) -> anyhow::Result<()> {
    let mut patience = Patience::default();
    loop {
        let mut errors = Vec::new();
        for management in 0..management_nodes(member.redundancy) {
            match network.reserve(management, id, kind).await {
                Ok(()) => return Ok(()),
                Err(error) => errors.push(error),
            }
        }
        let is_held = |error: &&Error| matches!(error, Error::Refused(why) if HELD.iter().any(|it| why.contains(it)));
        if let Some(held) = errors.iter().find(is_held) {
            patience.expect(format!("node id {id} is not free yet: {held}"));
        } else {
            let errors: Vec<_> = errors.iter().map(ToString::to_string).collect();
            patience.endure(format!("node id {id} is not granted: {}", errors.join("; ")))?;
        }
        sleep(RESERVATION_PAUSE).await;
    }
}
