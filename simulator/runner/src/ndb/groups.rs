//! Node groups: when data nodes can form or join a cluster, and when it outlives the loss of one.

use quorate_ndb::{engine::NodeType, management::NodeId};

use super::{
    data::Rows,
    database::{Database, Node, Phase},
    host::Host,
    schema::Schema,
};

impl Database {
    pub(super) fn group_number(&self, id: NodeId) -> Option<usize> {
        self.groups.iter().position(|group| group.contains(&id))
    }

    /// The other running members of a node's group. None if it has no group.
    pub(super) fn partners(&self, id: NodeId) -> Option<impl Iterator<Item = &Node>> {
        let group = self.groups.iter().find(|group| group.contains(&id))?;
        Some(group.iter().filter(move |other| **other != id).filter_map(|other| self.node(*other)))
    }

    fn rows(&self, node: &Node) -> Option<&Rows> {
        self.data_directories.get(&node.host.volume)?.rows.as_ref()
    }

    /// Whether each group has a member in this phase whose files fit.
    fn has_in_each_group(&self, phase: Phase, fits: fn(&Rows) -> bool) -> bool {
        let holds = |id: &NodeId| self.node(*id).is_some_and(|it| it.phase == phase && self.rows(it).is_some_and(fits));
        self.groups.iter().all(|group| group.iter().any(holds))
    }

    fn is_empty(&self) -> bool {
        self.groups.iter().flatten().filter_map(|id| self.node(*id)).all(|node| self.rows(node).is_none())
    }

    /// The groups with which the cluster could start now. It waits for every member, and for the rows of every group.
    fn groups_to_start(&self, host: &Host) -> Option<Vec<Vec<NodeId>>> {
        let groups = if self.is_empty() {
            self.nodes.get(&host.place())?.config.as_ref()?.first_groups()
        } else {
            self.has_in_each_group(Phase::Starting, |_| true).then(|| self.groups.clone())?
        };
        let is_there = |id: &NodeId| {
            self.node(*id).is_some_and(|it| {
                it.phase == Phase::Starting && !self.is_slow(&it.host) && self.reaches(host, &it.host)
            })
        };
        groups.iter().flatten().all(is_there).then_some(groups)
    }

    pub(super) fn may_start(&self, host: &Host) -> bool {
        if self.is_running {
            self.serving_data_nodes().all(|node| node.knows(host) && self.reaches(host, &node.host))
        } else {
            self.groups_to_start(host).is_some()
        }
    }

    pub(super) fn finish_start(&mut self, host: &Host) {
        if !self.is_running
            && let Some(groups) = self.groups_to_start(host)
        {
            self.history.has_lost_rows |= !self.has_in_each_group(Phase::Starting, |rows| rows.is_current);
            if self.is_empty() {
                self.schema = Schema::default();
            }
            let members = Vec::from_iter(groups.iter().flatten().filter_map(|id| Some(self.node(*id)?.host.clone())));
            (self.groups, self.is_running) = (groups, true);
            members.iter().for_each(|member| self.admit(member));
        }
        self.admit(host);
    }

    fn admit(&mut self, host: &Host) {
        if self.phase(host) != Some(Phase::Starting) {
            return;
        }
        self.set_phase(host, Phase::Started);
        if let Some(directory) = self.data_directories.get_mut(&host.volume) {
            let (record, key) = directory.next.clone();
            (directory.record, directory.rows) = (record, Some(Rows { key, is_current: true }));
        }
        match self.group_number(host.member.id()) {
            Some(number) => self.tell(&host.name, format_args!("has started in group {number}")),
            None => self.tell(&host.name, "has started, with no group"),
        }
    }

    pub(super) fn create_group(&mut self, copies: usize, members: &[NodeId]) -> Result<(), String> {
        let is_free = |id: &NodeId| {
            let has_joined = self.of_type(NodeType::Data).any(|node| node.id() == *id && node.phase == Phase::Started);
            has_joined && self.group_number(*id).is_none()
        };
        if members.len() != copies {
            return Err("320-Invalid no of nodes specified for new nodegroup".to_owned());
        }
        if !members.iter().all(is_free) {
            return Err("322-Invalid node(s) specified for new nodegroup, node already in nodegroup".to_owned());
        }
        let ids = Vec::from_iter(members.iter().map(NodeId::to_string)).join(", ");
        self.tell(&self.name, format_args!("has a new group {} of nodes {ids}", self.groups.len()));
        self.groups.push(members.to_vec());
        Ok(())
    }

    pub(super) fn refusal_to_stop(&self, host: &Host) -> Option<&'static str> {
        if self.partners(host.member.id()).is_some_and(|mut partners| !partners.any(Node::serves)) {
            Some("that would take the cluster down")
        } else if self.of_type(NodeType::Data).any(|node| node.phase == Phase::Starting) {
            Some("another node is starting")
        } else {
            None
        }
    }

    pub(super) fn finish_stop(&mut self, host: &Host) {
        self.nodes.remove(&host.place()).iter().for_each(|node| self.lose_data_node(node, true));
    }

    /// `node` is no longer among the nodes.
    pub(super) fn lose_data_node(&mut self, node: &Node, is_clean: bool) {
        if !node.serves() {
            return;
        }
        let name = &node.host.name;
        self.tell(name, if is_clean { "has stopped cleanly" } else { "is lost" });
        self.history.unclean_stops.extend((!is_clean).then(|| name.clone()));
        self.abort_statement();
        let Some(has_partner) = self.partners(node.id()).map(|mut partners| partners.any(Node::serves)) else { return };
        if !has_partner {
            self.shut_down("a whole node group is lost");
        } else if !is_clean && self.needs_arbitrator() && !self.has_arbitrator() {
            self.shut_down("there is no management node to arbitrate");
        } else {
            self.outdate_rows(&node.host);
        }
    }

    pub(super) fn outdate_rows(&mut self, host: &Host) {
        if let Some(rows) = self.data_directories.get_mut(&host.volume).and_then(|it| it.rows.as_mut()) {
            rows.is_current = false;
        }
    }

    fn has_arbitrator(&self) -> bool {
        let arbitrator = self.arbitrator.and_then(|id| self.node(id));
        arbitrator.is_some_and(|it| self.serving_data_nodes().any(|node| self.reaches(&node.host, &it.host)))
    }

    /// One node is half of a cluster of two, and might be running by itself for all that the other knows.
    fn needs_arbitrator(&self) -> bool {
        self.groups.iter().flatten().filter_map(|id| self.node(*id)).filter(|node| node.serves()).count() == 1
    }

    pub(super) fn shut_down(&mut self, why: &str) {
        self.tell(&self.name, format_args!("is down: {why}"));
        self.is_running = false;
        self.history.outages += 1;
        let data_nodes = self.nodes.values_mut().filter(|node| node.host.member.node_type() == NodeType::Data);
        data_nodes.filter(|node| node.phase != Phase::Waiting).for_each(|node| node.phase = Phase::Failed);
    }
}
