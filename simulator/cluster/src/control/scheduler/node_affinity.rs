//! Node selectors and node affinity.

use k8s_openapi::api::core::v1::{
    Node, NodeAffinity, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm, PodSpec,
};
use kube::ResourceExt;

use crate::control::pods;

/// Whether the node meets the pod's `nodeSelector` and its required node affinity.
pub(super) fn allows(pod: &PodSpec, node: &Node) -> bool {
    let required = affinity(pod).and_then(|it| it.required_during_scheduling_ignored_during_execution.as_ref());
    pod.node_selector.as_ref().is_none_or(|selector| pods::has_labels(&node.metadata, selector))
        && required.is_none_or(|required| selects(required, node))
}

/// The summed weights of the pod's preferences that the node meets.
pub(super) fn preference(pod: &PodSpec, node: &Node) -> i64 {
    let preferred = affinity(pod).and_then(|it| it.preferred_during_scheduling_ignored_during_execution.as_ref());
    preferred.into_iter().flatten().filter(|it| fits(&it.preference, node)).map(|it| i64::from(it.weight)).sum()
}

pub(super) fn selects(selector: &NodeSelector, node: &Node) -> bool {
    selector.node_selector_terms.iter().any(|term| fits(term, node))
}

fn affinity(pod: &PodSpec) -> Option<&NodeAffinity> {
    pod.affinity.as_ref()?.node_affinity.as_ref()
}

fn fits(term: &NodeSelectorTerm, node: &Node) -> bool {
    let labels = term.match_expressions.iter().flatten().map(|it| meets(it, node.labels().get(&it.key)));
    let fields = term.match_fields.iter().flatten().map(|it| meets(it, node.metadata.name.as_ref()));
    // A term that asks for nothing selects no node.
    labels.chain(fields).reduce(|all, next| all && next).unwrap_or(false)
}

fn meets(requirement: &NodeSelectorRequirement, value: Option<&String>) -> bool {
    let values = requirement.values.as_deref().unwrap_or_default();
    let number = |text: Option<&String>| text?.parse::<i64>().ok();
    let numbers = number(value).zip(number(values.first()));
    match requirement.operator.as_str() {
        "In" => value.is_some_and(|value| values.contains(value)),
        "NotIn" => value.is_none_or(|value| !values.contains(value)),
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => numbers.is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers.is_some_and(|(value, bound)| value < bound),
        _ => false,
    }
}
