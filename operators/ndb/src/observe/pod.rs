//! What the operator reads of a pod.

use derive_more::Deref;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self, ContainerStatus, PodStatus};
use kube::ResourceExt;
use quorate_common::{
    Partial,
    workload::{Placed, PodInfo, Trouble},
};
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    engine::{NodeType, data_id, management_id, server_ids},
    keys,
    layout::{INSTALLER, TLS_VOLUME, env},
    management::NodeId,
    names::data_volume,
};

pub(super) type Listed = Partial<v1::Pod, PodStatus, Spec>;

/// The fields that the operator reads of a pod's spec.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spec {
    node_name: Option<String>,
    containers: Vec<Container>,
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

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Container {
    env: Vec<Variable>,
}

#[derive(Clone, Debug, Deserialize)]
struct Variable {
    name: String,
    value: Option<String>,
}

#[derive(Clone, Debug, Deref, PartialEq)]
pub(crate) struct Pod {
    #[deref]
    pub info: PodInfo<u8>,
    pub node_type: NodeType,
    pub key_id: Option<String>,
    /// The version of `config.ini` that it was made for.
    pub config_version: Option<u32>,
    /// Whether its node has started under an agent that records the layout of its files.
    pub has_recorded_layout: bool,
    /// Its node id, or the first of a server's. An outdated server may have other ids than the spec would give it.
    pub id: Option<NodeId>,
    /// Whether its files are on an `emptyDir`, and so go with it.
    pub is_ephemeral: bool,
    pub mounts_certificate: bool,
    pub program: Program,
    /// When the program began, if it runs.
    pub running_since: Option<Timestamp>,
    /// Whether the program has passed its startup probe.
    pub has_started: bool,
    /// Whether the init container that installs the agent is failing.
    pub lacks_agent: bool,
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
        let number = |name: &str| {
            let mut variables = pod.spec.iter().flat_map(|spec| &spec.containers).flat_map(|container| &container.env);
            variables.find(|it| it.name == name)?.value.as_ref()?.parse::<u8>().ok()
        };
        let id = match node_type {
            NodeType::Management => management_id(ordinal),
            NodeType::Data => number(env::REDUNDANCY).and_then(|copies| data_id(copies, ordinal)),
            NodeType::Server => number(env::POOL_SIZE).and_then(|size| server_ids(size, ordinal)?.first().copied()),
        };
        let volume = |name: &str| pod.spec.iter().flat_map(|spec| &spec.volumes).find(|volume| volume.name == name);
        let has_started = main.is_some_and(|main| main.started == Some(true));
        let read = Self {
            node_type,
            config_version: pod.annotations().get(keys::CONFIG_VERSION).and_then(|it| it.parse().ok()),
            key_id: pod.annotations().get(keys::KEY_ID).cloned(),
            id,
            is_ephemeral: volume(&data_volume(node_type)).is_some_and(|volume| volume.empty_dir.is_some()),
            mounts_certificate: volume(TLS_VOLUME).is_some(),
            program: main.map_or(Program::NeverRan, program),
            running_since: main.and_then(|main| Some(main.state.as_ref()?.running.as_ref()?.started_at.as_ref()?.0)),
            has_started,
            has_recorded_layout: has_started && pod.annotations().contains_key(keys::LAYOUT_ID),
            lacks_agent: installer.is_some_and(|it| !it.ready)
                && matches!(info.trouble, Some(Trouble::Image { .. } | Trouble::Start { .. } | Trouble::Crash { .. })),
            info,
        };
        Some((resource, read))
    }

    /// Whether its program runs, and has not been told to stop.
    pub(crate) fn runs(&self) -> bool {
        self.program == Program::Runs && !self.is_terminating()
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

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::yaml;

    fn pod(name: &str, rest: &str) -> Pod {
        Pod::of(&yaml(&format!("{{metadata: {{name: db-{name}, labels: {{mysql.oracle.com/v1: db}}}}, {rest}}}")))
            .unwrap()
            .1
    }

    fn status(list: &str, container: &str, state: &str) -> String {
        format!(
            "status: {{{list}: [{{name: {container}, image: '', imageID: '', ready: false, restartCount: 0, {state}}}]}}"
        )
    }

    #[rstest]
    #[case("state: {waiting: {reason: PodInitializing}}", Program::NeverRan)]
    #[case("state: {running: {}}, lastState: {terminated: {exitCode: 1}}", Program::Runs)]
    #[case("state: {terminated: {exitCode: 0}}", Program::Stopped)]
    #[case("state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}", Program::Stopped)]
    fn the_program_is_the_main_container(#[case] state: &str, #[case] expected: Program) {
        let pod = pod("ndbmtd-10", &status("containerStatuses", "ndbmtd-container", state));
        assert_eq!((pod.ordinal, pod.program, pod.lacks_agent), (10, expected, false));
    }

    #[rstest]
    #[case("state: {waiting: {reason: PodInitializing}}", false)]
    #[case("state: {waiting: {reason: ErrImagePull}}", true)]
    #[case("state: {terminated: {exitCode: 1}}", true)]
    fn a_failing_installer_means_no_agent(#[case] state: &str, #[case] expected: bool) {
        assert_eq!(pod("mgmd-0", &status("initContainerStatuses", INSTALLER, state)).lacks_agent, expected);
    }

    #[test]
    fn a_server_has_the_id_that_follows_from_its_own_pool_size() {
        let spec = "spec: {containers: [{env: [{name: NDB_POD_IP}, {name: NDB_CONNECTION_POOL_SIZE, value: '3'}]}]}";
        assert_eq!(pod("mysqld-2", spec).id, NodeId::new(154));
    }
}
