//! What NDB itself says about each pod. A pod's readiness lags by most of a minute when its machine falls silent.

use quorate_common::workload::Contact;

use super::{Observed, Pod};
use crate::{engine::NodeType, management::NodeState, polls::has_started_node};

impl Observed {
    /// Returns whether the other nodes hear from the pod's node.
    pub(crate) fn contact(&self, pod: &Pod) -> Contact {
        if let (NodeType::Server, Some(id), Some(connected)) = (pod.node_type, pod.id, &self.polled.connected_servers) {
            return if connected.contains(&id) { Contact::Heard } else { Contact::Silent };
        }
        // A management node learns about servers from the data nodes, so it knows nothing until it has found one.
        let views = self.polled.views.values();
        let informed = views.filter(|view| pod.node_type == NodeType::Management || has_started_node(view));
        let states: Vec<_> = informed.flatten().filter(|node| Some(node.id) == pod.id).map(|node| node.state).collect();
        if states.iter().all(|state| *state == NodeState::Unknown) {
            Contact::Unknown
        } else if states.iter().all(|state| matches!(state, NodeState::NoContact | NodeState::Unknown)) {
            Contact::Silent
        } else {
            Contact::Heard
        }
    }

    /// Whether the pod's node does its work now.
    pub(crate) fn serves(&self, pod: &Pod) -> bool {
        match (pod.node_type, self.contact(pod)) {
            (_, Contact::Silent) => false,
            // Nothing reaches a data node through a Service, so its pod's readiness does not matter.
            (NodeType::Data, Contact::Heard) => pod.id.is_some_and(|id| self.polled.is_started(id)),
            _ => pod.is_ready(),
        }
    }

    pub(crate) fn serving_servers(&self) -> impl Iterator<Item = &Pod> {
        self.servers.pods.iter().filter(|pod| self.serves(pod))
    }
}
