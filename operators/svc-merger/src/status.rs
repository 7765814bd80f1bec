//! The two writes of a merge's status, before and after it acts, and the Events that mark its transitions.

use jiff::Timestamp;
use quorate_common::{
    NewEvent,
    conditions::{self, Conditions},
    health::{Cause, Health},
};

use crate::{
    crd::{Reason, SourcePolicy, SourceStatus, Spec, State, Status},
    observe::Merge,
    plan::{Plan, Problem},
};

const MERGED: &str = "Merged";

/// Returns the part of a source's entry that steps depend on.
fn intent(source: &SourceStatus) -> impl PartialEq {
    (&source.snapshot, &source.deleting_version, source.recreated, source.state == State::Restoring)
}

/// Returns `previous` plus the snapshots and states that must be stored before the steps run. No entry is removed yet.
pub(crate) fn before_acting(previous: &Status, plan: &Plan) -> Status {
    let mut status = previous.clone();
    for source in plan.intent.iter().filter(|source| source.snapshot.is_some()) {
        if previous.source(&source.name).is_none_or(|old| intent(old) != intent(source)) {
            status.sources.retain(|old| old.name != source.name);
            status.sources.push(source.clone());
        }
    }
    status.sources.sort_by(|a, b| a.name.cmp(&b.name));
    status
}

/// Whether `plan` changes a source's state or intent, which must not be decided from the caches.
pub(crate) fn moves_a_source(previous: &Status, plan: &Plan) -> bool {
    let same = |(old, new): (&SourceStatus, &SourceStatus)| {
        old.name == new.name && old.state == new.state && intent(old) == intent(new)
    };
    previous.sources.len() != plan.intent.len() || !previous.sources.iter().zip(&plan.intent).all(same)
}

/// The status once `plan` has been carried out, and the Warnings for its new problems.
pub(crate) fn after_acting(
    merge: &Merge,
    spec: &Spec,
    previous: &Status,
    plan: &Plan,
    now: Timestamp,
) -> (Status, Vec<NewEvent>) {
    let mut problems = plan.problems.clone();
    let mut sources = plan.intent.clone();
    for source in &mut sources {
        if problems.iter().any(|it| matches!(it, Problem::RestoreFailed { name, .. } if *name == source.name)) {
            source.reason = Some(Reason::RestoreFailed);
        }
    }
    let is_merged = |name| spec.services.contains(name) && !merge.is_terminating();
    problems.extend(sources.iter().filter_map(|source| {
        let waiting = |why: &str| Problem::SourceWaiting(source.name.clone(), why.to_owned());
        match (source.state, source.reason) {
            (State::Rejected, Some(reason)) => Some(Problem::SourceRejected(source.name.clone(), reason)),
            (State::Waiting, Some(reason)) => Some(waiting(&reason.to_string())),
            (State::Waiting, None) if spec.sources == SourcePolicy::Delete && is_merged(&source.name) => {
                Some(waiting("is served, and is deleted next"))
            }
            (State::Waiting, None) => Some(waiting("is to stay, once its deletion has been cancelled")),
            (State::Restoring, None) => Some(waiting("is being restored, once any Service of its name has terminated")),
            _ => None,
        }
    }));
    problems.sort_by_key(Problem::rank_and_reason);

    let health = health(plan, &problems);
    let conditions = Conditions::after(&previous.conditions, merge.metadata.generation, now);
    let reason = problems.first().map_or(MERGED, |problem| problem.rank_and_reason().1);
    let merged = conditions.state(MERGED, problems.is_empty(), reason, &conditions::join(&problems));

    let is_news = |problem: &&Problem| {
        !matches!(problem, Problem::SourceWaiting(..)) && !conditions::mentions(&previous.conditions, MERGED, problem)
    };
    let warnings = problems.iter().filter(is_news).map(|it| NewEvent::warning(it.rank_and_reason().1, it.to_string()));
    let status = Status {
        observed_generation: merge.metadata.generation,
        service_name: Some(spec.service_name.clone()),
        ready_endpoints: Some(plan.progress.ready_endpoints),
        sources,
        conditions: health.conditions(&conditions).into_iter().chain([merged]).collect(),
    };
    (status, warnings.collect())
}

fn health(plan: &Plan, problems: &[Problem]) -> Health {
    let cause = |problem: &Problem| Cause::new(problem.rank_and_reason().1, problem);
    let (waits, problems): (Vec<_>, Vec<_>) = problems.iter().partition(|it| matches!(it, Problem::SourceWaiting(..)));
    let unavailable = match problems.first() {
        Some(problem @ Problem::NameTaken(_)) => Some(cause(problem)),
        _ if plan.progress.ready_endpoints > 0 => None,
        _ if plan.intent.iter().any(|source| source.state != State::Rejected) => {
            Some(Cause::new("NoReadyEndpoints", "no pod of any source is a ready endpoint"))
        }
        Some(Problem::SourceRejected(name, why)) => {
            Some(Cause::new("NoSources", format!("no Service in spec.services can be merged: {name} {why}")))
        }
        _ => Some(Cause::new("NoSources", "list a Service that can be merged in spec.services")),
    };
    // A source with no ready pod, such as the idle half of a blue-green pair, is merged as far as it can be.
    let is_idle =
        |name: &String| plan.intent.iter().any(|it| it.name == *name && it.reason == Some(Reason::NoReadyPods));
    let progress = waits.into_iter().find(|it| !matches!(it, Problem::SourceWaiting(name, _) if is_idle(name)));
    // If every source is rejected, the cause of the outage already names the first of them.
    let unready = problems.first().filter(|it| unavailable.is_none() || !matches!(it, Problem::SourceRejected(..)));
    let (unready, progress) = (unready.copied().map(cause), progress.map(cause));
    Health {
        unavailable,
        unready,
        progress,
        problems: problems.into_iter().map(cause).collect(),
        diagnoses: Vec::new(),
    }
}

/// Says why a source is not aliased or deleted.
pub(crate) fn protected(name: &str, reason: Reason) -> String {
    format!("{name} is merged but left as it is: it {reason}")
}

/// The Warnings for sources that have just been protected, or made again by somebody else.
pub(crate) fn transitions(old: &Status, new: &Status) -> Vec<NewEvent> {
    let protection =
        |source: &SourceStatus| -> Option<Reason> { source.reason.filter(|_| source.state == State::Kept) };
    let mut events = Vec::new();
    for source in &new.sources {
        let (name, before) = (&source.name, old.source(&source.name));
        if let Some(reason) = protection(source).filter(|reason| before.and_then(protection) != Some(*reason)) {
            events.push(NewEvent::warning("SourceProtected", protected(name, reason)));
        }
        if source.state == State::Recreated && !before.is_some_and(|before| before.recreated) {
            let message =
                format!("somebody made {name} again, so it is left in place; under Helm or GitOps set sources: Keep");
            events.push(NewEvent::warning("SourceRecreated", message));
        }
    }
    events
}
