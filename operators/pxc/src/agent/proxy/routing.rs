//! Decides which servers take new connections, and which may keep their open sessions.

use std::{
    collections::BTreeMap,
    net::IpAddr,
    time::{Duration, Instant},
};

use super::{backends::Backend, monitor::PeerHealth, peer::Peer};
use crate::engine::{Health, usable, writer};

/// How long open sessions may continue after traffic has moved away from a healthy node.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Node {
    pub peer: Peer,
    pub peer_health: PeerHealth,
    /// Whether the Service still names it.
    pub is_listed: bool,
}

impl Node {
    fn health(&self) -> Health {
        match self.peer_health.health {
            Health::Synced | Health::Donor if !self.is_listed => Health::Leaving,
            health => health,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ServerId {
    pub backend: Backend,
    pub pod: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Duty {
    /// The server takes new connections.
    Serve,
    /// The server keeps its open sessions, but takes no new ones.
    Finish,
    /// The server is healthy, but has no sessions.
    StandBy,
    /// The server is down, and has no sessions.
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Route {
    pub address: IpAddr,
    pub duty: Duty,
}

/// The servers that HAProxy should have.
pub(super) type Routes = BTreeMap<ServerId, Route>;

#[derive(Default)]
pub(super) struct Routing {
    /// When each server's grace period started.
    draining_since: BTreeMap<ServerId, Instant>,
}

impl Routing {
    /// Returns the routes. A node that the Service no longer lists is left out once its sessions must end.
    pub(super) fn decide(&mut self, nodes: &[Node], ok_if_donor: bool, now: Instant) -> Routes {
        let healths: Vec<_> = nodes.iter().map(|node| (node.peer.ordinal, node.health())).collect();
        let readers = usable(&healths, ok_if_donor);
        let node = |ordinal| nodes.iter().find(|node| node.peer.ordinal == ordinal);
        let writers = Vec::from_iter(writer(&readers, |ordinal| node(ordinal).map_or(0, |it| it.peer_health.rank)));
        let draining_since = std::mem::take(&mut self.draining_since);
        let mut routes = Routes::new();
        for (node, backend) in nodes.iter().flat_map(|node| Backend::ALL.map(|backend| (node, backend))) {
            let id = ServerId { backend, pod: node.peer.pod().to_owned() };
            let chosen = if backend == Backend::Replicas { &readers } else { &writers };
            let duty = match node.health() {
                Health::Down => Duty::Off,
                Health::Synced | Health::Donor if chosen.contains(&node.peer.ordinal) => Duty::Serve,
                // A donor keeps its sessions, so that another node's restart does not end them. Its traffic returns
                // afterwards.
                Health::Donor => Duty::Finish,
                Health::Synced | Health::Leaving => {
                    let since = draining_since.get(&id).copied().unwrap_or(now);
                    self.draining_since.insert(id.clone(), since);
                    if now.duration_since(since) < GRACE { Duty::Finish } else { Duty::StandBy }
                }
            };
            if node.is_listed || duty == Duty::Finish {
                routes.insert(id, Route { address: node.peer_health.address, duty });
            }
        }
        routes
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{Duty::*, *};

    /// A letter for each ordinal: synced, donor, leaving, down (x), synced with a rank (r), or synced but unlisted (u).
    fn nodes(letters: &str) -> Vec<Node> {
        let node = |(ordinal, letter)| {
            let health = match letter {
                'd' => Health::Donor,
                'l' => Health::Leaving,
                'x' => Health::Down,
                _ => Health::Synced,
            };
            let peer_health = PeerHealth { address: [10, 0, 0, ordinal].into(), health, rank: (letter == 'r').into() };
            Node { peer: Peer::new(&format!("db-{ordinal}")).unwrap(), peer_health, is_listed: letter != 'u' }
        };
        (0..).zip(letters.chars()).map(node).collect()
    }

    /// The duties after a cluster that had settled as `before` has been `after` for some seconds.
    fn duties(backend: Backend, before: &str, after: &str, seconds: u64) -> Vec<Duty> {
        let (mut routing, start) = (Routing::default(), Instant::now());
        let mut at = |second, letters| routing.decide(&nodes(letters), false, start + Duration::from_secs(second));
        at(0, before);
        at(60, after);
        let routes = at(60 + seconds, after);
        routes.iter().filter(|(id, _)| id.backend == backend).map(|(_, route)| route.duty).collect()
    }

    #[rstest]
    #[case::settled("sss", "sss", 0, &[Serve, StandBy, StandBy])]
    #[case::a_failed_writer_loses_its_sessions_at_once("sss", "xss", 0, &[Off, StandBy, Serve])]
    #[case::a_leaving_writer_keeps_them_at_first("sss", "lss", 4, &[Finish, StandBy, Serve])]
    #[case::but_not_for_long("sss", "lss", 5, &[StandBy, StandBy, Serve])]
    #[case::zero_returns("xss", "sss", 4, &[Serve, StandBy, Finish])]
    #[case::and_the_stand_in_is_cleared("xss", "sss", 5, &[Serve, StandBy, StandBy])]
    #[case::a_stand_in_with_a_rank_stays("xsr", "ssr", 5, &[StandBy, StandBy, Serve])]
    #[case::a_donor_keeps_its_sessions("sss", "dsx", 600, &[Finish, Serve, Off])]
    #[case::a_lone_donor_serves("ssx", "dxx", 600, &[Serve, Off, Off])]
    #[case::an_unlisted_writer_drains("sss", "uss", 4, &[Finish, StandBy, Serve])]
    #[case::and_is_then_dropped("sss", "uss", 5, &[StandBy, Serve])]
    #[case::another_peer_going_leaves_the_writer_alone("sss", "ssu", 5, &[Serve, StandBy])]
    fn writes(#[case] before: &str, #[case] after: &str, #[case] seconds: u64, #[case] expected: &[Duty]) {
        for backend in [Backend::Writer, Backend::Admin, Backend::Mysqlx] {
            assert_eq!(duties(backend, before, after, seconds), expected);
        }
    }

    #[rstest]
    #[case::all_share("sss", &[Serve, Serve, Serve])]
    #[case::not_the_failed_or_leaving("xls", &[Off, Finish, Serve])]
    #[case::nor_donors_or_the_unlisted("dus", &[Finish, Finish, Serve])]
    fn reads(#[case] after: &str, #[case] expected: &[Duty]) {
        assert_eq!(duties(Backend::Replicas, "sss", after, 0), expected);
    }
}
