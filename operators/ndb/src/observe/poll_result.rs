//! What NDB itself says.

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
    /// What each server that was asked and answered holds alone, by its pod's UID.
    pub local_objects: BTreeMap<String, Vec<LocalObject>>,
    /// None unless a server was asked and answered. The inner none means that NDB has no arbitrator.
    pub arbitrator: Option<Option<NodeId>>,
}

impl PollResult {
    /// What each view says of a node.
    pub(crate) fn states(&self, id: NodeId) -> impl Iterator<Item = NodeState> {
        let state = move |view: &Vec<Node>| view.iter().find(|node| node.id == id).map(|node| node.state);
        self.views.values().map(move |view| state(view).unwrap_or(NodeState::Unknown))
    }

    /// A management node that has just started has not found every node yet, so one witness is enough.
    pub(crate) fn is_started(&self, id: NodeId) -> bool {
        self.states(id).any(|state| state == NodeState::Started)
    }

    /// The group of a node that every view calls started, and puts in the same one.
    pub(crate) fn agreed_group(&self, id: NodeId) -> Group {
        let group = |view: &Vec<Node>| {
            let started = view.iter().find(|node| node.id == id && node.state == NodeState::Started);
            started.map_or(Group::Unknown, |node| node.group)
        };
        let agreed = |a, b| if a == b { a } else { Group::Unknown };
        self.views.values().map(group).reduce(agreed).unwrap_or(Group::Unknown)
    }
}
