//! Reports what was observed and planned as the RSM's status.

mod availability;
mod members;

use quorate_backup_controller::cluster::{self as backups, Reported};
use std::time::Duration;

use itertools::Itertools;
use kube::ResourceExt;
use quorate_common::{
    NewEvent,
    conditions::{self, Conditions},
    health::{AVAILABLE, Cause, DEGRADED, Health, LINE_BREAK_IN_PASSWORD, Members, PROGRESSING, READY, REDUNDANT},
    reconcile::{CommonProblem, FAILED, REFUSED},
};

use self::availability::{LEADER_NOT_READY, NO_LEADER, NO_QUORUM, STOPPED};
pub(crate) use self::availability::{lacks_quorum_since, may_have_quorum};
use crate::{
    backups::StateMachines,
    crd::Status,
    keys, notes,
    observe::{Observed, Rsm},
    plan::{self, Activity, Problem, Record},
    roster::Roster,
    validate,
};

pub(crate) fn reports_failed_write(status: &Status) -> bool {
    status.conditions.iter().any(|it| it.type_ == DEGRADED && [REFUSED, FAILED].contains(&it.reason.as_str()))
}

/// Returns `previous` brought up to date, and the Warnings for what is new. `previous` must hold the current record.
pub(crate) fn next(
    rsm: &Rsm,
    previous: &Status,
    observed: &Observed,
    activity: Option<&Activity>,
    problems: &[Problem],
) -> (Status, Vec<NewEvent>) {
    let notes = notes::of(rsm).into_iter().chain(observed.password_note.clone()).collect();
    let mut status = Status { observed_generation: rsm.metadata.generation, notes, ..previous.clone() };
    let roster = roster(rsm, observed);
    let members = roster.map(|roster| members::diagnose(&rsm.name_any(), previous, observed, roster));
    // What another operator wrote about its own StatefulSet is not ours to erase.
    if !matches!(problems, [Problem::Common(CommonProblem::MadeByAnotherOperator(..))]) {
        mirror(&mut status, observed);
        if let Some((roster, members)) = roster.zip(members.as_ref()) {
            status.members_status = roster.members_status();
            (status.members, status.serving) = (members.statuses.clone(), Some(members.serving()));
        }
    }

    let outage = match roster {
        Some(roster) => availability::outage(previous, observed, roster),
        None => Some(Cause::new("InvalidSpec", "roles are not followed while the spec is invalid")),
    };
    let lasting = outage.clone().filter(|it| {
        is_lasting(it, previous, observed) && problems.iter().all(|problem| problem.reason() != it.reason)
    });
    let diagnoses = members.as_ref().map(Members::causes).unwrap_or_default();
    let unready = match (problems.iter().find(|problem| stops_the_spec(problem)), activity, roster) {
        (Some(problem), ..) => Some(Cause::new(problem.reason(), problem)),
        (_, Some(activity), _) => Some(Cause::new(activity.reason(), activity)),
        (.., roster) => roster.and_then(|roster| shortfall(rsm, &status, observed, roster)),
    };
    // A change that waits for a member says which node that is on, and what a person can do.
    let progress = activity.map(|activity| {
        let causes = diagnoses.iter().map(|it| it.message.clone());
        Cause::new(activity.reason(), conditions::join([activity.to_string()].into_iter().chain(causes)))
    });
    let health = Health {
        // A group that is stopped on purpose is Ready.
        unavailable: outage.clone().filter(|it| it.reason != STOPPED),
        unready,
        progress,
        problems: problems.iter().map(|it| Cause::new(it.reason(), it)).chain(lasting.clone()).collect(),
        diagnoses,
    };
    let conditions = Conditions::after(&previous.conditions, rsm.metadata.generation, observed.now);
    let [mut available, ready, progressing, degraded] = health.conditions(&conditions);
    if let Some(stop) = outage.filter(|it| it.reason == STOPPED) {
        available = conditions.state(AVAILABLE, false, stop.reason, &stop.message);
    }
    let (redundant, shared_node) = match roster.zip(members.as_ref()) {
        Some((roster, _)) if roster.spec.replicas == 0 => (None, None),
        // The sizes that a group passes through are not worth a Warning.
        Some((roster, members)) if !activity.is_some_and(Activity::changes_size) => {
            members.redundancy(&conditions, |loss| members::would_stop(loss, roster))
        }
        _ => (previous.conditions.iter().find(|it| it.type_ == REDUNDANT).cloned(), None),
    };

    let inherited = observed.stateful_set.iter().filter_map(|it| it.status.as_ref()?.conditions.as_ref()).flatten();
    let inherited = inherited.filter(|it| ![READY, AVAILABLE, PROGRESSING, DEGRADED, REDUNDANT].contains(&&*it.type_));
    let inherited = inherited.map(|it| {
        let (reason, message) = (it.reason.as_deref().unwrap_or_default(), it.message.as_deref().unwrap_or_default());
        conditions.state(&it.type_, it.status == "True", reason, message)
    });
    let backups = match rsm.spec.as_ref().ok().filter(|_| !rsm.is_terminating()) {
        Some(spec) => {
            let situation = plan::backup_situation(rsm, spec, previous, observed);
            backups::report(&situation, previous.backup.record.clone(), &previous.conditions, &conditions)
        }
        None => Reported::unchanged(&previous.backup, &previous.conditions),
    };
    status.backup = backups.status;
    let own = [ready, progressing, degraded, available].into_iter().chain(redundant).chain(backups.condition);
    status.conditions = own.chain(inherited).collect();

    let password = observed.password_note.as_ref().filter(|note| !previous.notes.contains(note));
    let password = password.map(|note| NewEvent::warning(LINE_BREAK_IN_PASSWORD, note));
    let outage = lasting.filter(|it| !conditions::mentions(&previous.conditions, DEGRADED, &it.message));
    let warnings =
        warning(previous, problems).into_iter().chain(outage.map(|it| NewEvent::warning(it.reason, it.message)));
    (
        status,
        warnings
            .chain(members.iter().flat_map(Members::warnings))
            .chain(shared_node)
            .chain(password)
            .chain(backups.events)
            .collect(),
    )
}

