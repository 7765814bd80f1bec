//! Waiting for a cluster to come to rest, and saying why it did not.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use tokio::time::sleep_until;

use crate::{Cluster, api::Store};

/// How many of the busiest objects an error names.
const NAMED: usize = 5;

/// Why [`Cluster::settle`] gave up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettleError {
    /// The run was [failed](Cluster::fail), with this message.
    #[error("{0}")]
    Failed(String),
    /// The limit came before a quiet period.
    #[error("the cluster has not settled after {limit:?}; still changing: {}", changing.join(", "))]
    #[non_exhaustive]
    TimedOut {
        /// The limit that was given.
        limit: Duration,
        /// The objects that changed most in the last would-be quiet period, busiest first.
        changing: Vec<String>,
    },
}

pub(crate) async fn settle(cluster: &Cluster, quiet: Duration, limit: Duration) -> Result<(), SettleError> {
    let server = cluster.server();
    let began = server.clock.elapsed();
    let give_up = began.saturating_add(limit);
    loop {
        if let Some(message) = cluster.failure() {
            return Err(SettleError::Failed(message));
        }
        let last_change = server.read(|store| store.journal.since(0).next_back().map(|record| record.at));
        let settled = last_change.unwrap_or_default().max(began).saturating_add(quiet);
        let now = server.clock.elapsed();
        if now >= settled {
            return Ok(());
        }
        if now >= give_up {
            let changing = server.read(|store| busiest(store, now.saturating_sub(quiet)));
            return Err(SettleError::TimedOut { limit, changing });
        }
        tokio::select! {
            biased;
            _ = cluster.failed() => {}
            () = sleep_until(server.clock.after_start(settled.min(give_up))) => {}
        }
    }
}

fn busiest(store: &Store, since: Duration) -> Vec<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for record in store.journal.since(0).rev().take_while(|record| record.at >= since) {
        *counts.entry(format!("{} {}", record.kind.resource.kind, record.object.key())).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let describe = |(object, count)| format!("{object} ({count} {})", if count == 1 { "change" } else { "changes" });
    counts.into_iter().take(NAMED).map(describe).collect()
}
