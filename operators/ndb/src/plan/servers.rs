//! Decides whether a server's pod may be deleted. A pod on an `emptyDir` loses everything that NDB does not store.

use std::time::Duration;

use super::{Plan, Problem};
use crate::{
    engine::NodeType,
    observe::{Observed, Pod, Program},
};

/// The status names this many of a server's objects, and counts the rest.
const NAMED: usize = 10;
/// A server that has not answered for this long is reported.
const TIMEOUT: Duration = Duration::from_secs(60);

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
        None => {
            (observed.unchanged_for >= TIMEOUT || pod.failure.is_some()).then(|| Problem::NoInventory(pod.name.clone()))
        }
    };
    if let Some(problem) = problem.filter(|problem| !plan.problems.contains(problem)) {
        plan.problems.push(problem);
    }
    false
}
