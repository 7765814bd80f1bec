//! The affinity of each type of pod.
//!
//! NDB shuts down if the loss of one machine removes a whole node group, or half of the data nodes and the arbitrator.
//! A data pod therefore avoids the cluster's other data pods first, and its management pods second.

use itertools::Itertools;
use k8s_openapi::{
    api::core::v1::{Affinity, PodAffinityTerm, PodAntiAffinity, WeightedPodAffinityTerm},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};

use super::Cluster;
use crate::engine::NodeType::{self, Data, Management, Server};

const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
/// The topology keys, each with what its weights are divided by. A machine of its own matters more to a pod than a zone.
const DOMAINS: [(&str, u32); 2] = [("kubernetes.io/hostname", 1), ("topology.kubernetes.io/zone", 4)];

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
    let term = |((key, divisor), (selector, weight)): ((&str, u32), (LabelSelector, u32))| {
        let pod_affinity_term =
            PodAffinityTerm { label_selector: Some(selector), topology_key: key.to_owned(), ..Default::default() };
        WeightedPodAffinityTerm { weight: weight.div_ceil(divisor).cast_signed(), pod_affinity_term }
    };
    let terms = DOMAINS.into_iter().cartesian_product(avoided).map(term).collect();
    PodAntiAffinity { preferred_during_scheduling_ignored_during_execution: Some(terms), ..Default::default() }
}
