//! Where a component's pods may run.

use k8s_openapi::api::core::v1::{Affinity, PodAffinityTerm, PodAntiAffinity, TopologySpreadConstraint};
use quorate_common::parts::selecting;

use super::given;
use crate::cluster::{Cluster, Part, or};

const HOSTNAME: &str = "kubernetes.io/hostname";
const WIDER_KEYS: [&str; 4] = [
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
];

/// Returns the topology key to use for an `antiAffinityTopologyKey`, or `None` for `none`. An unknown key falls back to
/// the hostname.
pub(crate) fn topology_key(given: &str) -> Option<&'static str> {
    (given != "none").then(|| WIDER_KEYS.into_iter().find(|key| *key == given).unwrap_or(HOSTNAME))
}

pub(super) fn affinity(cluster: &Cluster, part: &Part) -> Option<Affinity> {
    let placement = &part.section.affinity;
    if placement.advanced.is_some() {
        return placement.advanced.clone();
    }
    let term = PodAffinityTerm {
        topology_key: topology_key(&placement.anti_affinity_topology_key)?.to_owned(),
        label_selector: Some(selecting(cluster.names.labels(part.component))),
        ..PodAffinityTerm::default()
    };
    let apart =
        PodAntiAffinity { required_during_scheduling_ignored_during_execution: Some(vec![term]), ..Default::default() };
    Some(Affinity { pod_anti_affinity: Some(apart), ..Affinity::default() })
}

pub(crate) fn spread_constraints(cluster: &Cluster, part: &Part) -> Vec<TopologySpreadConstraint> {
    let complete = |user: &TopologySpreadConstraint| {
        let has_keys = user.match_label_keys.as_ref().is_some_and(|keys| !keys.is_empty());
        let own_pods = (!has_keys).then(|| selecting(cluster.names.labels(part.component)));
        TopologySpreadConstraint {
            max_skew: given(&user.max_skew).unwrap_or(1),
            topology_key: or(&user.topology_key, HOSTNAME).to_owned(),
            when_unsatisfiable: or(&user.when_unsatisfiable, "ScheduleAnyway").to_owned(),
            label_selector: user.label_selector.clone().or(own_pods),
            ..user.clone()
        }
    };
    part.section.topology_spread_constraints.iter().map(complete).collect()
}