/// Returns when a diagnosis may change although no watch fires.
pub(crate) fn recheck_after(rsm: &Rsm, observed: &Observed) -> Option<Duration> {
    let members = members::diagnose(&rsm.name_any(), rsm.status.as_ref().ok()?, observed, roster(rsm, observed)?);
    // A surplus pod is not among the members until it is stuck.
    let is_terminating = observed.members.iter().any(|pod| pod.is_terminating());
    members.recheck_after.or(is_terminating.then(|| members::GRACE.unsigned_abs()))
}

fn roster<'a>(rsm: &'a Rsm, observed: &'a Observed) -> Option<Roster<'a>> {
    validate::with_sound_roles(rsm).map(|spec| Roster { spec, members: &observed.members, now: observed.now })
}

/// Whether the outage of a founded group has gone on for longer than an election or a start of the pods explains.
fn is_lasting(outage: &Cause, previous: &Status, observed: &Observed) -> bool {
    let is_old = |time| observed.now.duration_since(time) >= members::GRACE;
    let known = previous.conditions.iter().find(|it| it.type_ == AVAILABLE);
    [NO_LEADER, NO_QUORUM, LEADER_NOT_READY].contains(&outage.reason)
        && Record::of(previous).is_initialized()
        && !conditions::holds(&previous.conditions, AVAILABLE)
        && known.and_then(|it| it.last_transition_time.as_ref()).is_some_and(|time| is_old(time.0))
        && observed.members.iter().any(|pod| is_old(pod.created))
}

/// Returns one Warning for the problems that `previous` does not mention.
fn warning(previous: &Status, problems: &[Problem]) -> Option<NewEvent> {
    // A Job's failure has had its own Event.
    let is_news = |problem: &&Problem| {
        !matches!(problem, Problem::JobFailed { .. }) && !conditions::mentions(&previous.conditions, DEGRADED, problem)
    };
    let news: Vec<_> = problems.iter().filter(is_news).collect();
    Some(NewEvent::warning(news.first()?.reason(), conditions::join(&news)))
}

fn mirror(status: &mut Status, observed: &Observed) {
    let stateful_set = observed.stateful_set.as_ref();
    let theirs = stateful_set.and_then(|stateful_set| stateful_set.status.clone()).unwrap_or_default();
    status.current_generation = stateful_set.and_then(|it| it.labels().get(keys::GENERATION)?.parse().ok());
    status.replicas = theirs.replicas;
    // Zeros are spelled out, so that `kubectl get` shows them.
    status.ready_replicas = theirs.ready_replicas.or(Some(0));
    status.available_replicas = theirs.available_replicas.or(Some(0));
    status.current_replicas = theirs.current_replicas.or(Some(0));
    status.updated_replicas = theirs.updated_replicas.or(Some(0));
    status.current_revision = theirs.current_revision;
    status.update_revision = theirs.update_revision;
    status.collision_count = theirs.collision_count;
}

/// Whether part of the spec is not in effect, so that the RSM is not Ready however well its pods do.
fn stops_the_spec(problem: &Problem) -> bool {
    use Problem::*;
    match problem {
        Common(problem) => !backups::concerns_backups::<StateMachines>(problem),
        other => matches!(other, Immutable(_) | PasswordMissing { .. } | AgentsUnreachable { .. }),
    }
}

/// Returns why a group with no change in progress is not Ready.
fn shortfall(rsm: &Rsm, status: &Status, observed: &Observed, roster: Roster) -> Option<Cause> {
    let replicas = roster.spec.replicas;
    let missing: Vec<_> = (0..replicas).filter(|ordinal| !roster.is_up_at(*ordinal)).collect();
    let counts = [Some(status.replicas), status.ready_replicas, status.available_replicas];
    if !missing.is_empty() {
        let pods = missing.iter().map(|ordinal| format!("{}-{ordinal}", rsm.name_any())).join(", ");
        let what = if roster.spec.tracks_roles() { "Ready with a role" } else { "Ready" };
        Some(Cause::new("MembersMissing", format!("not {what}: {pods}")))
    } else if roster.spec.tracks_roles() && replicas > 0 && roster.leaders().count() != 1 {
        Some(Cause::new(NO_LEADER, "no pod is the leader"))
    } else if status.current_generation != rsm.metadata.generation
        || !observed.stateful_set_has_caught_up()
        || counts != [Some(replicas); 3]
    {
        Some(Cause::new("StatefulSetBehind", "waiting for the StatefulSet to catch up"))
    } else if status.updated_replicas != Some(replicas) {
        Some(Cause::new("Outdated", "some pods are of an older revision"))
    } else {
        None
    }
}
