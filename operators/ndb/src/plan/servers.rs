//! Decides whether a server's pod may be added or deleted. A pod on an `emptyDir` loses all that NDB does not store.

use std::time::Duration;

use super::{Plan, Problem, sync::Sync};
use crate::{
    engine::NodeType,
    keys,
    observe::{Observed, Pod, Program},
};

/// The status names this many of a server's objects, and counts the rest.
const NAMED: usize = 10;
/// A server that has not answered for this long is reported.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Adds servers while the rollout is still waiting for some other pod.
pub(super) fn add_early(plan: &mut Plan, sync: &Sync<'_>) {
    let snapshot = sync.cluster.snapshot;
    let Some(set) = sync.observed.servers.set.as_ref().filter(|set| !set.live.is_terminating()) else { return };
    // The servers' template gets a version of `config.ini` only once every data node runs with it, and so knows its ids.
    let has_ids = set.pod_annotations.get(keys::CONFIG_VERSION) == Some(&snapshot.config_version.to_string());
    let replicas = snapshot.replicas(NodeType::Server).into();
    if has_ids && set.replicas < replicas {
        plan.steps.add(set.scale(replicas));
    }
}

/// Whether deleting the pod loses nothing. If it would, the plan gets a problem that says what.
pub(super) fn may_go(plan: &mut Plan, pod: &Pod, observed: &Observed) -> bool {
    let is_ephemeral_server = pod.node_type == NodeType::Server && pod.is_ephemeral;
    if !is_ephemeral_server || pod.is_terminating() || pod.program == Program::NeverRan {
        return true;
    }
    let problem = match observed.polled.local_objects.get(&pod.uid) {
        Some(objects) if objects.is_empty() => return true,
        Some(objects) => {
            let named = objects.iter().take(NAMED).map(ToString::to_string);
            let rest = (objects.len() > NAMED).then(|| format!("and {} more", objects.len() - NAMED));
            Some(Problem::LocalObjects { pod: pod.name.clone(), objects: named.chain(rest).collect() })
        }
        None => (observed.unchanged_for >= TIMEOUT || pod.program == Program::Stopped)
            .then(|| Problem::NoInventory(pod.name.clone())),
    };
    if let Some(problem) = problem.filter(|problem| !plan.problems.contains(problem)) {
        plan.problems.push(problem);
    }
    false
}
