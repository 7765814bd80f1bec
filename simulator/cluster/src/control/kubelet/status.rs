//! What the kubelet knows about a pod's containers, and the pod status that says so.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{
        Container, ContainerState, ContainerStateRunning, ContainerStateTerminated, ContainerStateWaiting,
        ContainerStatus, Pod, PodCondition, PodIP, PodStatus,
    },
    apimachinery::pkg::apis::meta::v1::Time,
};

use super::probes::Health;
use crate::{
    control::{
        access::{Access, log_refusal},
        pods,
    },
    ids,
};

#[derive(Clone)]
pub(super) enum State {
    Waiting {
        reason: &'static str,
        message: Option<String>,
    },
    /// The containers wait for an image that cannot be pulled.
    Pulling {
        image: String,
        is_backing_off: bool,
    },
    Running {
        since: Time,
    },
    /// The containers will not start again.
    Finished,
}

#[derive(Clone)]
pub(super) struct Report {
    pub(super) state: State,
    pub(super) host_ip: Option<String>,
    /// Absent until the pod's sandbox exists.
    pub(super) pod_ip: Option<String>,
    /// What the probes say of each running container.
    pub(super) health: BTreeMap<String, Health>,
    first_start: Option<Time>,
    restarts: i32,
    last_exit: Option<ContainerStateTerminated>,
}

impl Report {
    pub(super) fn new(host_ip: Option<String>) -> Self {
        let state = State::Waiting { reason: "ContainerCreating", message: None };
        Self { state, host_ip, pod_ip: None, health: BTreeMap::new(), first_start: None, restarts: 0, last_exit: None }
    }

    pub(super) fn started(&mut self, pod: &Pod, now: Time) {
        self.health = pods::containers(pod).iter().map(|it| (it.name.clone(), Health::at_start(it))).collect();
        self.restarts = self.restarts.saturating_add(self.first_start.is_some().into());
        self.first_start.get_or_insert(now.clone());
        self.state = State::Running { since: now };
    }

    /// Notes that the running containers have ended, and what is to follow.
    pub(super) fn exited(&mut self, exit_code: i32, message: Option<String>, next: State, now: Time) {
        if let State::Running { since } = std::mem::replace(&mut self.state, next) {
            self.last_exit = Some(ContainerStateTerminated { message, ..terminated(exit_code, since, now) });
        }
    }

