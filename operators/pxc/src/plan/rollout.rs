//! Which pod to replace next. Call these only when the StatefulSet's status describes the wanted template.

use std::time::Duration;

use jiff::Timestamp;

use super::{Plan, Step, add_after_template};
use crate::{
    engine::{Health, NodeState},
    observe::{Pod, Workload, writer},
};

/// How long the proxies get to notice a node that has come back, before the next one goes.
const NOTICE: Duration = Duration::from_secs(5);
/// How long a proxy that is not ready holds up an update of the nodes.
const PROXY_TIMEOUT: Duration = Duration::from_secs(120);

/// Deletes an outdated pod that is not ready, so that correcting a bad spec repairs the cluster. Kubernetes' own
/// rollout needs this too: it waits for each new pod to be ready, which none can be while the rest are broken.
/// With `needs_members`, a node that has joined stays, because a replacement or a Backup may be copying from it.
pub(super) fn repair(
    database: &Workload,
    replicas: u32,
    now: Timestamp,
    is_stalled: bool,
    needs_members: bool,
) -> Option<Step> {
    // A terminating pod that is past its grace period may never go, so it is not waited for.
    let is_in_flux =
        |ordinal| database.pod(ordinal).is_none_or(|pod| pod.deletion_deadline.is_some_and(|end| now < end));
    let updated = || database.pods.iter().filter(|pod| !database.is_outdated(pod) && !pod.is_terminating());
    // The new template may be the broken one, and must not spread to members that recovery will need.
    if (0..replicas).any(is_in_flux) || updated().any(|pod| pod.report.is_none() || pod.option_error().is_some()) {
        return None;
    }
    let can_go = |pod: &Pod| match pod.state() {
        _ if pod.is_away || (needs_members && pod.is_primary()) => false,
        None | Some(NodeState::Starting) => true,
        Some(NodeState::Asleep) => false,
        Some(NodeState::Bootstrapping) => is_stalled,
        Some(state) => {
            let another_serves = database.pods.iter().any(|other| other.ordinal != pod.ordinal && other.is_primary());
            updated().all(Pod::is_primary) && (another_serves || (replicas == 1 && state.is_primary()))
        }
    };
    let is_down = |pod: &Pod| pod.ordinal < replicas && !pod.is_ready() && !pod.is_terminating();
    let next = database.pods.iter().rev().find(|pod| database.is_outdated(pod) && is_down(pod) && can_go(pod))?;
    Some(next.delete("it is outdated and not ready"))
}

/// Replaces one pod if all nodes are synced. The writer goes last, so that clients move as seldom as possible.
pub(super) fn smart_update(plan: &mut Plan, database: &Workload, replicas: u32, now: Timestamp) {
    let pods = &database.pods;
    let writer = writer(database).map(|pod| pod.ordinal);
    let outdated = pods.iter().filter(|pod| database.is_outdated(pod));
    let Some(next) = outdated.max_by_key(|pod| (Some(pod.ordinal) != writer, pod.ordinal)) else { return };

    let is_whole = pods.iter().map(|pod| pod.ordinal).eq(0..replicas) && pods.iter().all(Pod::is_ready);
    if !is_whole || pods.iter().any(|pod| pod.health() != Health::Synced) {
        return;
    }
    // The clock of a Kubernetes node may be ahead of ours, so the absolute difference is used.
    let youngest = pods.iter().map(|pod| now.duration_since(pod.since).unsigned_abs()).min().unwrap_or_default();
    match NOTICE.saturating_sub(youngest) {
        Duration::ZERO => add_after_template(plan, next.component, next.delete("it is outdated")),
        left => plan.requeue_in(left),
    }
}

/// Whether the nodes should stop waiting for the proxies. Their own update may be what a proxy needs to become ready.
pub(super) fn has_stuck_proxy(proxy: &Workload, now: Timestamp) -> bool {
    proxy.pods.iter().any(|pod| !pod.passes_probes && now.duration_since(pod.since).unsigned_abs() > PROXY_TIMEOUT)
}

