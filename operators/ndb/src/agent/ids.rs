//! Waits for the pod's node ids. NDB holds an id until it has handled the failure of the process that last used it.

use std::time::Duration;

use futures::future::try_join_all;
use itertools::Itertools;
use tokio::time::{Instant, sleep};

use super::{
    network::{NO_MANAGEMENT, Network, views},
    waiter::Waiter,
};
use crate::{
    engine::{Member, NodeType, management_nodes},
    management::{Error, NodeId, NodeKind, NodeState},
};

const RESERVATION_PAUSE: Duration = Duration::from_millis(100);
const ROW_PAUSE: Duration = Duration::from_millis(500);
const ROW_LIMIT: Duration = Duration::from_secs(60);
/// The values of `ndbinfo.restart_info` that mean an id is free. A reservation sets the second one, which stays after
/// the reservation has expired.
const FREE_ROWS: [&str; 2] = ["Node failure handling complete", "Allocated node id"];
/// These texts mark the refusals that end without anyone's help.
const HELD: [&str; 2] = ["already allocated", "not ready"];

/// The shortest reservation of an id that NDB allows. The agent waits for it to expire, because a program that finds
/// its id reserved retries only after several seconds.
#[derive(Clone, Copy)]
struct Reservation {
    kind: NodeKind,
    seconds: u16,
    lapses_within: Duration,
}

/// A management node would keep a reservation of 0 s forever. The data nodes remove expired ones once a second.
const OF_DATA_NODE: Reservation =
    Reservation { kind: NodeKind::Data, seconds: 1, lapses_within: Duration::from_millis(2200) };
/// Only the data nodes keep this reservation. They remove it at the next heartbeat, which is every 1.5 s by default.
const OF_SERVER: Reservation =
    Reservation { kind: NodeKind::Api, seconds: 0, lapses_within: Duration::from_millis(1700) };

/// Returns once the program can take its ids: NDB has released them, and the agent's own reservation has expired.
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

/// Checks without a reservation whether a data node's id is free. A reservation is the last resort, because NDB grants
/// the id shortly before the other nodes are ready for it.
async fn is_known_to_be_free(network: &impl Network, member: &Member) -> anyhow::Result<bool> {
    let (began, mut waiter) = (Instant::now(), Waiter::default());
    loop {
        let views = views(network, member).await;
        if views.is_empty() {
            waiter.blocked(NO_MANAGEMENT.to_owned())?;
            sleep(RESERVATION_PAUSE).await;
            continue;
        }
        if !views.iter().flatten().any(|node| node.state == NodeState::Started) {
            return Ok(true);
        }
        match network.restart_status(member.id()).await {
            Some(row) if FREE_ROWS.contains(&row.as_str()) => return Ok(true),
            Some(row) if began.elapsed() < ROW_LIMIT => {
                waiter.pending(format!("NDB is not done with this node's last process: {row}"))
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
    let mut waiter = Waiter::default();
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
            waiter.pending(format!("node id {id} is not free yet: {held}"));
        } else {
            waiter.blocked(format!("node id {id} is not granted: {}", errors.iter().join("; ")))?;
        }
        sleep(RESERVATION_PAUSE).await;
    }
}
