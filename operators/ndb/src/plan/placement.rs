//! Keeps the arbitrator on a machine that runs no data node.
//!
//! If a machine with both were lost, the remaining data nodes could not know that they are the only ones, and would shut
//! down.

use itertools::Itertools;

use super::{Plan, Wait, restart, sync::Sync};
use crate::{crd::Relocation, observe::Observed};

/// Restarts a management node if that can take the arbitrator away from the data nodes. All pods must be ready.
pub(super) fn mend(plan: &mut Plan, sync: &Sync<'_>) -> Result<(), Wait> {
    let observed = sync.observed;
    let arbitrator = observed.survey.arbitrator.flatten();
    let is_crowded = observed.management.pods.iter().all(|pod| observed.is_beside_data_node(pod));
    if is_crowded && sync.redundancy() > 1 && has_room(observed) {
        return relocate(plan, sync);
    }
    plan.intent.relocation = None;
    let Some(pod) = observed.exposed_management_pod().filter(|pod| arbitrator.is_some() && arbitrator == pod.id) else {
        return Ok(());
    };
    may_restart(sync)?;
    plan.steps.add(pod.delete("it is the arbitrator, and shares a machine with a data node"));
    Err(Wait::Moved(pod.name.clone()))
}

/// Deletes the management pod that is not the arbitrator, so that the scheduler places it again.
///
/// The scheduler may have reasons to put it back, such as a node selector. So the attempt is recorded, and is repeated
/// only after the data nodes have moved or the room has come and gone.
fn relocate(plan: &mut Plan, sync: &Sync<'_>) -> Result<(), Wait> {
    let (observed, pods) = (sync.observed, &sync.observed.management.pods);
    let away_from: Vec<_> = observed.data.pods.iter().filter_map(|pod| pod.machine.clone()).sorted().dedup().collect();
    let pod = match plan.intent.relocation.as_ref().filter(|earlier| earlier.away_from == away_from) {
        Some(earlier) => pods.iter().find(|pod| pod.uid == earlier.pod_uid),
        None => observed.survey.arbitrator.flatten().and_then(|id| pods.iter().find(|pod| pod.id != Some(id))),
    };
    let Some(pod) = pod else { return Ok(()) };
    may_restart(sync)?;
    plan.intent.relocation = Some(Relocation { pod_uid: pod.uid.clone(), away_from });
    plan.steps.add(pod.delete("both management nodes share a machine with a data node, and another has room"));
    Err(Wait::Moved(pod.name.clone()))
}

fn may_restart(sync: &Sync<'_>) -> Result<(), Wait> {
    sync.await_turn()?;
    restart::agreed_groups(sync).map(drop)
}

/// Whether a machine that runs no data node takes pods.
fn has_room(observed: &Observed) -> bool {
    let machines = &observed.around.machines;
    let has_data_node = |name: &str| observed.data.pods.iter().any(|pod| pod.machine.as_deref() == Some(name));
    machines.has_spare
        || machines.used.iter().any(|it| it.is_ready && !it.is_cordoned && !it.is_tainted && !has_data_node(&it.name))
}
