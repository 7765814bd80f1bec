//! Fetches the views, routines, triggers and events that a new server is to have. NDB does not share those.

use std::time::Duration;

use tokio::time::sleep;

use crate::{
    agent::{
        network::{NO_MANAGEMENT, Network, views},
        waiter::Waiter,
    },
    engine::{Member, NodeType, Password, SqlError, connected_peers},
    management::Node,
    sql::Definition,
};

const PAUSE: Duration = Duration::from_millis(500);

/// Returns the definitions of a ready server, or none if no other server is connected to NDB.
pub(in crate::agent) async fn fetch(
    network: &impl Network,
    member: &Member,
    login: &Password,
) -> anyhow::Result<Vec<Definition>> {
    let mut waiter = Waiter::default();
    loop {
        let views = views(network, member).await;
        match has_peer(network, member, &views).await {
            None if views.is_empty() => waiter.blocked(NO_MANAGEMENT.to_owned())?,
            None => waiter.pending("no data node has started".to_owned()),
            Some(false) => return Ok(Vec::new()),
            Some(true) => match network.definitions(login).await {
                Ok(definitions) => return Ok(definitions),
                // The peer has another authority's certificate until it restarts, and its restart waits for this server.
                Err(why @ SqlError::Untrusted(_)) => {
                    log!("copying no views, routines, triggers or events: {why}");
                    return Ok(Vec::new());
                }
                // This server is the one that creates or resets the operator's account, so it cannot wait for that.
                Err(SqlError::Denied) if member.ordinal() == 0 => {
                    log!("copying no views, routines, triggers or events, since the other servers refuse the login");
                    return Ok(Vec::new());
                }
                Err(why) => {
                    waiter.blocked(format!("could not copy another server's views, routines and triggers: {why}"))?
                }
            },
        }
        sleep(PAUSE).await;
    }
}

/// Whether another server is connected. An NDB API program may have the id of a server that has no pod.
async fn has_peer(network: &impl Network, member: &Member, views: &[Vec<Node>]) -> Option<bool> {
    for ordinal in connected_peers(member, views)? {
        let host = member.names.host(NodeType::Server, ordinal, &member.dns);
        if !network.addresses(&host).await.is_ok_and(|found| found.is_empty()) {
            return Some(true);
        }
    }
    Some(false)
}
