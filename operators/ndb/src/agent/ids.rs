//! The wait for the pod's node ids, which NDB holds until it has dealt with the end of their last user.

use std::time::Duration;

use futures::future::try_join_all;
use tokio::time::{Instant, sleep};

use super::{
    network::{NO_MANAGEMENT, Network, views},
    patience::Patience,
};
use crate::{
    engine::{Member, NodeType, management_nodes},
    management::{Error, NodeId, NodeKind, NodeState},
};

const RESERVATION_PAUSE: Duration = Duration::from_millis(100);
const ROW_PAUSE: Duration = Duration::from_millis(500);
const ROW_LIMIT: Duration = Duration::from_secs(60);
/// The second is where a reservation leaves the row, even one that has lapsed.
const FREE_ROWS: [&str; 2] = ["Node failure handling complete", "Allocated node id"];
/// The refusals that pass by themselves.
const HELD: [&str; 2] = ["already allocated", "not ready"];

/// The shortest hold that NDB allows on an id. A program that meets it tries again only after several seconds.
#[derive(Clone, Copy)]
struct Reservation {
    kind: NodeKind,
    seconds: u16,
    lapses_within: Duration,
}

/// A management node would keep one of 0 s for good. The data nodes sweep those that have run out once a second.
const OF_DATA_NODE: Reservation =
    Reservation { kind: NodeKind::Data, seconds: 1, lapses_within: Duration::from_millis(2200) };
/// Only the data nodes keep this one, and they sweep at each heartbeat, which is every 1.5 s by default.
const OF_SERVER: Reservation =
    Reservation { kind: NodeKind::Api, seconds: 0, lapses_within: Duration::from_millis(1700) };

/// Returns once the program can take its ids: NDB has let go of them, and so has this agent.
pub(super) async fn await_ids(network: &impl Network, member: &Member) -> anyhow::Result<()> {
    let reservation = match member.node_type() {
        NodeType::Management => return Ok(()),
        NodeType::Data if is_known_to_be_free(network, member).await? => return Ok(()),
        NodeType::Data => OF_DATA_NODE,
        NodeType::Server => OF_SERVER,
    };
    try_join_all(member.ids().iter().map(|id| await_grant(network, member, *id, reservation))).await?;
    sleep(reservation.lapses_within).await;
    Ok(())
}

/// A data node's id is granted somewhat before the others are ready for it, so a reservation is the last resort.
async fn is_known_to_be_free(network: &impl Network, member: &Member) -> anyhow::Result<bool> {
    let (began, mut patience) = (Instant::now(), Patience::default());
    loop {
        let views = views(network, member).await;
        if views.is_empty() {
            patience.endure(NO_MANAGEMENT.to_owned())?;
            sleep(RESERVATION_PAUSE).await;
            continue;
        }
        if !views.iter().flatten().any(|node| node.state == NodeState::Started) {
            return Ok(true);
        }
        match network.restart_status(member.id()).await {
            Some(row) if FREE_ROWS.contains(&row.as_str()) => return Ok(true),
            Some(row) if began.elapsed() < ROW_LIMIT => {
                patience.expect(format!("NDB is not done with this node's last process: {row}"))
            }
            _ => return Ok(false),
        }
        sleep(ROW_PAUSE).await;
    }
}

async fn await_grant(
    network: &impl Network,
    member: &Member,
    id: NodeId,
    reservation: Reservation,
) -> anyhow::Result<()> {
    let mut patience = Patience::default();
    loop {
        let mut errors = Vec::new();
        for management in 0..management_nodes(member.redundancy) {
            match network.reserve(management, id, reservation.kind, reservation.seconds).await {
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
