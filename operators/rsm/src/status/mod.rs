//! Reports what was observed and planned as the RSM's status.

use itertools::Itertools;
use kube::ResourceExt;
use quorate_common::{
    NewEvent,
    conditions::{self, Conditions},
    reconcile::{CommonProblem, FAILED, REFUSED},
};

use crate::{
    crd::Status,
    keys,
    observe::{Observed, Rsm},
    plan::{Activity, Problem},
    roster::Roster,
    validate,
};

pub(crate) const READY: &str = "Ready";
const PROGRESSING: &str = "Progressing";
pub(crate) const DEGRADED: &str = "Degraded";

pub(crate) fn reports_failed_write(status: &Status) -> bool {
    status.conditions.iter().any(|it| it.type_ == DEGRADED && [REFUSED, FAILED].contains(&it.reason.as_str()))
}

/// Returns `previous` brought up to date. `previous` must already hold the current record.
pub(crate) fn next(
    rsm: &Rsm,
    previous: &Status,
    observed: &Observed,
    activity: Option<&Activity>,
    problems: &[Problem],
) -> Status {
    let mut status = Status { observed_generation: rsm.metadata.generation, ..previous.clone() };
    let spec = validate::with_sound_roles(rsm);
    let roster = spec.map(|spec| Roster { spec, members: &observed.members, now: observed.now });
    // What another operator wrote about its own StatefulSet is not ours to erase.
    if !matches!(problems, [Problem::Common(CommonProblem::MadeByAnotherOperator(..))]) {
        mirror(&mut status, observed);
        status.members_status = roster.map_or(status.members_status, |roster| roster.members_status());
    }

    let unready = match (problems.iter().find(|problem| stops_the_spec(problem)), activity, roster) {
        (Some(problem), ..) => Some((problem.reason(), problem.to_string())),
        (_, Some(activity), _) => Some((activity.reason(), activity.to_string())),
        (.., roster) => roster.and_then(|roster| shortfall(rsm, &status, observed, roster)),
    };
    let conditions = Conditions::after(&previous.conditions, rsm.metadata.generation, observed.now);
    let ready = match unready {
        Some((reason, message)) => conditions.state(READY, false, reason, &message),
        None => conditions.state(READY, true, READY, ""),
    };
    let progressing = match activity {
        Some(activity) => conditions.state(PROGRESSING, true, activity.reason(), &activity.to_string()),
        None => conditions.state(PROGRESSING, false, "Idle", ""),
    };
    let message = conditions::join(problems);
    let reason = problems.first().map_or("AsExpected", Problem::reason);
    let degraded = conditions.state(DEGRADED, !problems.is_empty(), reason, &message);

    let inherited = observed.stateful_set.iter().filter_map(|it| it.status.as_ref()?.conditions.as_ref()).flatten();
    let inherited = inherited.filter(|it| ![READY, PROGRESSING, DEGRADED].contains(&&*it.type_)).map(|it| {
        let (reason, message) = (it.reason.as_deref().unwrap_or_default(), it.message.as_deref().unwrap_or_default());
        conditions.state(&it.type_, it.status == "True", reason, message)
    });
    status.conditions = [ready, progressing, degraded].into_iter().chain(inherited).collect();
    status
}

/// Returns one Warning for the problems that `previous` does not mention.
pub(crate) fn warning(previous: &Status, problems: &[Problem]) -> Option<NewEvent> {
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
    matches!(problem, Common(_) | Immutable(_) | PasswordMissing { .. } | AgentsUnreachable { .. })
}

/// Returns why a group with no change in progress is not Ready.
fn shortfall(rsm: &Rsm, status: &Status, observed: &Observed, roster: Roster) -> Option<(&'static str, String)> {
    let replicas = roster.spec.replicas;
    let missing: Vec<_> = (0..replicas).filter(|ordinal| !roster.is_up_at(*ordinal)).collect();
    let counts = [Some(status.replicas), status.ready_replicas, status.available_replicas];
    if !missing.is_empty() {
        let pods = missing.iter().map(|ordinal| format!("{}-{ordinal}", rsm.name_any())).join(", ");
        let what = if roster.spec.tracks_roles() { "Ready with a role" } else { "Ready" };
        Some(("MembersMissing", format!("not {what}: {pods}")))
    } else if roster.spec.tracks_roles() && replicas > 0 && roster.leaders().count() != 1 {
        Some(("NoLeader", "no pod is the leader".to_owned()))
    } else if status.current_generation != rsm.metadata.generation
        || !observed.stateful_set_has_caught_up()
        || counts != [Some(replicas); 3]
    {
        Some(("StatefulSetBehind", "waiting for the StatefulSet to catch up".to_owned()))
    } else if status.updated_replicas != Some(replicas) {
        Some(("Outdated", "some pods are of an older revision".to_owned()))
    } else {
        None
    }
}
