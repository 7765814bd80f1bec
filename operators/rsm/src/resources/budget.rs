//! The PodDisruptionBudget that keeps evictions from costing the quorum.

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

/// What a budget is sized by.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub pods: i32,
    pub members: usize,
    pub voters: usize,
    /// The voters that Kubernetes takes for healthy, and that have no role.
    pub lame: usize,
}

/// None for a group of one or two. It has no member to spare, so a budget could only block a drain for ever.
pub(crate) fn budget(group: &Group, selector: &LabelSelector, count: Count) -> Option<Desired> {
    let Count { pods, members, voters, lame } = count;
    let is_enabled = group.spec.pod_disruption_budget.as_ref().is_none_or(|budget| budget.enabled);
    if !is_enabled || !group.spec.tracks_roles() || group.spec.replicas == 0 || members <= 2 {
        return None;
    }
    let spare = (voters.saturating_sub(1) / 2).max(1).saturating_sub(lame);
    // A Job's pod with the same labels would make Kubernetes refuse every eviction, as a Job has no size.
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
            // A pod that is not Ready holds up no quorum, and must not hold up a drain.
            unhealthy_pod_eviction_policy: Some("AlwaysAllow".to_owned()),
            min_available: None,
        }),
        status: None,
    }))
}
