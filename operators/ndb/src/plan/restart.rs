//! Which outdated pods to delete. No two nodes of a group are ever taken down together.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::{Plan, Problem, Wait, addition, servers, sync::Sync};
use crate::{
    engine::{NodeType, data_id, management_id},
    management::{Group, NodeState},
    observe::{Pod, Program},
    tasks::Goal,
};

/// How long a node that still has its old key gets to bring its group back.
const KEY_TIMEOUT: SignedDuration = SignedDuration::from_secs(90);
/// How long a management node or server that has worked gets to become ready again.
const OVERLOAD_TIMEOUT: SignedDuration = SignedDuration::from_secs(90);

/// Deletes outdated pods that are down. The old template may be why they are down, and they would block a rollout.
pub(super) fn replace_stopped(plan: &mut Plan, sync: &Sync<'_>) {
    for node_type in NodeType::ALL {
        let workload = sync.observed.workload(node_type);
        for pod in
            workload.pods.iter().filter(|pod| workload.is_outdated(pod) && !pod.is_ready() && !pod.is_terminating())
        {
            // A pod that is only overloaded may be the last one that works, so it gets time to recover.
            let may_recover = pod.has_started && sync.observed.now.duration_since(pod.since) < OVERLOAD_TIMEOUT;
            let is_due = match node_type {
                NodeType::Data => is_stopped(pod, sync) && can_be_spared(plan, pod, sync),
                _ => !may_recover && servers::may_go(plan, pod, sync.observed),
            };
            if is_due {
                plan.steps.add(pod.delete("it is outdated, and down anyway"));
            }
        }
    }
}

/// Whether the pod's data node is down. A starting node does not count, because it may be far into its recovery.
fn is_stopped(pod: &Pod, sync: &Sync<'_>) -> bool {
    let Some(id) = data_id(sync.redundancy(), pod.ordinal).filter(|_| pod.program == Program::Runs) else {
        return true;
    };
    let (polled, is_down) = (&sync.observed.polled, |state| matches!(state, NodeState::NoContact | NodeState::Unknown));
    sync.observed.management.ready().any(|it| polled.views.contains_key(&it.uid)) && polled.states(id).all(is_down)
}

/// Whether the cluster can do without this pod's files, which may be deleted with it or unreadable under a new key.
fn can_be_spared(plan: &mut Plan, pod: &Pod, sync: &Sync<'_>) -> bool {
    let (snapshot, observed, copies) = (sync.cluster.snapshot, sync.observed, sync.redundancy());
    let is_started =
        |ordinal| ordinal != pod.ordinal && data_id(copies, ordinal).is_some_and(|id| observed.polled.is_started(id));
    let first = pod.ordinal - pod.ordinal % copies;
    // A new node may have no running partner. If any node runs it has no group yet, or the cluster would be down.
    let is_new = snapshot.addition.and(snapshot.ungrouped_from).is_some_and(|from| pod.ordinal >= from);
    let has_copy = (if is_new { 0..u8::MAX } else { first..first.saturating_add(copies) }).any(is_started);
    let has_no_rows = pod.program == Program::NeverRan || (sync.is_first_start && observed.servers.set.is_none());
    if has_copy || has_no_rows {
        return true;
    }
    let has_had_time = observed.now.duration_since(pod.since) >= KEY_TIMEOUT;
    if !pod.is_ephemeral {
        return has_had_time || pod.key_id.as_ref().is_none_or(|key_id| *key_id == snapshot.key_id);
    }
    plan.problems.extend(has_had_time.then(|| Problem::LastCopy(pod.name.clone())));
    false
}

/// Deletes the outdated management or server pod with the highest ordinal. Call it only when all of them are ready.
pub(super) fn next_pod(plan: &mut Plan, sync: &Sync<'_>, node_type: NodeType) -> Result<(), Wait> {
    let workload = sync.observed.workload(node_type);
    let outdated: Vec<_> = workload.pods.iter().rev().filter(|pod| workload.is_outdated(pod)).collect();
    if !outdated.is_empty() {
        sync.await_turn()?;
    }
    // Every pod is checked, so that the status names all the pods that block the restart.
    let free: Vec<_> = outdated.iter().filter(|pod| servers::may_go(plan, pod, sync.observed)).collect();
    plan.steps.extend(free.first().map(|pod| pod.delete("its turn in the rolling restart has come")));
    free.first().copied().or(outdated.first()).map_or(Ok(()), |pod| Err(Wait::Replaced(pod.name.clone())))
}

/// Deletes the next wave of outdated data pods: the k-th member of every node group. All data pods must be ready.
pub(super) fn next_wave(plan: &mut Plan, sync: &Sync<'_>) -> Result<(), Wait> {
    let data = &sync.observed.data;
    // With one copy a restart is an outage, so that is left to the user.
    if sync.redundancy() == 1 || !data.pods.iter().any(|pod| data.is_outdated(pod)) {
        return Ok(());
    }
    sync.await_turn()?;
    let Groups { members, unassigned } = agreed_groups(sync)?;
    let wave = |k: usize| -> Vec<&Pod> {
        members.values().filter_map(|group| group.get(k)).copied().filter(|pod| data.is_outdated(pod)).collect()
    };
    // A node with no group restarts last, and alone in case it is just getting one. If it stayed outdated, it could
    // block newer nodes.
    let ungrouped = || unassigned.iter().find(|pod| data.is_outdated(pod)).map(|pod| vec![*pod]);
    let wave = (0..data.pods.len()).map(wave).find(|wave| !wave.is_empty()).or_else(ungrouped).unwrap_or_default();
    if sync.observed.task.as_ref().is_some_and(|task| task.is_running() && matches!(task.goal, Goal::Group(_))) {
        return Err(Wait::Adding);
    }
    if addition::is_moving_rows(sync.observed) {
        return Err(Wait::Reorganisation);
    }
    plan.steps.extend(wave.iter().map(|pod| pod.delete("its turn in the rolling restart has come")));
    Err(Wait::Wave(wave.iter().map(|pod| pod.name.clone()).collect()))
}

/// The data pods by node group. Each list is sorted by node id.
#[derive(Default)]
pub(super) struct Groups<'a> {
    members: BTreeMap<u16, Vec<&'a Pod>>,
    pub unassigned: Vec<&'a Pod>,
}

/// Returns the node groups, provided that every management node answers and sees every node up.
pub(super) fn agreed_groups<'a>(sync: &Sync<'a>) -> Result<Groups<'a>, Wait> {
    let (snapshot, observed) = (sync.cluster.snapshot, sync.observed);
    let is_connected = |ordinal| {
        observed.management.pod(ordinal).is_some_and(|pod| observed.polled.views.contains_key(&pod.uid))
            && management_id(ordinal).is_some_and(|id| observed.polled.states(id).all(|it| it == NodeState::Connected))
    };
    if !(0..snapshot.replicas(NodeType::Management)).all(is_connected) {
        return Err(Wait::Agreement);
    }
    let mut groups = Groups::default();
    for pod in &observed.data.pods {
        if pod.is_terminating() {
            return Err(Wait::Gone(pod.name.clone()));
        }
        match data_id(sync.redundancy(), pod.ordinal).map(|id| observed.polled.agreed_group(id)) {
            Some(Group::Member(number)) => groups.members.entry(number).or_default().push(pod),
            Some(Group::Unassigned) => groups.unassigned.push(pod),
            _ => return Err(Wait::Agreement),
        }
    }
    Ok(groups)
}
