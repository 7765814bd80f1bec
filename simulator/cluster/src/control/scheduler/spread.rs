//! Topology spread constraints.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::{Node, Pod, TopologySpreadConstraint};
use kube::ResourceExt;

use super::{Attempt, node_affinity};
use crate::{
    api::selects,
    control::{
        access::{is_terminating, name, namespace},
        taints::{self, NO_EXECUTE, NO_SCHEDULE},
    },
};

pub(super) fn objection(attempt: &Attempt<'_>, node: &Node) -> Option<&'static str> {
    let constraints = constraints(attempt, "DoNotSchedule");
    constraints.iter().find_map(|constraint| {
        let Some(domain) = node.labels().get(&constraint.topology_key) else {
            return Some("didn't match pod topology spread constraints (missing required label)");
        };
        let counts = counts(attempt, constraint, &constraints);
        let has_enough_domains = counts.len() >= usize::try_from(constraint.min_domains.unwrap_or(1)).unwrap_or(1);
        let fewest = counts.values().copied().min().filter(|_| has_enough_domains).unwrap_or(0);
        let here = counts.get(domain).copied().unwrap_or(0) + i32::from(picks(constraint, attempt.pod, attempt.pod));
        (here - fewest > constraint.max_skew).then_some("didn't match pod topology spread constraints")
    })
}

/// How crowded each candidate's domains are under the `ScheduleAnyway` constraints, by the real scheduler's formula.
/// It is `None` for a node that lacks one of their labels.
pub(super) fn crowding(attempt: &Attempt<'_>, candidates: &[&Node]) -> Vec<Option<i64>> {
    let constraints = constraints(attempt, "ScheduleAnyway");
    let mut sums: Vec<_> = candidates.iter().map(|node| has_every_label(&constraints, node).then_some(0.0)).collect();
    for constraint in &constraints {
        let counts = counts(attempt, constraint, &constraints);
        let domains: Vec<_> = candidates.iter().map(|node| node.labels().get(&constraint.topology_key)).collect();
        let weight = ((domains.iter().flatten().collect::<BTreeSet<_>>().len() + 2) as f64).ln();
        for (sum, domain) in sums.iter_mut().zip(domains) {
            let count = domain.and_then(|domain| counts.get(domain)).copied().unwrap_or(0);
            *sum = sum.map(|sum: f64| sum + f64::from(count) * weight + f64::from(constraint.max_skew) - 1.0);
        }
    }
    sums.into_iter().map(|sum| sum.map(|sum: f64| sum.round() as i64)).collect()
}

fn constraints<'a>(attempt: &Attempt<'a>, when_unsatisfiable: &str) -> Vec<&'a TopologySpreadConstraint> {
    let all = attempt.spec.topology_spread_constraints.iter().flatten();
    all.filter(|constraint| constraint.when_unsatisfiable == when_unsatisfiable).collect()
}

fn has_every_label(constraints: &[&TopologySpreadConstraint], node: &Node) -> bool {
    constraints.iter().all(|constraint| node.labels().contains_key(&constraint.topology_key))
}

/// How many of the selected pods each eligible domain has. Terminating pods do not count.
fn counts(
    attempt: &Attempt<'_>,
    constraint: &TopologySpreadConstraint,
    all: &[&TopologySpreadConstraint],
) -> BTreeMap<String, i32> {
    let mut counts = BTreeMap::new();
    for node in attempt.nodes.iter().filter(|node| has_every_label(all, node) && is_eligible(attempt, constraint, node))
    {
        let Some(domain) = node.labels().get(&constraint.topology_key) else { continue };
        let here = attempt.residents.iter().filter(|it| name(it.node) == name(&**node) && !is_terminating(it.pod));
        let count: i32 = here.map(|it| i32::from(picks(constraint, attempt.pod, it.pod))).sum();
        *counts.entry(domain.clone()).or_insert(0) += count;
    }
    counts
}

fn is_eligible(attempt: &Attempt<'_>, constraint: &TopologySpreadConstraint, node: &Node) -> bool {
    let ignores_affinity = constraint.node_affinity_policy.as_deref() == Some("Ignore");
    let ignores_taints = constraint.node_taints_policy.as_deref() != Some("Honor");
    (ignores_affinity || node_affinity::allows(attempt.spec, node))
        && (ignores_taints || taints::untolerated(attempt.spec, node, &[NO_SCHEDULE, NO_EXECUTE]).is_empty())
}

fn picks(constraint: &TopologySpreadConstraint, holder: &Pod, other: &Pod) -> bool {
    let agrees = |key: &String| holder.labels().get(key).is_none_or(|value| other.labels().get(key) == Some(value));
    namespace(holder) == namespace(other)
        && constraint.label_selector.as_ref().is_some_and(|selector| selects(selector, other.metadata.labels.as_ref()))
        && constraint.match_label_keys.iter().flatten().all(agrees)
}
