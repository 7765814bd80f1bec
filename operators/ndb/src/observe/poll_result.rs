//! The result of polling NDB's management nodes and servers.

use std::collections::BTreeMap;

use crate::{
    engine::LocalObject,
    management::{Group, Node, NodeId, NodeState},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PollResult {
    /// The management and data nodes as each management pod that answers sees them, by that pod's UID.
    pub views: BTreeMap<String, Vec<Node>>,
    /// Whether a server is moving rows for this operator or an earlier one.
    pub is_reorganising: bool,
    /// The objects that each server stores outside NDB, by pod UID. Only servers that answered are included.
    pub local_objects: BTreeMap<String, Vec<LocalObject>>,
    /// The arbitrator's id. It is `None` unless a server answered, and `Some(None)` if NDB has no arbitrator.
    pub arbitrator: Option<Option<NodeId>>,
}

impl PollResult {
    /// Returns the state of a node as each management node sees it.
    pub(crate) fn states(&self, id: NodeId) -> impl Iterator<Item = NodeState> {
        let state = move |view: &Vec<Node>| view.iter().find(|node| node.id == id).map(|node| node.state);
        self.views.values().map(move |view| state(view).unwrap_or(NodeState::Unknown))
    }

    /// Whether any management node sees the node started. One that has just started may not have found every node.
    pub(crate) fn is_started(&self, id: NodeId) -> bool {
        self.states(id).any(|state| state == NodeState::Started)
    }

    /// Returns the node's group, if all management nodes see the node started and agree on the group.
    pub(crate) fn agreed_group(&self, id: NodeId) -> Group {
        let group = |view: &Vec<Node>| {
            let started = view.iter().find(|node| node.id == id && node.state == NodeState::Started);
            started.map_or(Group::Unknown, |node| node.group)
        };
        let agreed = |a, b| if a == b { a } else { Group::Unknown };
        self.views.values().map(group).reduce(agreed).unwrap_or(Group::Unknown)
    }
}
