//! Tells the shared planner of backups about the group, and takes over its steps.

use jiff::SignedDuration;
use kube::{Resource, ResourceExt};
use quorate_backup_controller::cluster::{self, Situation};

use super::{Activity, Plan, Planner, Problem, Record};
use crate::{
    backups::StateMachines,
    crd::{Spec, Status},
    observe::{Observed, Rsm},
    roster::Roster,
    status,
};

/// How long a group must have been without a majority before a Restore may found it again from one member.
const OUTAGE_TIME: SignedDuration = SignedDuration::from_secs(15);

/// A Restore is committed only if `can_install`.
pub(super) fn plan(plan: &mut Plan, rsm: &Rsm, can_install: bool, observed: &Observed) {
    let (Ok(spec), Ok(stored)) = (&rsm.spec, &rsm.status) else { return };
    let mut situation = situation(rsm, spec, stored, observed);
    situation.recipe = situation.recipe.filter(|_| can_install);
    let outcome = cluster::plan::<StateMachines, _>(&situation, || None);
    plan.intent.backup = outcome.record;
    outcome.steps.into_iter().for_each(|step| plan.steps.add_independent(step));
    plan.events.extend(outcome.events);
    plan.problems.extend(outcome.problems.into_iter().map(Problem::Common));
    outcome.requeue_after.into_iter().for_each(|wait| plan.requeue_in(wait));
    // No watch reports that an outage has lasted long enough, or that a terminating claim has gone.
    if plan.intent.backup.active.is_some() {
        plan.requeue_in(crate::reconciler::BUSY_INTERVAL);
    }
}

pub(crate) fn situation<'a>(rsm: &'a Rsm, spec: &'a Spec, stored: &'a Status, observed: &'a Observed) -> Situation<'a> {
    let roster = Roster { spec, members: &observed.members, now: observed.now };
    let (actions, uid) = (spec.backup.as_ref().map(|_| spec.backup_actions()), rsm.metadata.uid.as_deref());
    Situation {
        owner: rsm.controller_owner_ref(&()).unwrap_or_default(),
        namespace: rsm.metadata.namespace.as_deref().unwrap_or_default(),
        settings: spec.backup_settings(),
        stored: &stored.backup,
        observed: &observed.backups,
        history: uid.map(|uid| stored.backup.record.history(uid)),
        is_paused: spec.is_halted(),
        is_settled: is_settled(rsm, stored, roster, observed),
        recipe: actions.iter().flatten().find_map(|actions| Some(actions.recipe(actions.volume?))),
        has_lost_quorum: has_lost_quorum(stored, roster, observed),
        mistakes: actions.and_then(Result::err).unwrap_or_default(),
        lacks_pitr: None,
        now: observed.now,
    }
}

/// Whether every member serves under a leader, and none is being added, removed, replaced or updated.
fn is_settled(rsm: &Rsm, stored: &Status, roster: Roster, observed: &Observed) -> bool {
    let (record, spec) = (Record::of(stored), roster.spec);
    let set = observed.stateful_set.as_ref().filter(|_| observed.stateful_set_has_caught_up());
    let generation = set.and_then(|it| it.labels().get(crate::keys::GENERATION)?.parse().ok());
    let revision = set.and_then(|it| it.status.as_ref()?.update_revision.as_ref());
    let strategy = spec.update_strategy.as_ref().filter(|_| spec.member_strategy().is_none());
    // With OnDelete or a partition, a pod may stay outdated for weeks.
    let partition = match strategy {
        Some(it) if it.type_.as_deref() == Some("OnDelete") => i32::MAX,
        other => other.and_then(|it| it.rolling_update.as_ref()?.partition).unwrap_or(0),
    };
    record.is_initialized()
        && generation == rsm.metadata.generation
        && record.membership.joined().eq(0..spec.replicas)
        && record.membership.operations().next().is_none()
        && record.replacement.is_none_or(|it| !it.is_under_way())
        && (0..spec.replicas).all(|ordinal| {
            let pod = roster.member(ordinal);
            pod.is_some_and(|pod| roster.is_sound(pod) && (Some(&pod.revision) == revision || ordinal < partition))
        })
        && (!spec.tracks_roles() || roster.leaders().count() == 1)
}

/// The status and the agents' fresh answers must both show an outage, and it must not be that of pods which start.
fn has_lost_quorum(stored: &Status, roster: Roster, observed: &Observed) -> bool {
    let is_old = |time| observed.now.duration_since(time) >= OUTAGE_TIME;
    let is_started = !roster.members.is_empty() && roster.members.iter().all(|pod| is_old(pod.created));
    (is_started || stored.backup.record.installing().is_some())
        && observed.roles_are_fresh
        && status::lacks_quorum_since(stored, observed, roster).is_some_and(is_old)
}

impl Planner<'_> {
    /// Whether updates and scaling must wait for a Backup or a Restore.
    pub(super) fn is_held(&self) -> bool {
        self.plan.intent.backup.holds_back_changes().is_some()
    }

    pub(super) fn report_holder(&mut self) {
        if let Some(holder) = self.plan.intent.backup.holds_back_changes()
            && let Some(change) =
                self.plan.progress.take_if(|it| matches!(it, Activity::Scaling { .. } | Activity::Updating { .. }))
        {
            self.plan.progress = Some(Activity::Held { change: Box::new(change), holder: holder.to_string() });
        }
    }
}
