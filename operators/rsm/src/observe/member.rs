//! What the operator reads of a pod.

use std::net::SocketAddr;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self, PodSpec, PodStatus};
use kube::ResourceExt;
use quorate_common::{Partial, child::controller, workload::PodInfo};

use crate::{
    crd::Ordinal,
    resources::{
        defaults,
        probe::{self, Prober},
    },
    roles::{Answer, RoleMarks},
};

pub(super) type Pod = Partial<v1::Pod, PodStatus, PodSpec>;

/// A pod of a StatefulSet.
#[derive(Clone, Debug, PartialEq, derive_more::Deref)]
pub(crate) struct Member {
    #[deref]
    pub info: PodInfo<Ordinal>,
    pub resource_version: String,
    pub created: Timestamp,
    pub start: Start,
    /// Whether its phase is Running.
    pub running: bool,
    /// The last restart of each of the user's containers that has had one.
    pub restarts: Vec<Restart>,
    /// What reports its role, if anything does.
    pub prober: Option<Prober>,
    /// Whether the last poll suggests that it is dead, though Kubernetes and its labels do not say so yet.
    pub doubted: bool,
    /// What its agent said in the last poll.
    pub answer: Answer,
    /// Whether it has the `preStop` hook that waits for a handover.
    pub is_held: bool,
    /// Where our agent in it can be polled.
    pub agent: Option<SocketAddr>,
    pub marks: RoleMarks,
}

/// The time between two runs of a container, by the clock of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Restart {
    pub stopped: Timestamp,
    /// None until the kubelet says that it runs again.
    pub started: Option<Timestamp>,
}

/// Whether a pod's engine may have read its environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    /// It has no node, or the kubelet says that it cannot start a container.
    Stuck,
    /// The kubelet is starting it. The pod's status lags, so the engine may already run.
    Imminent,
    Started,
}

impl Member {
    /// Reads a pod, and returns it with the name of its StatefulSet.
    pub(super) fn of(pod: &Pod) -> Option<(String, Self)> {
        let owner = controller(&pod.metadata).filter(|owner| owner.kind == "StatefulSet")?;
        let ordinal = pod.name_any().strip_prefix(&owner.name)?.strip_prefix('-')?.parse::<u16>().ok()?;
        let (info, status) = (PodInfo::of(pod, ordinal.into()), pod.status.clone().unwrap_or_default());
        let running = status.phase.as_deref() == Some("Running");
        let address = info.address.filter(|_| running);
        let member = Self {
            info,
            resource_version: pod.resource_version().unwrap_or_default(),
            created: pod.creation_timestamp().map(|time| time.0).unwrap_or_default(),
            start: start(pod, &status),
            running,
            restarts: restarts(&status),
            prober: pod.spec.as_ref().and_then(Prober::of),
            doubted: false,
            answer: Answer::Unknown,
            is_held: pod.spec.as_ref().is_some_and(defaults::is_held),
            agent: address.zip(pod.spec.as_ref().and_then(probe::agent_port)).map(Into::into),
            marks: RoleMarks::of(&pod.metadata),
        };
        Some((owner.name.clone(), member))
    }

    pub(crate) fn has_had_role(&self) -> bool {
        self.marks.role.is_some() || self.marks.lost_at.is_some()
    }
}

fn restarts(status: &PodStatus) -> Vec<Restart> {
    let users = status.container_statuses.iter().flatten().filter(|container| !probe::is_injected(&container.name));
    let restarts = users.filter_map(|container| {
        let mut states = [&container.state, &container.last_state].into_iter().flatten();
        let stopped = states.find_map(|state| state.terminated.as_ref()?.finished_at.as_ref())?;
        let started = container.state.as_ref().and_then(|state| state.running.as_ref()?.started_at.as_ref());
        Some(Restart { stopped: stopped.0, started: started.map(|time| time.0) })
    });
    restarts.collect()
}

fn start(pod: &Pod, status: &PodStatus) -> Start {
    let containers = [&status.init_container_statuses, &status.container_statuses].into_iter().flatten().flatten();
    let users: Vec<_> = containers.filter(|container| !probe::is_injected(&container.name)).collect();
    let states = || users.iter().filter_map(|container| container.state.as_ref());
    let reasons = || states().filter_map(|state| state.waiting.as_ref()?.reason.as_deref());

    if users.iter().any(|it| it.restart_count > 0) || states().any(|it| it.running.is_some() || it.terminated.is_some())
    {
        Start::Started
    } else if pod.spec.as_ref().is_none_or(|spec| spec.node_name.is_none())
        || reasons().any(|reason| !matches!(reason, "ContainerCreating" | "PodInitializing"))
    {
        Start::Stuck
    } else {
        Start::Imminent
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::yaml;

    #[rstest]
    #[case::unscheduled("{}", Start::Stuck)]
    #[case::just_scheduled("spec: {nodeName: a}", Start::Imminent)]
    #[case::creating(&on_node("{name: db, state: {waiting: {reason: ContainerCreating}}}"), Start::Imminent)]
    #[case::only_our_sidecar_runs(
        &on_node("{name: db, state: {waiting: {reason: ErrImagePull}}}, {name: kb-role-probe, state: {running: {}}}"),
        Start::Stuck
    )]
    #[case::running(&on_node("{name: db, state: {running: {}}}"), Start::Started)]
    #[case::crashed(&on_node("{name: db, restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}}"), Start::Started)]
    fn starts(#[case] pod: &str, #[case] expected: Start) {
        let pod: Pod = yaml(pod);
        assert_eq!(start(&pod, &pod.status.clone().unwrap_or_default()), expected);
    }

    fn on_node(containers: &str) -> String {
        format!("{{spec: {{nodeName: a}}, status: {{containerStatuses: [{containers}]}}}}")
    }
}
