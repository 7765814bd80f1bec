//! Scores the nodes that a pod can use. Each kind of preference is scaled to 0-100 and weighted as in the real scheduler.

use k8s_openapi::api::core::v1::Node;

use super::{Attempt, node_affinity, pod_affinity, spread};
use crate::control::taints::{self, PREFER_NO_SCHEDULE};

const BEST: i64 = 100;

/// One score for each candidate. Higher is better.
pub(super) fn scores(attempt: &Attempt<'_>, candidates: &[&Node]) -> Vec<i64> {
    let each = |measure: &dyn Fn(&Node) -> i64| candidates.iter().map(|node| measure(node)).collect::<Vec<_>>();
    let taints = each(&|node| taints::untolerated(attempt.spec, node, &[PREFER_NO_SCHEDULE]).len() as i64);
    let parts: [(i64, Vec<i64>); 4] = [
        (3, share_of_highest(&taints).into_iter().map(|share| BEST - share).collect()),
        (2, share_of_highest(&each(&|node| node_affinity::preference(attempt.spec, node)))),
        (2, emptiness(&spread::crowding(attempt, candidates))),
        (2, place_in_range(&each(&|node| pod_affinity::preference(attempt, node)))),
    ];
    (0..candidates.len()).map(|index| parts.iter().map(|(weight, scores)| weight * scores[index]).sum()).collect()
}

fn share_of_highest(values: &[i64]) -> Vec<i64> {
    let highest = values.iter().copied().max().unwrap_or(0).max(1);
    values.iter().map(|value| BEST * value / highest).collect()
}

fn place_in_range(values: &[i64]) -> Vec<i64> {
    let lowest = values.iter().copied().min().unwrap_or(0);
    share_of_highest(&values.iter().map(|value| value - lowest).collect::<Vec<_>>())
}

fn emptiness(crowding: &[Option<i64>]) -> Vec<i64> {
    let known = || crowding.iter().flatten().copied();
    let (lowest, highest) = (known().min().unwrap_or(0), known().max().unwrap_or(0));
    let score = |value: i64| if highest == 0 { BEST } else { BEST * (highest + lowest - value) / highest };
    crowding.iter().map(|value| value.map_or(0, score)).collect()
}
