//! Tells the shared planner of backups about the cluster, and takes over its steps.

use kube::Resource;
use quorate_backup_controller::cluster::{self, Outcome, Situation};
use quorate_common::conditions;

use super::{Action, Plan, Problem};
use crate::{
    backups::NdbClusters,
    crd::{Ndb, Status},
    engine::NodeType,
    observe::Observed,
    snapshot::Snapshot,
    status::UP_TO_DATE,
};

/// Returns `None` if the spec or the status cannot be read.
pub(super) fn decide(ndb: &Ndb, observed: &Observed) -> Option<Outcome<Action>> {
    Some(cluster::plan::<NdbClusters, _>(&situation(ndb, ndb.status.as_ref().ok()?, observed)?, || None))
}

pub(super) fn add(plan: &mut Plan, outcome: Outcome<Action>) {
    outcome.steps.into_iter().for_each(|step| plan.steps.add_independent(step));
    plan.events.extend(outcome.events);
    plan.problems.extend(outcome.problems.into_iter().map(Problem::Common));
    outcome.requeue_after.into_iter().for_each(|wait| plan.requeue_in(wait));
}

pub(crate) fn situation<'a>(ndb: &'a Ndb, stored: &'a Status, observed: &'a Observed) -> Option<Situation<'a>> {
    Some(Situation {
        owner: ndb.controller_owner_ref(&()).unwrap_or_default(),
        namespace: ndb.metadata.namespace.as_deref().unwrap_or_default(),
        settings: ndb.spec.as_ref().ok()?.backup.as_deref(),
        stored: &stored.backup,
        observed: &observed.backups,
        history: ndb.metadata.uid.as_deref().map(|uid| stored.backup.record.history(uid)),
        is_paused: false,
        is_settled: observed.snapshot().is_some_and(|snapshot| is_settled(snapshot, stored, observed)),
        recipe: observed.snapshot().map(|snapshot| snapshot.spec.image.clone()),
        has_lost_quorum: false,
        mistakes: Vec::new(),
        lacks_pitr: None,
        now: observed.now,
    })
}

/// Whether the snapshot is in effect, and every pod serves. An edit that is refused leaves the cluster settled.
fn is_settled(snapshot: &Snapshot, stored: &Status, observed: &Observed) -> bool {
    let is_whole = |node_type| {
        let workload = observed.workload(node_type);
        let serving = workload.ready().filter(|pod| observed.serves(pod));
        serving.count() == usize::from(snapshot.replicas(node_type))
    };
    let has_outdated =
        NodeType::ALL.iter().map(|it| observed.workload(*it)).any(|it| it.pods.iter().any(|pod| it.is_outdated(pod)));
    // With one copy, outdated data pods stay until the user restarts them.
    let is_restarting = has_outdated && !conditions::holds(&stored.conditions, UP_TO_DATE);
    stored.processed_generation == Some(snapshot.generation)
        && snapshot.addition.is_none()
        && !is_restarting
        && !stored.replacement.as_ref().is_some_and(|it| it.is_under_way())
        && NodeType::ALL.into_iter().all(is_whole)
}
