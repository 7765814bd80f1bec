//! The status that describes an observation and its plan.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Service;
use quorate_common::{
    NewEvent,
    conditions::{self, Condition, Conditions},
};
use quorate_core::text::clip;

use crate::{
    cluster::{Cluster, Component, Names},
    crd::status::{ComponentStatus, State, Status},
    observe::{Observed, Pod, Pxc, SERVICE},
    plan::{Plan, Problem},
};

/// Each state, with the type of its condition and the reason that every condition gives while the state lasts.
const CONDITIONS: [(State, &str, &str); 5] = [
    (State::Initializing, "initializing", "Initializing"),
    (State::Ready, "Ready", "Ready"),
    (State::Stopping, "stopping", "Stopping"),
    (State::Paused, "paused", "Paused"),
    (State::Error, "error", "ErrorReconcile"),
];
const MESSAGE_BYTES: usize = 2048;
/// How long a pod may be unschedulable before that is reported. Provisioning a PVC often takes a few tries.
const UNSCHEDULABLE_FOR: SignedDuration = SignedDuration::from_mins(1);

/// Returns the next status. `cluster` is `None` if the spec is invalid or the resource is being deleted.
pub(crate) fn next(
    pxc: &Pxc,
    cluster: Option<&Cluster>,
    previous: &Status,
    observed: &Observed,
    plan: &Plan,
) -> Status {
    let names = Names::of(pxc);
    let paused = cluster.is_some_and(|it| it.paused) && !plan.problems.contains(&Problem::StopWouldLoseData);
    let describe = |component, previous| describe(component, &names, cluster, paused, previous, observed);
    let (database, proxy) =
        (describe(Component::Database, &previous.pxc), describe(Component::Proxy, &previous.haproxy));
    let host = cluster.map_or_else(|| previous.host.clone(), |cluster| host(cluster, observed));

    let is_failure = |problem: &&Problem| match problem {
        // Before the first bootstrap, a pod that is slow to start is no outage.
        Problem::MissingMembers(_) => plan.intent.members > 0,
        _ => problem.is_failure() || (problem.is_missing_protection() && !paused),
    };
    let failures: Vec<_> = plan.problems.iter().filter(is_failure).map(text).sorted().collect();
    let state = match database.status {
        _ if !failures.is_empty() => State::Error,
        _ if pxc.is_terminating() || [database.status, proxy.status].contains(&Some(State::Stopping)) => {
            State::Stopping
        }
        Some(State::Paused) => proxy.status.unwrap_or(State::Paused),
        Some(State::Ready) if !host.is_empty() && !plan.progress.is_changing => proxy.status.unwrap_or(State::Ready),
        _ => State::Initializing,
    };

    // Sorting keeps the message the same whether a refusal happened in this pass or was remembered.
    let mut message: Vec<_> = plan.problems.iter().map(text).sorted().collect();
    message.extend([&database.message, &proxy.message].into_iter().filter(|it| !it.is_empty()).cloned());
    message.extend(plan.progress.activities.iter().map(ToString::to_string));
    message.extend(cluster.into_iter().flat_map(|cluster| cluster.notes.iter().cloned()));
    Status {
        state: Some(state),
        host,
        size: database.size + proxy.size,
        ready: database.ready + proxy.ready,
        message,
        observed_generation: pxc.metadata.generation,
        conditions: conditions_for(state, &conditions::join(failures), pxc, previous, observed.now),
        pxc: database,
        haproxy: proxy,
        galera: plan.intent.clone(),
    }
}

fn conditions_for(state: State, failures: &str, pxc: &Pxc, previous: &Status, now: Timestamp) -> Vec<Condition> {
    // A stored status may hold a log of states, in which every entry is true. The times in such a log are of no use.
    let is_log = previous.conditions.iter().filter(|condition| condition.status == "True").count() > 1;
    let conditions = Conditions::after(if is_log { &[] } else { &previous.conditions }, pxc.metadata.generation, now);
    let reason = CONDITIONS.iter().find(|(of, ..)| *of == state).map_or("", |(.., reason)| reason);
    let condition = |(of, type_, _)| {
        let message = if matches!(of, State::Ready | State::Error) { failures } else { "" };
        conditions.state(type_, of == state, reason, message)
    };
    CONDITIONS.map(condition).into()
}

fn text(problem: &Problem) -> String {
    clip(&problem.to_string(), MESSAGE_BYTES)
}

/// Returns one Warning for each reason among the problems that `previous` does not mention.
pub(crate) fn warnings(previous: &Status, problems: &[Problem]) -> Vec<NewEvent> {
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
        true if workload.pods.is_empty() => State::Paused,
        true => State::Stopping,
        false if ready == size => State::Ready,
        false => State::Initializing,
    };
    let is_uniform = status == State::Ready && workload.set.as_ref().is_some_and(|set| set.update_revision.is_some());
    let version = workload.pods.iter().filter(|_| is_uniform).find_map(|pod| pod.report.as_ref()?.version.clone());
    let image = workload.set.as_ref().and_then(|set| set.images.get(Component::Database.name()).cloned());
    let (version, image) = version.zip(image).unwrap_or_else(|| (previous.version.clone(), previous.image.clone()));
    let stuck = workload.pods.iter().filter_map(|pod| Some(format!("{}: {}", pod.name, why_stuck(pod, observed.now)?)));
    ComponentStatus {
        size,
        ready,
        status: Some(status),
        message: clip(&conditions::join(stuck), MESSAGE_BYTES),
        label_selector_path: names.selector(component),
        version,
        image,
    }
}

fn why_stuck(pod: &Pod, now: Timestamp) -> Option<String> {
    let unschedulable = pod.unschedulable.as_ref().filter(|(since, _)| now.duration_since(*since) > UNSCHEDULABLE_FOR);
    unschedulable.map(|(_, why)| format!("Unschedulable: {why}")).or_else(|| pod.stuck.clone())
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