    fn phase(&self) -> &'static str {
        match (&self.state, &self.last_exit) {
            (State::Waiting { .. } | State::Pulling { .. }, None) => "Pending",
            (State::Finished, Some(exit)) if exit.exit_code == 0 => "Succeeded",
            (State::Finished, _) => "Failed",
            _ => "Running",
        }
    }

    fn is_ready(&self, container: &Container) -> bool {
        matches!(self.state, State::Running { .. }) && self.health.get(&container.name) == Some(&Health::Ready)
    }

    pub(super) fn is_pod_ready(&self, pod: &Pod) -> bool {
        pods::containers(pod).iter().all(|container| self.is_ready(container))
    }

    pub(super) fn publish(&self, api: &Access, pod: &Pod) {
        let status = Some(self.status(pod, &api.clock().time()));
        if status != pod.status {
            let mut pod = Pod { status, ..pod.clone() };
            // Nothing would repeat this write if it lost a race with another thread.
            pod.metadata.resource_version = None;
            log_refusal(api.update_status(&pod));
        }
    }

    /// The pod's status with the kubelet's part brought up to date.
    pub(super) fn status(&self, pod: &Pod, now: &Time) -> PodStatus {
        let init: Vec<_> = pods::init_containers(pod).iter().map(|container| self.init_container(container)).collect();
        let mut status = pod.status.clone().unwrap_or_default();
        status.phase = Some(self.phase().to_owned());
        status.start_time.get_or_insert(now.clone());
        status.host_ip = self.host_ip.clone();
        status.pod_ip = self.pod_ip.clone();
        status.pod_ips = self.pod_ip.clone().map(|ip| vec![PodIP { ip }]);
        let is_initialized = init.iter().all(|container| container.ready);
        let has_sandbox = self.pod_ip.is_some() && !matches!(self.state, State::Finished);
        for condition in [
            pods::condition("PodScheduled", true),
            pods::condition("PodReadyToStartContainers", has_sandbox),
            pods::condition("Initialized", is_initialized),
            self.readiness("Ready", pod),
            self.readiness("ContainersReady", pod),
        ] {
            pods::set_condition(&mut status, condition, now.clone());
        }
        status.init_container_statuses = (!init.is_empty()).then_some(init);
        let mut containers: Vec<_> = pods::containers(pod).iter().map(|container| self.container(container)).collect();
        containers.sort_by(|left, right| left.name.cmp(&right.name));
        status.container_statuses = Some(containers);
        status
    }

    fn readiness(&self, type_: &str, pod: &Pod) -> PodCondition {
        let unready = pods::containers(pod).iter().filter(|container| !self.is_ready(container));
        let unready: Vec<_> = unready.map(|container| container.name.as_str()).collect();
        let (reason, message) = match self.phase() {
            _ if unready.is_empty() => return pods::condition(type_, true),
            "Succeeded" => ("PodCompleted", None),
            "Failed" => ("PodFailed", None),
            _ => ("ContainersNotReady", Some(format!("containers with unready status: [{}]", unready.join(" ")))),
        };
        PodCondition { reason: Some(reason.to_owned()), message, ..pods::condition(type_, false) }
    }

    fn container(&self, container: &Container) -> ContainerStatus {
        let (mut state, mut last_state) = (ContainerState::default(), ContainerState::default());
        last_state.terminated = self.last_exit.clone();
        match &self.state {
            State::Waiting { reason, message } => {
                state.waiting =
                    Some(ContainerStateWaiting { reason: Some((*reason).to_owned()), message: message.clone() });
            }
            State::Pulling { image, is_backing_off } => {
                let error = pull_error(image);
                let (reason, message) = if container.image.as_ref() != Some(image) {
                    ("ContainerCreating", None)
                } else if *is_backing_off {
                    ("ImagePullBackOff", Some(format!("Back-off pulling image {image:?}: ErrImagePull: {error}")))
                } else {
                    ("ErrImagePull", Some(error))
                };
                state.waiting = Some(ContainerStateWaiting { reason: Some(reason.to_owned()), message });
            }
            State::Running { since } => state.running = Some(ContainerStateRunning { started_at: Some(since.clone()) }),
            State::Finished => state.terminated = Some(last_state.terminated.take().unwrap_or_else(never_started)),
        }
        ContainerStatus {
            name: container.name.clone(),
            image: container.image.clone().unwrap_or_default(),
            // It is known once the image has been pulled.
            image_id: container.image.as_deref().filter(|_| self.first_start.is_some()).map(digest).unwrap_or_default(),
            ready: self.is_ready(container),
            started: Some(state.running.is_some() && self.health.get(&container.name) != Some(&Health::Starting)),
            restart_count: self.restarts,
            state: Some(state),
            last_state: Some(last_state),
            ..Default::default()
        }
    }

    fn init_container(&self, container: &Container) -> ContainerStatus {
        let Some(ran) = &self.first_start else { return self.container(container) };
        ContainerStatus {
            ready: true,
            started: Some(false),
            restart_count: 0,
            state: Some(ContainerState {
                terminated: Some(terminated(0, ran.clone(), ran.clone())),
                ..Default::default()
            }),
            last_state: Some(ContainerState::default()),
            ..self.container(container)
        }
    }
}

fn digest(image: &str) -> String {
    format!("sha256:{}", format!("{:016x}", ids::hash(image)).repeat(4))
}

/// What containerd says of an image that its registry does not have.
pub(super) fn pull_error(image: &str) -> String {
    format!(
        "rpc error: code = NotFound desc = failed to pull and unpack image {image:?}: \
         failed to resolve reference {image:?}: {image}: not found"
    )
}

fn terminated(exit_code: i32, started: Time, finished: Time) -> ContainerStateTerminated {
    ContainerStateTerminated {
        exit_code,
        reason: Some(if exit_code == 0 { "Completed" } else { "Error" }.to_owned()),
        started_at: Some(started),
        finished_at: Some(finished),
        ..Default::default()
    }
}

fn never_started() -> ContainerStateTerminated {
    ContainerStateTerminated { exit_code: 137, reason: Some("ContainerStatusUnknown".to_owned()), ..Default::default() }
}
