//! What partitions do to the primary component, and what the nodes hear of the proxies.

use std::{net::IpAddr, sync::Arc, time::Duration};

use quorate_pxc::engine::Hearing;
use tokio::time::Instant;

use super::{database::Database, host::Host, node::Ordinal};

/// Galera's `evs.suspect_timeout`.
const SUSPICION: Duration = Duration::from_secs(5);

/// Tells whether two machines can talk to each other.
pub(super) type Network = Arc<dyn Fn(&str, &str) -> bool + Send + Sync>;

/// Members have died or been cut off without a word. Nothing commits until the others have given up on them.
pub(super) struct Silence {
    pub dead: Vec<IpAddr>,
    pub until: Instant,
}

impl Database {
    pub(super) fn connects(&self, a: &Host, b: &Host) -> bool {
        (self.network)(&a.machine, &b.machine)
    }

    /// Begins a silence, unless there is one already.
    pub(super) fn suspect(&mut self) -> &mut Silence {
        self.silence.get_or_insert(Silence { dead: Vec::new(), until: Instant::now() + SUSPICION })
    }

    /// Returns the groups of members that reach each other. Galera relays messages, so a chain of links is enough.
    fn islands(&self) -> Vec<Vec<Ordinal>> {
        let mut islands: Vec<Vec<Ordinal>> = Vec::new();
        for (ordinal, node) in self.members() {
            let is_linked =
                |island: &Vec<Ordinal>| island.iter().any(|it| self.connects(&self.nodes[it].host, &node.host));
            let (linked, apart): (Vec<_>, _) = islands.into_iter().partition(is_linked);
            islands = apart;
            islands.push(linked.into_iter().flatten().chain([ordinal]).collect());
        }
        islands
    }

    /// Leaves the primary component to the group that has most of its members. Those who left with a goodbye count on
    /// neither side.
    pub(super) fn count_survivors(&mut self, now: Instant) {
        let islands = self.islands();
        if islands.len() > 1 {
            self.suspect();
        }
        let Some(silence) = self.silence.take_if(|it| it.until <= now || islands.is_empty()) else { return };
        let total = self.members().count() + silence.dead.len();
        for ordinal in islands.into_iter().filter(|island| island.len() * 2 <= total).flatten() {
            self.lose_quorum(ordinal, now);
        }
    }

    /// Notes which proxies' heartbeats reach each node, and when the others' stopped.
    pub(super) fn listen_to_proxies(&mut self, now: Instant) {
        for node in self.nodes.values_mut() {
            node.heartbeats.values_mut().for_each(|stopped| *stopped = stopped.or(Some(now)));
            let senders = self.proxies.values().filter(|proxy| !proxy.has_old_agent);
            let heard = senders.filter(|proxy| (self.network)(&proxy.machine, &node.host.machine));
            node.heartbeats.extend(heard.map(|proxy| (proxy.address, None)));
            node.heartbeats.retain(|_, stopped| stopped.is_none_or(|at| Hearing::after(now - at).is_some()));
        }
    }

    /// Returns the times at which a node changes its mind about a proxy.
    pub(super) fn hearing_changes(&self) -> impl Iterator<Item = Instant> {
        let stops = self.nodes.values().flat_map(|node| node.heartbeats.values().flatten());
        stops.flat_map(|at| [*at + Hearing::SILENT_AFTER, *at + Hearing::FORGOTTEN_AFTER])
    }
}
