//! The status that describes an observation and its plan.

mod changes;
mod members;

use std::time::Duration;

use itertools::Itertools;
use k8s_openapi::api::core::v1::Service;
use quorate_backup_controller::cluster::{self as backups, Reported};
use quorate_common::{
    NewEvent,
    conditions::{self, Condition, Conditions},
    health::{self, Cause, Health, MemberState, Members},
};
use quorate_core::text::clip;

use self::members::Roster;
use crate::{
    accounts,
    cluster::{Cluster, Component, Names},
    crd::status::{ComponentStatus, State, Status},
    observe::{Observed, Pod, Pxc, SERVICE},
    plan::{self, Plan, Problem},
};

/// Each state, with the type of its condition and the reason that these conditions give while the state lasts.
const CONDITIONS: [(State, &str, &str); 5] = [
    (State::Initializing, "initializing", "Initializing"),
    (State::Ready, health::READY, "Ready"),
    (State::Stopping, "stopping", "Stopping"),
    (State::Paused, "paused", "Paused"),
    (State::Error, "error", "ErrorReconcile"),
];
const MESSAGE_BYTES: usize = 2048;

/// Returns the next status and its Warnings. `cluster` is `None` if the spec is invalid or the resource is being deleted.
pub(crate) fn next(
    pxc: &Pxc,
    cluster: Option<&Cluster>,
    previous: &Status,
    observed: &Observed,
    plan: &Plan,
) -> (Status, Vec<NewEvent>) {
    let names = Names::of(pxc);
    let roster = Roster { names: &names, observed, previous: &previous.members };
    let members = roster.members();
    let paused = cluster.is_some_and(|it| it.paused) && !plan.problems.contains(&Problem::StopWouldLoseData);
    let describe = |component, previous| ComponentStatus {
        message: diagnoses_of(&names.stateful_set(component), &members),
        ..describe(component, &names, cluster, paused, previous, observed)
    };
    let (database, proxy) =
        (describe(Component::Database, &previous.pxc), describe(Component::Proxy, &previous.haproxy));
    let host = cluster.map_or_else(|| previous.host.clone(), |cluster| host(cluster, observed));

    let is_failure = |problem: &Problem| match problem {
        // Before the first bootstrap, a pod that is slow to start is no outage.
        Problem::MissingMembers(_) => plan.intent.galera.members > 0,
        _ => problem.is_failure() || (problem.is_missing_protection() && !paused),
    };
    let unavailable = match paused && observed.database.ready().next().is_none() {
        true => Some(Cause::new("Paused", "the cluster is paused")),
        false => roster.unavailable(cluster.is_some_and(|it| it.proxy.is_some())),
    };
    let mut failures: Vec<_> = plan.problems.iter().filter(|it| is_failure(it)).map(text).sorted().collect();
    failures.extend(unavailable.iter().filter(|_| roster.writes_hang()).map(|it| it.message.clone()));
    let state = match database.status {
        _ if !failures.is_empty() => State::Error,
        _ if pxc.is_terminating() || [database.status, proxy.status].contains(&Some(State::Stopping)) => {
            State::Stopping
        }
        Some(State::Paused) => proxy.status.unwrap_or(State::Paused),
        Some(State::Ready) if !host.is_empty() && !plan.progress.is_changing => proxy.status.unwrap_or(State::Ready),
        _ => State::Initializing,
    };
    let failures = conditions::join(failures);

    // Sorting keeps the messages the same whether a refusal happened in this pass or was remembered.
    let problems = plan.problems.iter().sorted_by_cached_key(|it| (!is_failure(it), text(it)));
    let problems: Vec<_> = problems.map(|it| Cause::new(it.reason(), text(it))).collect();
    let progress = progress(state, cluster.filter(|_| !paused), observed, plan, &members);
    let mut health = Health {
        unready: unready(state, &failures, &progress, plan, &members),
        progress: progress.first().map(|first| Cause::new(first.reason, messages(&progress))),
        unavailable,
        problems,
        diagnoses: members.causes(),
    };
    let accounts = quorate_accounts::report(accounts::situation(pxc, observed), &previous.users, &observed.accounts);
    accounts.add_to(&mut health);

    let causes = health.problems.iter().chain(&health.diagnoses).chain(&progress);
    let mut message: Vec<_> = causes.map(|cause| cause.message.clone()).collect();
    if message.is_empty() && state != State::Paused {
        message.extend(health.unready.as_ref().or(health.unavailable.as_ref()).map(|it| it.message.clone()));
    }
    message.extend(cluster.into_iter().flat_map(|cluster| plan::notes(cluster, observed)));
    let password_note = plan::password_note(&names, observed);
    message.extend(password_note.clone());
    let password_warning = password_note.filter(|note| !previous.message.contains(note));
    let password_warning = password_warning.map(|note| NewEvent::warning(health::LINE_BREAK_IN_PASSWORD, note));

    let conditions = Conditions::after(dated_conditions(previous), pxc.metadata.generation, observed.now);
    let backups = match pxc.spec.is_ok() && !pxc.is_terminating() {
        true => {
            let situation = plan::backup_situation(pxc, cluster, previous, &plan.intent, observed);
            backups::report(&situation, plan.intent.backup.clone(), &previous.conditions, &conditions)
        }
        false => Reported::unchanged(&previous.backup, &previous.conditions),
    };
    let unhealthy = backups.condition.iter().filter(|condition| condition.is_false());
    message.extend(
        unhealthy.map(|it| clip(&format!("backups are not healthy ({}): {}", it.reason, it.message), MESSAGE_BYTES)),
    );
    let (redundant, sharing) = members.redundancy(&conditions, |loss| roster.stops_after(loss));
    let warnings = warnings(previous, &plan.problems).into_iter().chain(members.warnings());
    let warnings =
        warnings.chain(sharing).chain(password_warning).chain(backups.events).chain(accounts.events).collect();
    let status = Status {
        state: Some(state),
        host,
        size: database.size + proxy.size,
        ready: database.ready + proxy.ready,
        message,
        observed_generation: pxc.metadata.generation,
        conditions: conditions_for(state, &failures, &health, &conditions)
            .chain(redundant)
            .chain(backups.condition)
            .collect(),
        pxc: database,
        haproxy: proxy,
        galera: plan.intent.galera.clone(),
        writer: roster.writer().map(|pod| pod.name.clone()),
        switchover: plan.intent.switchover.clone(),
        options: plan.intent.options.clone(),
        serving: Some(members.serving()),
        members: members.statuses,
        replacement: plan.intent.replacement.clone(),
        users: accounts.users,
        backup: backups.status,
    };
    (status, warnings)
}

