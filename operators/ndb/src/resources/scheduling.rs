//! Which machines a pod prefers.

use k8s_openapi::{
    api::core::v1::{Affinity, PodAffinityTerm, PodAntiAffinity, WeightedPodAffinityTerm},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};

use super::pairs;
use crate::{
    engine::NodeType::{self, Data, Management, Server},
    keys,
};

const WEIGHTS: [i32; 3] = [5, 25, 50];

/// Each part that the user gives is taken whole. Only anti-affinity has a default.
pub(super) fn affinity(node_type: NodeType, wished: Option<Affinity>) -> Affinity {
    let mut affinity = wished.unwrap_or_default();
    affinity.pod_anti_affinity.get_or_insert_with(|| apart(node_type));
    affinity
}

/// A pod minds its own type most. These are preferences, so that a cluster still fits on one machine.
fn apart(node_type: NodeType) -> PodAntiAffinity {
    let avoided = match node_type {
        Management => [Server, Data, Management],
        Data => [Management, Server, Data],
        Server => [Management, Data, Server],
    };
    let term = |(other, weight): (NodeType, i32)| {
        let match_labels = Some(pairs([(keys::NODE_TYPE, other.name())]));
        let pod_affinity_term = PodAffinityTerm {
            label_selector: Some(LabelSelector { match_labels, match_expressions: None }),
            topology_key: "kubernetes.io/hostname".to_owned(),
            ..PodAffinityTerm::default()
        };
        WeightedPodAffinityTerm { weight, pod_affinity_term }
    };
    let terms = avoided.into_iter().zip(WEIGHTS).map(term).collect();
    PodAntiAffinity { preferred_during_scheduling_ignored_during_execution: Some(terms), ..Default::default() }
}
