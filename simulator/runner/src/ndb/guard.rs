//! The disasters that fail a run.

use quorate_ndb::{engine::NodeType, management::NodeKind};
use tokio::time::Instant;

use super::{
    data::DataDirectory,
    database::{Database, Node, Phase},
    schema::Verb,
};
use crate::blind_time::BlindTime;

impl Database {
    fn fail(&mut self, disaster: Option<String>) {
        self.disaster = self.disaster.take().or(disaster);
    }

    /// Judges the operator's deletion of the pod or claim with this UID.
    pub(super) fn guard_deletion(&mut self, uid: &str, is_ready: bool, blind_time: &BlindTime) {
        if self.may_be_wiped {
            return;
        }
        let node = self.of_type(NodeType::Data).find(|node| node.host.uid == uid && node.phase == Phase::Started);
        let seemed_spare =
            |node: &&Node| self.spare.seen_before(Instant::now(), blind_time).any(|it| it.contains(&node.id()));
        let harm = node
            .filter(|node| !seemed_spare(node))
            .and_then(|node| Some(format!("the operator deleted {}{}", node.host.name, self.harm(node)?)));
        self.fail(harm);
        self.forget_spare_nodes(uid);
        let serving = self.nodes.values().find(|node| node.host.uid == uid && node.phase == Phase::Started);
        let held = serving
            .zip(self.backup_status["active"]["name"].as_str())
            .filter(|_| is_ready && !blind_time.has_old_leader());
        self.fail(
            held.map(|(node, holder)| {
                format!("the operator deleted {} while {holder} holds the cluster", node.host.name)
            }),
        );
        self.guard_wiping(uid, "the operator's deletion");
        self.guard_claim(uid);
        let table = self.server_directories.get(uid).and_then(|directory| directory.local_tables.first());
        let is_pod = self.of_type(NodeType::Server).any(|node| node.host.uid == uid);
        let loss =
            table.filter(|_| is_pod).map(|table| format!("the operator deleted a pod with the only copy of {table}"));
        self.fail(loss);
    }

    /// Judges the deletion of a claim. A copy counts only while its node runs, since its machine may be gone too.
    fn guard_claim(&mut self, uid: &str) {
        let stays = |node: &Node| node.serves() && !node.has_lost_power && node.host.volume != uid;
        let data = self.data_directories.get(uid).filter(|it| it.host.uid != uid && it.rows.is_some());
        let is_alone = |it: &&DataDirectory| self.partners(it.host.member.id()).is_some_and(|mut all| !all.any(stays));
        let of_data =
            data.filter(is_alone).map(|it| format!("{}, while no other node of its group runs", it.host.name));
        let server = self.server_directories.get(uid).filter(|it| it.host.uid != uid);
        let of_server = server.and_then(|it| {
            let runs =
                self.of_type(NodeType::Server).any(|node| node.host.volume == uid && self.is_connected(&node.host));
            match it.local_tables.first().filter(|_| runs) {
                Some(table) => Some(format!("{}, which holds the only copy of {table}", it.host.name)),
                None if self.of_type(NodeType::Server).any(stays) => None,
                None => Some(format!("{}, while no other server runs", it.host.name)),
            }
        });
        self.fail(of_data.or(of_server).map(|loss| format!("the operator deleted the claim of {loss}")));
    }

    pub(super) fn note_spare_nodes(&mut self) {
        let spare = self.of_type(NodeType::Data).filter(|node| self.harm(node).is_none()).map(Node::id).collect();
        self.spare.note(spare);
    }

    /// The operator knows of its own deletion of the pod with this UID, so the nodes that need that one never seem spare.
    fn forget_spare_nodes(&mut self, uid: &str) {
        let Some(node) = self.nodes.values().find(|node| node.host.uid == uid) else { return };
        let is_manager = node.host.member.node_type() == NodeType::Management;
        let group = self.groups.iter().find(|group| group.contains(&node.id()));
        self.spare.amend(|spare| spare.retain(|id| !is_manager && group.is_none_or(|group| !group.contains(id))));
    }

    /// Why a started data node must not stop now.
    fn harm(&self, node: &Node) -> Option<String> {
        let stays = |node: &Node| node.phase == Phase::Started && !node.is_doomed;
        if self.partners(node.id()).is_some_and(|mut partners| !partners.any(stays)) {
            return Some(", which takes its whole node group down".to_owned());
        }
        if let Some(statement) = self.statement.as_ref().filter(|statement| statement.verb == Verb::Reorganise) {
            return Some(format!(" while a server {statement}"));
        }
        let away = node.config.as_ref()?.ids(NodeKind::Management).find(|id| !self.node(*id).is_some_and(stays))?;
        Some(format!(" while management node {away} is away"))
    }

    /// Judges the operator's change of the size of a StatefulSet.
    pub(super) fn guard_scaling(&mut self, set: &str, replicas: u64) {
        if self.may_be_wiped {
            return;
        }
        let is_removed = |node: &&Node| {
            let ordinal = node.host.member.ordinal();
            node.host.name == format!("{set}-{ordinal}") && u64::from(ordinal) >= replicas
        };
        let member = self.of_type(NodeType::Data).filter(is_removed).find(|it| self.group_number(it.id()).is_some());
        let name = member.map(|node| node.host.name.clone());
        self.fail(
            name.map(|name| format!("the operator scaled {set} to {replicas}, though {name} is in a node group")),
        );
    }

    /// Judges the loss of the files in `volume`. A copy that the cluster has gone on without does not count.
    pub(super) fn guard_wiping(&mut self, volume: &str, cause: &str) {
        let group = |directory: &DataDirectory| {
            let is_copy = !directory.is_doomed && directory.rows.as_ref().is_some_and(|rows| rows.is_current);
            self.group_number(directory.host.member.id()).filter(|_| is_copy)
        };
        let loss = self.data_directories.get(volume).and_then(|wiped| {
            let (number, pod) = (group(wiped)?, &wiped.host.name);
            let copies = self.data_directories.values().filter(|other| group(other) == Some(number)).count();
            (copies == 1).then(|| format!("{cause} wiped the files of {pod}, the last copy of node group {number}"))
        });
        self.fail(loss);
    }
}