/// Returns when a member's diagnosis may change although no watch fires.
pub(crate) fn recheck_after(pxc: &Pxc, observed: &Observed) -> Option<Duration> {
    Roster { names: &Names::of(pxc), observed, previous: &pxc.status.as_ref().ok()?.members }.members().recheck_after
}

/// Returns the changes that are under way. `running` is the cluster, unless it is paused, invalid or being deleted.
fn progress(
    state: State,
    running: Option<&Cluster>,
    observed: &Observed,
    plan: &Plan,
    members: &Members,
) -> Vec<Cause> {
    let mut causes = Vec::from_iter(plan.progress.replacement.clone());
    causes.extend(plan.progress.activities.iter().map(|activity| Cause::new(activity.reason(), activity)));
    causes.extend(running.into_iter().flat_map(|cluster| changes::of_pods(cluster, observed, &plan.intent)));
    let mut pods = observed.database.pods.iter().chain(&observed.proxy.pods);
    let is_starting = pods.any(|pod| !pod.info.is_ready()) && members.statuses.iter().all(|it| it.problem.is_none());
    let other = match state {
        State::Stopping => Some(Cause::new("Stopping", "the pods are being stopped")),
        State::Error | State::Paused => None,
        _ if plan.progress.is_behind => Some(Cause::new("Applying", "the spec is being applied")),
        _ => is_starting.then(|| Cause::new("Starting", awaited(members))),
    };
    if causes.is_empty() {
        causes.extend(other);
    }
    causes
}

/// Returns why the state is not `ready`, or why the spec is not in effect although it is.
fn unready(state: State, failures: &str, progress: &[Cause], plan: &Plan, members: &Members) -> Option<Cause> {
    let message = match state {
        State::Ready => {
            let unmet = plan.problems.iter().filter(|it| it.is_unmet_spec()).min_by_key(|it| text(it));
            return unmet.map(|problem| Cause::new(problem.reason(), text(problem)));
        }
        State::Error => failures.to_owned(),
        State::Paused => "the cluster is paused".to_owned(),
        _ if progress.is_empty() => awaited(members),
        _ => messages(progress),
    };
    Some(Cause::new(reason_of(state), message))
}

fn awaited(members: &Members) -> String {
    let idle = members.statuses.iter().filter(|it| it.state != MemberState::Serving).map(|it| &it.name).join(", ");
    match idle.is_empty() {
        true => "waiting for the pods to be ready, and for any load balancer's address".to_owned(),
        false => format!("waiting for {idle} to serve"),
    }
}

fn messages(causes: &[Cause]) -> String {
    conditions::join(causes.iter().map(|cause| &cause.message))
}

