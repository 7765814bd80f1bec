//! What the operator reads of a pod.

use derive_more::Deref;
use k8s_openapi::api::core::v1::{self, ContainerStatus, PodStatus};
use kube::ResourceExt;
use quorate_common::{
    Partial,
    workload::{Placed, PodInfo},
};
use quorate_core::text::clip;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    engine::NodeType,
    keys,
    layout::{INSTALLER, TLS_VOLUME},
    names::data_volume,
};

pub(super) type Listed = Partial<v1::Pod, PodStatus, Spec>;

/// The fields that the operator reads of a pod's spec.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spec {
    node_name: Option<String>,
    volumes: Vec<Volume>,
}

impl Placed for Spec {
    fn machine(&self) -> Option<&str> {
        self.node_name.as_deref()
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Volume {
    name: String,
    empty_dir: Option<IgnoredAny>,
}

/// The exit code after SIGKILL, which does not point to a bad spec.
const KILLED: i32 = 137;
const MESSAGE_BYTES: usize = 400;

#[derive(Clone, Debug, Deref, PartialEq)]
pub(crate) struct Pod {
    #[deref]
    pub info: PodInfo<u8>,
    pub node_type: NodeType,
    pub key_id: Option<String>,
    /// The Kubernetes node that it runs on.
    pub machine: Option<String>,
    /// Whether its files are on an `emptyDir`, and so go with it.
    pub is_ephemeral: bool,
    pub mounts_certificate: bool,
    pub is_scheduled: bool,
    pub program: Program,
    /// Whether the program has passed its startup probe.
    pub has_started: bool,
    /// Whether the init container that installs the agent is failing.
    pub lacks_agent: bool,
    /// Why it is not ready, if a person has to fix that.
    pub failure: Option<String>,
}

/// The state of a pod's main container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Program {
    NeverRan,
    Runs,
    Stopped,
}

impl Pod {
    /// Reads a pod, and returns it with the name of its resource.
    pub(crate) fn of(pod: &Listed) -> Option<(String, Self)> {
        let name = pod.name_any();
        let (resource, node_type, ordinal) = NodeType::of_pod(&name)?;
        let resource = pod.labels().get(keys::CLUSTER).filter(|label| *label == resource)?.clone();

        let nothing = PodStatus::default();
        let status = pod.status.as_ref().unwrap_or(&nothing);
        let info = PodInfo::of(pod, ordinal);
        let main = status.container_statuses.iter().flatten().find(|it| it.name == format!("{node_type}-container"));
        let installer = status.init_container_statuses.iter().flatten().find(|it| it.name == INSTALLER);
        let scheduled = status.conditions.iter().flatten().find(|condition| condition.type_ == "PodScheduled");
        let volume = |name: &str| pod.spec.iter().flat_map(|spec| &spec.volumes).find(|volume| volume.name == name);
        let read = Self {
            node_type,
            key_id: pod.annotations().get(keys::KEY_ID).cloned(),
            machine: pod.spec.as_ref().and_then(|spec| spec.node_name.clone()),
            is_ephemeral: volume(&data_volume(node_type)).is_some_and(|volume| volume.empty_dir.is_some()),
            mounts_certificate: volume(TLS_VOLUME).is_some(),
            is_scheduled: scheduled.is_some_and(|condition| condition.status == "True"),
            program: main.map_or(Program::NeverRan, program),
            has_started: main.is_some_and(|main| main.started == Some(true)),
            lacks_agent: installer.and_then(container_failure).is_some(),
            failure: if info.passes_probes || info.is_terminating() { None } else { failure(status) },
            info,
        };
        Some((resource, read))
    }
}

fn program(container: &ContainerStatus) -> Program {
    let has_ended = [&container.state, &container.last_state].into_iter().flatten().any(|it| it.terminated.is_some());
    if container.state.as_ref().is_some_and(|state| state.running.is_some()) {
        Program::Runs
    } else if has_ended || container.restart_count > 0 {
        Program::Stopped
    } else {
        Program::NeverRan
    }
}

fn failure(status: &PodStatus) -> Option<String> {
    let is_unschedulable =
        |it: &&v1::PodCondition| it.type_ == "PodScheduled" && it.reason.as_deref() == Some("Unschedulable");
    if let Some(condition) = status.conditions.iter().flatten().find(is_unschedulable) {
        return Some(explained("Unschedulable".to_owned(), condition.message.as_deref()));
    }
    let mut containers = [&status.init_container_statuses, &status.container_statuses].into_iter().flatten().flatten();
    containers.find_map(|container| Some(format!("container {}: {}", container.name, container_failure(container)?)))
}

/// Returns why a container fails. The text stays the same throughout a crash loop, so that it causes no status writes.
fn container_failure(container: &ContainerStatus) -> Option<String> {
    let state = container.state.as_ref().filter(|state| state.running.is_none())?;
    let waiting = state.waiting.as_ref().and_then(|it| Some((it.reason.as_deref()?, it.message.as_deref())));
    match waiting {
        None | Some(("PodInitializing" | "ContainerCreating" | "CrashLoopBackOff", _)) => {}
        Some((reason, message)) => return Some(explained(reason.to_owned(), message)),
    }
    let end = state.terminated.as_ref().or(container.last_state.as_ref().and_then(|it| it.terminated.as_ref()));
    match end {
        Some(end) if end.reason.as_deref() == Some("OOMKilled") => {
            Some("OOMKilled; raise the memory limit in ndbPodSpec.resources".to_owned())
        }
        Some(end) if ![0, KILLED].contains(&end.exit_code) => {
            Some(explained(format!("exited with {}", end.exit_code), end.message.as_deref()))
        }
        _ => waiting.filter(|(reason, _)| *reason == "CrashLoopBackOff").map(|(reason, _)| reason.to_owned()),
    }
}

/// Joins `reason` and `message` on one line, because the status has one line for each problem.
fn explained(reason: String, message: Option<&str>) -> String {
    match message.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty()) {
        Some(message) => format!("{reason}: {}", clip(&message, MESSAGE_BYTES)),
        None => reason,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::yaml;

    fn pod(container: &str) -> Pod {
        let pod = format!(
            "{{metadata: {{name: db-ndbmtd-10, labels: {{mysql.oracle.com/v1: db}}}}, status: {{containerStatuses: \
             [{{name: ndbmtd-container, image: '', imageID: '', ready: false, restartCount: 0, {container}}}]}}}}"
        );
        Pod::of(&yaml(&pod)).unwrap().1
    }

    #[rstest]
    #[case("state: {waiting: {reason: PodInitializing}}", Program::NeverRan, None)]
    #[case("state: {waiting: {reason: ErrImagePull, message: gone}}", Program::NeverRan, Some("ErrImagePull: gone"))]
    #[case("state: {running: {}}, lastState: {terminated: {exitCode: 1}}", Program::Runs, None)]
    #[case("state: {terminated: {exitCode: 137}}", Program::Stopped, None)]
    #[case("state: {terminated: {exitCode: 0}}", Program::Stopped, None)]
    #[case("state: {terminated: {exitCode: 137, reason: OOMKilled}}", Program::Stopped, Some("OOMKilled; raise"))]
    #[case("state: {terminated: {exitCode: 1, message: \"a\\nb\\n\"}}", Program::Stopped, Some("exited with 1: a b"))]
    #[case(
        "state: {waiting: {reason: CrashLoopBackOff, message: 20s}}, lastState: {terminated: {exitCode: 1, message: a}}",
        Program::Stopped,
        Some("exited with 1: a")
    )]
    #[case(
        "state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137}}",
        Program::Stopped,
        Some("CrashLoopBackOff")
    )]
    fn what_takes_a_person_is_a_failure(#[case] container: &str, #[case] program: Program, #[case] why: Option<&str>) {
        let pod = pod(container);
        assert_eq!((pod.ordinal, pod.program, pod.failure.is_some()), (10, program, why.is_some()));
        let failure = pod.failure.unwrap_or_default();
        assert!(why.is_none_or(|why| failure.starts_with(&format!("container ndbmtd-container: {why}"))), "{failure}");
    }
}
