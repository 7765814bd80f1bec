//! The PodDisruptionBudget that prevents evictions from breaking the quorum.

use k8s_openapi::{
    api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
        util::intstr::IntOrString,
    },
};
use quorate_common::child::Desired;

use super::metadata;
use crate::group::{Group, Labels};

/// The counts from which the PodDisruptionBudget is computed.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub pods: i32,
    pub members: usize,
    pub voters: usize,
    /// How many voters are Ready, and so count as healthy to Kubernetes, but have no role.
    pub ready_without_role: usize,
}

/// Builds the PodDisruptionBudget, if the group should have one. A group of one or two members has none: it cannot
/// spare a member, so a PodDisruptionBudget would block a drain for ever.
pub(crate) fn budget(group: &Group, selector: &LabelSelector, count: Count) -> Option<Desired> {
    let Count { pods, members, voters, ready_without_role } = count;
    let is_enabled = group.spec.pod_disruption_budget.as_ref().is_none_or(|budget| budget.enabled);
    if !is_enabled || !group.spec.tracks_roles() || group.spec.replicas == 0 || members <= 2 {
        return None;
    }
    let spare = (voters.saturating_sub(1) / 2).max(1).saturating_sub(ready_without_role);
    // Select the members by name. If a Job's pod matched the selector, Kubernetes would refuse every eviction, because
    // a Job has no replica count.
    let mut selector = selector.clone();
    selector.match_expressions.get_or_insert_default().push(LabelSelectorRequirement {
        key: "statefulset.kubernetes.io/pod-name".to_owned(),
        operator: "In".to_owned(),
        values: Some((0..pods.max(1)).map(|ordinal| group.pod_name(ordinal)).collect()),
    });
    Some(Desired::new(&PodDisruptionBudget {
        metadata: metadata(group, group.name.to_owned(), Labels::new(), Labels::new(), None),
        spec: Some(PodDisruptionBudgetSpec {
            selector: Some(selector),
            max_unavailable: Some(IntOrString::Int(spare.try_into().unwrap_or(1))),
            // A pod that is not Ready does not contribute to the quorum, so it must not block a drain.
            unhealthy_pod_eviction_policy: Some("AlwaysAllow".to_owned()),
            min_available: None,
        }),
        status: None,
    }))
}
