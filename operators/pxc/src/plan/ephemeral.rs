//! Keeps the operator from stopping the last pod of a cluster whose data is in an `emptyDir`.

use std::borrow::Cow;

use super::{Plan, Problem};
use crate::{
    cluster::{Cluster, UpdateStrategy},
    observe::Observed,
};

/// Returns `cluster` without any pause, scale-down to zero or update that would lose its data.
pub(super) fn protect<'a, 'spec>(
    plan: &mut Plan,
    cluster: &'a Cluster<'spec>,
    observed: &Observed,
) -> Cow<'a, Cluster<'spec>> {
    let database = &observed.database;
    let replicas = database.set.as_ref().map_or(0, |set| set.replicas);
    let holds_data = plan.intent.galera.uuid.is_some() && replicas > 0;
    if !cluster.has_ephemeral_data || cluster.may_discard_data || !holds_data {
        return Cow::Borrowed(cluster);
    }
    let mut safe = cluster.clone();
    if cluster.paused || cluster.database.size == 0 {
        plan.problems.push(Problem::StopWouldLoseData);
        safe.paused = false;
        if safe.database.size == 0 {
            safe.database.size = replicas;
        }
    }
    if safe.database.size == 1 {
        safe.database.update_strategy = UpdateStrategy::OnDelete;
        let outdated = database.pod(0).filter(|pod| database.is_outdated(pod));
        plan.problems.extend(outdated.map(|pod| Problem::UpdateWouldLoseData(pod.name.clone())));
    }
    Cow::Owned(safe)
}
