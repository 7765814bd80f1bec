//! The arithmetic of a Deployment: how many replicas each of its ReplicaSets should have next.

use k8s_openapi::api::apps::v1::DeploymentSpec;

use crate::api::Portion;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub(super) wanted: i64,
    /// Never more than `wanted`.
    pub(super) available: i64,
}

/// The number of pods that a Deployment asks for, and how far a rollout may stray from it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub(super) replicas: i64,
    pub(super) max_total: i64,
    pub(super) min_available: i64,
}

impl Bounds {
    pub(super) fn of(spec: &DeploymentSpec) -> Self {
        let replicas = spec.replicas.unwrap_or(1).into();
        let rolling = spec.strategy.as_ref().and_then(|strategy| strategy.rolling_update.as_ref());
        let Some(rolling) = rolling.filter(|_| replicas > 0) else {
            return Self { replicas, max_total: replicas, min_available: replicas };
        };
        let surge = Portion::of(rolling.max_surge.as_ref()).rounded_up(replicas);
        let unavailable = Portion::of(rolling.max_unavailable.as_ref()).rounded_down(replicas);
        // Rounding must not leave the rollout without room to move.
        let unavailable = if surge == 0 { unavailable.max(1) } else { unavailable };
        Self {
            replicas,
            max_total: (replicas + surge).min(i32::MAX.into()),
            min_available: (replicas - unavailable).max(0),
        }
    }
}

fn total(sizes: &[Size]) -> i64 {
    sizes.iter().map(|size| size.wanted).sum()
}

/// One step of a rolling update: the new set grows if there is room, and otherwise the old ones shrink, oldest first.
pub(super) fn roll(new: &mut Size, old: &mut [Size], bounds: Bounds) {
    let grown = (bounds.max_total - total(old)).max(new.wanted).min(bounds.replicas);
    if grown != new.wanted {
        new.wanted = grown;
        return;
    }
    // Old pods that are down go first, but only as far as the new ones have proved themselves: they may yet recover.
    let mut spare = (total(old) + new.available - bounds.min_available).max(0);
    let mut shed = |size: &mut Size, at_most: i64| {
        let count = at_most.min(spare);
        size.wanted -= count;
        spare -= count;
    };
    for size in old.iter_mut() {
        shed(size, size.wanted - size.available);
    }
    for size in old {
        shed(size, size.wanted);
    }
}

/// Follows a change of `replicas` without advancing a rollout. The newest set comes last.
pub(super) fn scale(sizes: &mut [Size], bounds: Bounds) {
    let before = total(sizes);
    let mut active: Vec<_> = sizes.iter_mut().filter(|size| size.wanted > 0).collect();
    match active.as_mut_slice() {
        [] => sizes.iter_mut().rev().take(1).for_each(|newest| newest.wanted = bounds.replicas),
        [only] => only.wanted = bounds.replicas,
        [old @ .., newest] if newest.wanted == bounds.replicas && newest.available == bounds.replicas => {
            old.iter_mut().for_each(|size| size.wanted = 0);
        }
        several => {
            // Each set keeps its share. Rounding the running sum makes the shares add up exactly.
            let (mut sum, mut given) = (0, 0);
            for size in several {
                sum += size.wanted;
                let due = sum.saturating_mul(bounds.max_total).saturating_add(before / 2) / before;
                size.wanted = due - given;
                given = due;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const BOUNDS: Bounds = Bounds { replicas: 10, max_total: 13, min_available: 8 };

    fn after(before: &[(i64, i64)], step: impl FnOnce(&mut [Size])) -> Vec<i64> {
        let mut sizes: Vec<_> = before.iter().map(|&(wanted, available)| Size { wanted, available }).collect();
        step(&mut sizes);
        sizes.iter().map(|size| size.wanted).collect()
    }

    #[rstest]
    #[case::surges_first(&[(10, 10), (0, 0)], &[10, 3])]
    #[case::then_spends_what_may_be_unavailable(&[(10, 10), (3, 0)], &[8, 3])]
    #[case::waits_for_the_new_pods(&[(8, 8), (5, 0)], &[8, 5])]
    #[case::keeps_broken_pods_until_new_ones_work(&[(8, 0), (5, 0)], &[8, 5])]
    #[case::broken_pods_go_before_older_ones(&[(8, 8), (2, 0), (3, 0)], &[8, 0, 3])]
    #[case::the_oldest_set_goes_first(&[(2, 2), (6, 6), (5, 3)], &[0, 5, 5])]
    #[case::an_oversized_new_set_shrinks(&[(12, 12)], &[10])]
    fn rolling(#[case] before: &[(i64, i64)], #[case] expected: &[i64]) {
        let step = |sizes: &mut [Size]| {
            let (new, old) = sizes.split_last_mut().unwrap();
            roll(new, old, BOUNDS);
        };
        assert_eq!(after(before, step), expected);
    }

    #[rstest]
    #[case::from_nothing(&[(0, 0), (0, 0)], &[0, 10])]
    #[case::the_only_active_set(&[(4, 4), (0, 0)], &[10, 0])]
    #[case::in_proportion(&[(4, 4), (2, 0)], &[9, 4])]
    #[case::the_new_set_suffices(&[(4, 4), (10, 10)], &[0, 10])]
    fn scaling(#[case] before: &[(i64, i64)], #[case] expected: &[i64]) {
        assert_eq!(after(before, |sizes| scale(sizes, BOUNDS)), expected);
    }
}
