//! Affinity and anti-affinity between pods.

use k8s_openapi::api::core::v1::{Namespace, Node, Pod, PodAffinityTerm, WeightedPodAffinityTerm};
use kube::ResourceExt;

use super::{Attempt, Resident};
use crate::{
    api::selects,
    control::access::{Access, namespace},
};

/// What a placed pod's required affinity adds to the score of a pod that it selects.
const REQUIRED_AFFINITY_WEIGHT: i64 = 1;

/// A pod's affinity, or its anti-affinity.
#[derive(Default)]
struct Terms<'a> {
    required: &'a [PodAffinityTerm],
    preferred: &'a [WeightedPodAffinityTerm],
}

fn affinity(pod: &Pod) -> Terms<'_> {
    let stated = pod.spec.as_ref().and_then(|spec| spec.affinity.as_ref()?.pod_affinity.as_ref());
    stated.map_or_else(Terms::default, |it| Terms {
        required: it.required_during_scheduling_ignored_during_execution.as_deref().unwrap_or_default(),
        preferred: it.preferred_during_scheduling_ignored_during_execution.as_deref().unwrap_or_default(),
    })
}

fn anti_affinity(pod: &Pod) -> Terms<'_> {
    let stated = pod.spec.as_ref().and_then(|spec| spec.affinity.as_ref()?.pod_anti_affinity.as_ref());
    stated.map_or_else(Terms::default, |it| Terms {
        required: it.required_during_scheduling_ignored_during_execution.as_deref().unwrap_or_default(),
        preferred: it.preferred_during_scheduling_ignored_during_execution.as_deref().unwrap_or_default(),
    })
}

pub(super) fn objection(attempt: &Attempt<'_>, node: &Node) -> Option<&'static str> {
    let placed = Resident { pod: attempt.pod, node };
    let repels = |holder: Resident<'_>, other: Resident<'_>| {
        anti_affinity(holder.pod).required.iter().any(|term| applies(attempt.api, term, holder, other))
    };
    if !has_required_company(attempt, node) {
        Some("didn't match pod affinity rules")
    } else if attempt.residents.iter().any(|other| repels(placed, *other)) {
        Some("didn't match pod anti-affinity rules")
    } else if attempt.residents.iter().any(|other| repels(*other, placed)) {
        Some("didn't satisfy existing pods anti-affinity rules")
    } else {
        None
    }
}

/// The weights of the preferences that the pod on this node would meet, less those that it would go against. The
/// preferences of the placed pods count as much as its own.
pub(super) fn preference(attempt: &Attempt<'_>, node: &Node) -> i64 {
    let (api, placed) = (attempt.api, Resident { pod: attempt.pod, node });
    let liking = |holder: Resident<'_>, other: Resident<'_>| {
        let weight = |terms: Terms<'_>| -> i64 {
            let met = terms.preferred.iter().filter(|it| applies(api, &it.pod_affinity_term, holder, other));
            met.map(|it| i64::from(it.weight)).sum()
        };
        weight(affinity(holder.pod)) - weight(anti_affinity(holder.pod))
    };
    let need = |holder: Resident<'_>| -> i64 {
        let met = affinity(holder.pod).required.iter().filter(|term| applies(api, term, holder, placed));
        met.map(|_| REQUIRED_AFFINITY_WEIGHT).sum()
    };
    attempt.residents.iter().map(|other| liking(placed, *other) + liking(*other, placed) + need(*other)).sum()
}

fn has_required_company(attempt: &Attempt<'_>, node: &Node) -> bool {
    let terms = affinity(attempt.pod).required;
    if terms.is_empty() {
        return true;
    }
    let is_wanted = |other: &Pod| terms.iter().all(|term| picks(attempt.api, term, attempt.pod, other));
    let wanted: Vec<_> = attempt.residents.iter().filter(|other| is_wanted(other.pod)).collect();
    // The first pod of a group that wants its own company would otherwise never start.
    if wanted.is_empty() && is_wanted(attempt.pod) {
        return terms.iter().all(|term| node.labels().contains_key(&term.topology_key));
    }
    terms.iter().all(|term| wanted.iter().any(|other| share_a_domain(term, node, other.node)))
}

/// Whether a term of `holder` selects `other`, and the two are in one of its domains.
fn applies(api: &Access, term: &PodAffinityTerm, holder: Resident<'_>, other: Resident<'_>) -> bool {
    share_a_domain(term, holder.node, other.node) && picks(api, term, holder.pod, other.pod)
}

fn share_a_domain(term: &PodAffinityTerm, one: &Node, other: &Node) -> bool {
    one.labels().get(&term.topology_key).is_some_and(|domain| other.labels().get(&term.topology_key) == Some(domain))
}

fn picks(api: &Access, term: &PodAffinityTerm, holder: &Pod, other: &Pod) -> bool {
    let agrees = |key: &String| holder.labels().get(key).map(|value| other.labels().get(key) == Some(value));
    covers_namespace(api, term, holder, namespace(other))
        && term.label_selector.as_ref().is_some_and(|selector| selects(selector, other.metadata.labels.as_ref()))
        && term.match_label_keys.iter().flatten().all(|key| agrees(key) != Some(false))
        && term.mismatch_label_keys.iter().flatten().all(|key| agrees(key) != Some(true))
}

fn covers_namespace(api: &Access, term: &PodAffinityTerm, holder: &Pod, name: &str) -> bool {
    if term.namespaces.is_none() && term.namespace_selector.is_none() {
        return namespace(holder) == name;
    }
    term.namespaces.iter().flatten().any(|listed| listed == name)
        || term.namespace_selector.as_ref().is_some_and(|selector| {
            api.get::<Namespace>("", name).is_some_and(|found| selects(selector, found.metadata.labels.as_ref()))
        })
}