fn diagnoses_of(set: &str, members: &Members) -> String {
    let own = members.statuses.iter().filter(|it| it.name.starts_with(set));
    let diagnoses = own.filter_map(|it| Some(format!("{}: {}", it.name, it.problem.as_ref()?.message)));
    clip(&conditions::join(diagnoses), MESSAGE_BYTES)
}

/// A stored status may hold a log of states, in which every entry is true. The times in such a log are of no use.
fn dated_conditions(previous: &Status) -> &[Condition] {
    let is_state = |type_: &str| CONDITIONS.iter().any(|(_, state, _)| state.eq_ignore_ascii_case(type_));
    let true_states = previous.conditions.iter().filter(|it| it.status == "True" && is_state(&it.type_));
    if true_states.count() > 1 { &[] } else { &previous.conditions }
}

fn reason_of(state: State) -> &'static str {
    CONDITIONS.iter().find(|(of, ..)| *of == state).map_or("", |(.., reason)| reason)
}

fn conditions_for(
    state: State,
    failures: &str,
    health: &Health,
    conditions: &Conditions,
) -> impl Iterator<Item = Condition> + use<> {
    let [available, ready, progressing, degraded] = health.conditions(conditions);
    let of_states = CONDITIONS.map(|(of, type_, _)| match of {
        State::Ready => ready.clone(),
        _ => conditions.state(type_, of == state, reason_of(state), if of == State::Error { failures } else { "" }),
    });
    of_states.into_iter().chain([available, progressing, degraded])
}

fn text(problem: &Problem) -> String {
    clip(&problem.to_string(), MESSAGE_BYTES)
}

/// Returns one Warning for each reason among the problems that `previous` does not mention.
fn warnings(previous: &Status, problems: &[Problem]) -> Vec<NewEvent> {
    let mut new: Vec<_> = problems.iter().filter(|problem| !previous.message.contains(&text(problem))).collect();
    new.sort_by_key(|problem| problem.reason());
    let groups = new.chunk_by(|a, b| a.reason() == b.reason());
    groups.filter_map(|group| Some(NewEvent::warning(group.first()?.reason(), conditions::join(group)))).collect()
}

fn describe(
    component: Component,
    names: &Names,
    cluster: Option<&Cluster>,
    paused: bool,
    previous: &ComponentStatus,
    observed: &Observed,
) -> ComponentStatus {
    let (size, paused) = match cluster.map(|cluster| cluster.size(component)) {
        Some(Some(_)) if paused => (0, true),
        Some(Some(size)) => (i32::try_from(size).unwrap_or(i32::MAX), false),
        None if previous.status.is_some() => (previous.size, previous.size == 0),
        _ => return ComponentStatus::default(),
    };
    let workload = observed.workload(component);
    let counts = |pod: &&Pod| pod.is_ready() && (component == Component::Proxy || !workload.is_outdated(pod));
    let ready = i32::try_from(workload.pods.iter().filter(counts).count()).unwrap_or(i32::MAX).min(size);
    let status = match paused {
        true if workload.pods.iter().all(|pod| pod.is_away) => State::Paused,
        true => State::Stopping,
        false if ready == size => State::Ready,
        false => State::Initializing,
    };
    let is_uniform = status == State::Ready && workload.set.as_ref().is_some_and(|set| set.update_revision.is_some());
    let version = workload.pods.iter().filter(|_| is_uniform).find_map(|pod| pod.report.as_ref()?.version.clone());
    let image = workload.set.as_ref().and_then(|set| set.images.get(Component::Database.name()).cloned());
    let (version, image) = version.zip(image).unwrap_or_else(|| (previous.version.clone(), previous.image.clone()));
    ComponentStatus {
        size,
        ready,
        status: Some(status),
        message: String::new(),
        label_selector_path: names.selector(component),
        version,
        image,
    }
}

fn host(cluster: &Cluster, observed: &Observed) -> String {
    let front = if cluster.size(Component::Proxy).is_some() { Component::Proxy } else { Component::Database };
    let name = cluster.names.stateful_set(front);
    let service = observed.children.get(SERVICE, &name).and_then(|live| live.decode::<Service>().ok());
    let is_balanced = |service: &Service| service.spec.iter().any(|spec| spec.type_.as_deref() == Some("LoadBalancer"));
    let Some(service) = service.filter(is_balanced) else { return format!("{name}.{}", cluster.namespace) };
    let ingress = service.status.and_then(|status| status.load_balancer?.ingress?.into_iter().next());
    ingress.and_then(|it| it.hostname.filter(|name| !name.is_empty()).or(it.ip)).unwrap_or_default()
}

#[cfg(test)]
mod tests;