/// Deletes a proxy pod to unblock its StatefulSet. `OrderedReady` neither updates nor shrinks past an unready pod.
pub(super) fn unblock_proxies(proxy: &Workload, replicas: u32, may_update: bool) -> Option<Step> {
    if proxy.pods.iter().any(|pod| pod.is_terminating() && !pod.is_away) {
        return None;
    }
    let first_unready = proxy.pods.iter().find(|pod| !pod.is_ready())?;
    let is_stuck = |pod: &Pod| pod.ordinal > first_unready.ordinal || proxy.pods.iter().any(|pod| pod.is_away);
    let highest = proxy.pods.iter().rfind(|pod| !pod.is_terminating());
    if let Some(surplus) = highest.filter(|pod| pod.ordinal >= replicas && is_stuck(pod)) {
        return Some(surplus.delete("it is surplus, and its StatefulSet is stuck"));
    }
    let outdated = proxy
        .pods
        .iter()
        .filter(|pod| !pod.is_away)
        .find(|pod| pod.ordinal < replicas && !pod.is_ready() && proxy.is_outdated(pod));
    outdated.filter(|_| may_update).map(|pod| pod.delete("it is outdated and not ready"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::plan::testing::{NOW, database, deleted};

    #[rstest]
    #[case::from_the_top("P* P* P*", Some(2))]
    #[case::then_down("P* P* P", Some(1))]
    #[case::the_writer_last("P* P P", Some(0))]
    #[case::waits_for_the_replacement("P* P* J", None)]
    #[case::and_for_its_donor("P* D* P", None)]
    #[case::and_for_a_pod_that_is_not_back("P* P*", None)]
    #[case::rests_when_done("P P P", None)]
    fn smart_update_order(#[case] nodes: &str, #[case] expected: Option<u32>) {
        let mut plan = Plan::default();
        smart_update(&mut plan, &database(3, nodes), 3, NOW);
        assert_eq!(plan.steps.iter().next().map(deleted), expected);
    }

    #[rstest]
    #[case::the_broken_one_of_a_reverted_spec("P P -*", Some(2))]
    #[case::before_a_healthy_one("P* -* P*", Some(1))]
    #[case::all_were_broken_and_the_new_one_waits_for_the_rest("-* -* empty", Some(1))]
    #[case::a_broken_template_does_not_spread("-* -* -", None)]
    #[case::recovery_comes_first("a:1* a:2* a:1*", None)]
    #[case::one_that_cannot_join("P J* P", Some(1))]
    #[case::not_one_that_is_away("P -*? P", None)]
    #[case::not_one_under_repair("P Z* P", None)]
    fn repair_order(#[case] nodes: &str, #[case] expected: Option<u32>) {
        assert_eq!(repair(&database(3, nodes), 3, NOW, false, false).as_ref().map(deleted), expected);
    }

    #[test]
    fn options_that_one_node_refuses_do_not_spread_and_are_undone_at_once() {
        let mut nodes = database(3, "-* P* empty");
        let report = nodes.pods[2].report.as_mut().unwrap();
        (report.state, report.option_error) = (NodeState::Starting, Some("unknown variable".into()));
        assert_eq!(repair(&nodes, 3, NOW, false, false).as_ref().map(deleted), None);
        nodes.pods[2].info.revision = "old".into();
        assert_eq!(repair(&nodes, 3, NOW, false, false).as_ref().map(deleted), Some(2));
    }

    #[test]
    fn a_bootstrap_that_hangs_on_the_old_template_is_cut_short() {
        let repair =
            |is_stalled| repair(&database(3, "B* empty* empty"), 3, NOW, is_stalled, false).as_ref().map(deleted);
        assert_eq!([repair(false), repair(true)], [None, Some(0)]);
    }

    #[rstest]
    #[case::a_reverted_template("P -*", 2, Some(1))]
    #[case::paused_while_the_database_is_down("- -", 0, Some(1))]
    #[case::paused_while_the_first_is_away("-? P", 0, Some(1))]
    #[case::an_update_waits_for_one_that_is_away("-*? P*", 2, None)]
    #[case::kubernetes_can_do_these("P* P* -", 2, None)]
    fn stuck_proxies(#[case] pods: &str, #[case] replicas: u32, #[case] expected: Option<u32>) {
        assert_eq!(unblock_proxies(&database(replicas, pods), replicas, true).as_ref().map(deleted), expected);
    }
}
