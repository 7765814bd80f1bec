//! What becomes of the nodes when machines stop or are cut off: who notices, when, and which data nodes go on.

use std::time::Duration;

use quorate_ndb::{engine::NodeType, management::NodeId};
use tokio::time::{Instant, sleep_until};

use super::{
    database::{Database, Node, Phase},
    host::Host,
    shared::Shared,
};

/// Four missed heartbeats between a data node and a management node or server.
pub(super) const CLIENT_TIMEOUT: Duration = Duration::from_secs(6);
/// Four missed heartbeats between two data nodes.
const DATA_TIMEOUT: Duration = Duration::from_secs(20);

impl Shared {
    /// Looks at the network after each change of it, and again when each timeout has passed since.
    pub(super) async fn follow_network(self) {
        let mut due = Vec::new();
        loop {
            let (changed, next) = (self.cluster.network_changed(), due.iter().min().copied());
            self.change(Database::notice_cuts);
            tokio::select! {
                biased;
                () = changed => due.extend([CLIENT_TIMEOUT, DATA_TIMEOUT].map(|timeout| Instant::now() + timeout)),
                () = sleep_until(next.unwrap_or_else(Instant::now)), if next.is_some() => due.retain(|at| Some(*at) != next),
            }
        }
    }
}

impl Database {
    fn cut_for(&self, a: &Host, b: &Host) -> Option<Duration> {
        Some(self.network.as_ref()?.unreachable_since(&a.machine, &b.machine)?.elapsed())
    }

    pub(super) fn reaches(&self, a: &Host, b: &Host) -> bool {
        self.cut_for(a, b).is_none()
    }

    /// Whether the two, of which at most one is a data node, still count as connected.
    pub(super) fn hears(&self, a: &Host, b: &Host) -> bool {
        self.cut_for(a, b).is_none_or(|time| time < CLIENT_TIMEOUT)
    }

    pub(super) fn serving_data_nodes(&self) -> impl Iterator<Item = &Node> {
        self.of_type(NodeType::Data).filter(|node| node.serves())
    }

    /// Whether two data nodes have been cut from each other for `time`, and both still count as members.
    pub(super) fn is_split(&self, time: Duration) -> bool {
        let is_cut = |a: &Node, b: &Node| self.cut_for(&a.host, &b.host).is_some_and(|cut| cut >= time);
        self.serving_data_nodes().any(|a| self.serving_data_nodes().any(|b| is_cut(a, b)))
    }

    fn notice_cuts(&mut self) {
        if self.is_split(DATA_TIMEOUT) {
            self.arbitrate();
        }
        let is_over = |node: &&Node| {
            node.has_lost_power && self.cut_for(&node.host, &node.host).is_none_or(|time| time >= DATA_TIMEOUT)
        };
        for host in Vec::from_iter(self.nodes.values().filter(is_over).map(|node| node.host.clone())) {
            self.remove(host.place());
        }
        self.choose_arbitrator();
    }

    /// Lets one side of a split go on. It needs a node of every group, and also a whole group or the arbitrator.
    fn arbitrate(&mut self) {
        let mut sides = Vec::<Vec<&Node>>::new();
        for node in self.serving_data_nodes().filter(|node| !node.has_lost_power) {
            match sides.iter_mut().find(|side| side.iter().all(|other| self.reaches(&node.host, &other.host))) {
                Some(side) => side.push(node),
                None => sides.push(vec![node]),
            }
        }
        let arbitrator = self.arbitrator.and_then(|id| self.node(id));
        let wins = |side: &&Vec<&Node>| {
            let has = |id: &NodeId| side.iter().any(|node| node.id() == *id);
            let is_whole =
                |group: &Vec<NodeId>| group.iter().all(|id| has(id) || !self.node(*id).is_some_and(Node::serves));
            self.groups.iter().all(|group| group.iter().any(has))
                && (self.groups.iter().any(is_whole)
                    || side.len() * 2 > self.serving_data_nodes().count()
                    || arbitrator.is_some_and(|it| side.iter().any(|node| self.reaches(&node.host, &it.host))))
        };
        let Some(winners) = sides.iter().find(wins) else {
            return self.shut_down("no side of the split has every node group and the arbitrator");
        };
        let losers = self.serving_data_nodes().filter(|node| winners.iter().all(|it| it.id() != node.id()));
        for host in Vec::from_iter(losers.map(|node| node.host.clone())) {
            self.tell(&host.name, "is left out, after four missed heartbeats");
            self.history.unclean_stops.push(host.name.clone());
            self.set_phase(&host, Phase::Failed);
            self.outdate_rows(&host);
        }
        self.abort_statement();
    }
}
