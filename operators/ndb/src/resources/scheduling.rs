//! The affinity of each type of pod.
//!
//! NDB shuts down if the loss of one machine removes a whole node group, or half of the data nodes and the arbitrator.
//! A data pod therefore avoids the cluster's other data pods first, and its management pods second.

use k8s_openapi::api::core::v1::{Affinity, PodAffinityTerm, PodAntiAffinity, WeightedPodAffinityTerm};

use super::Cluster;
use crate::engine::NodeType::{self, Data, Management, Server};

const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";

/// Returns the user's affinity, with the default pod anti-affinity added if the user gave none.
pub(super) fn affinity(cluster: &Cluster, node_type: NodeType, custom: Option<Affinity>) -> Affinity {
    let mut affinity = custom.unwrap_or_default();
    affinity.pod_anti_affinity.get_or_insert_with(|| apart(cluster, node_type));
    affinity
}

/// Builds the default anti-affinity. Its terms are only preferences, so that a cluster still fits on one machine.
///
/// The scheduler adds up the weights of both pods in a pair. Two data pods on one machine then score worst, followed by
/// a data pod with both management pods.
fn apart(cluster: &Cluster, node_type: NodeType) -> PodAntiAffinity {
    let of_type = |other| cluster.selector(other);
    let avoided = match node_type {
        Management => vec![(of_type(Data), 35), (of_type(Management), 10)],
        Data => {
            // NDB makes the first management node the arbitrator when it starts.
            let mut first = of_type(Management);
            first.match_labels.get_or_insert_default().insert(POD_NAME.to_owned(), cluster.names.pod(Management, 0));
            vec![(of_type(Data), 100), (of_type(Management), 40), (first, 30)]
        }
        Server => vec![(of_type(Server), 10), (of_type(Data), 2)],
    };
    let term = |(selector, weight)| {
        let pod_affinity_term = PodAffinityTerm {
            label_selector: Some(selector),
            topology_key: "kubernetes.io/hostname".to_owned(),
            ..PodAffinityTerm::default()
        };
        WeightedPodAffinityTerm { weight, pod_affinity_term }
    };
    let terms = avoided.into_iter().map(term).collect();
    PodAntiAffinity { preferred_during_scheduling_ignored_during_execution: Some(terms), ..Default::default() }
}
