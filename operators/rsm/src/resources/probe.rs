//! Adds the role probe to a pod: the agent's sidecar, and a container for each custom action.

use std::collections::BTreeSet;

use k8s_openapi::{
    api::core::v1::{
        Capabilities, Container, ContainerPort, EnvVar, ExecAction, HTTPGetAction, PodSpec, Probe, SecurityContext,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use quorate_common::parts::{empty_dir, field_variable, given, mount, variable, words};

use super::{CREDENTIAL, IF_NOT_PRESENT, credential_variables, restrictions};
use crate::{
    Settings,
    agent::CHECK_PATH,
    crd::{Action, Mechanism, RoleProbe, Spec},
    group::Group,
};

/// The name of our sidecar, and of its HTTP port.
pub(crate) const SIDECAR: &str = "kb-role-probe";
/// The names of the containers whose readiness probe output can contain a role report.
pub(crate) const PROBERS: [&str; 2] = [SIDECAR, "kb-checkrole"];
pub(crate) const INSTALLER: &str = "role-agent-installer";
pub(crate) const VOLUME: &str = "role-agent";

pub(crate) const AGENT: &str = "/rsm-agent";
pub(super) const MOUNT_PATH: &str = "/role-probe";
pub(super) const INSTALLED_AGENT: &str = "/role-probe/agent";
const CHECK_PORT_NAME: &str = "probe-grpc-port";
const FIRST_ACTION_PORT: i32 = 36501;

/// What reports a pod's role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prober {
    /// Our agent, which the operator polls.
    Agent,
    /// A container from the user's template, which reports only through Events.
    KubeBlocks,
}

impl Prober {
    pub(crate) fn of(pod: &PodSpec) -> Option<Self> {
        match agent_port(pod) {
            Some(_) => Some(Self::Agent),
            None => pod.containers.iter().any(is_prober).then_some(Self::KubeBlocks),
        }
    }
}

/// Whether any container of this pod has the agent's image.
pub(super) fn has_agent(pod: &PodSpec) -> bool {
    agent_port(pod).is_some() || pod.init_containers.iter().flatten().any(|container| container.name == INSTALLER)
}

pub(crate) fn is_prober(container: &Container) -> bool {
    PROBERS.contains(&container.name.as_str())
}

/// Whether a container with this name was added for the role probe, and so is not one of the user's.
pub(crate) fn is_injected(name: &str) -> bool {
    [SIDECAR, INSTALLER].contains(&name)
        || name.strip_prefix("action-").is_some_and(|index| index.parse::<u8>().is_ok())
}

pub(crate) fn action_name(index: usize) -> String {
    format!("action-{index}")
}

/// Returns the port on which our agent in this pod can be polled, or `None` if the pod does not run our agent.
pub(crate) fn agent_port(pod: &PodSpec) -> Option<u16> {
    let sidecar = pod.containers.iter().find(|it| it.name == SIDECAR && it.command.iter().flatten().eq([AGENT]))?;
    sidecar.ports.as_ref()?.iter().find(|port| port.name.as_deref() == Some(SIDECAR))?.container_port.try_into().ok()
}

/// Returns a free port for each custom action, or fewer if there are not enough.
pub(crate) fn action_ports(spec: &Spec, settings: &Settings) -> Vec<i32> {
    let sidecar_ports = spec.init_containers().iter().flat_map(|container| container.ports.iter().flatten());
    let declared = spec.ports().chain(sidecar_ports).flat_map(|port| [Some(port.container_port), port.host_port]);
    let taken: BTreeSet<_> = declared.flatten().chain([settings.probe_port(), settings.check_port()]).collect();
    let actions = spec.role_probe.as_ref().map_or(0, |probe| probe.custom_handler.len());
    (FIRST_ACTION_PORT..=u16::MAX.into()).filter(|port| !taken.contains(port)).take(actions).collect()
}

/// Adds the role probe's containers and volume to `pod`. `agent` is the agent's image.
pub(super) fn inject(group: &Group, probe: &RoleProbe, agent: &str, pod: &mut PodSpec) {
    match pod.containers.iter_mut().find(|container| is_prober(container)) {
        Some(prober) => equip(group, probe, prober),
        None => pod.containers.push(sidecar(group, probe, agent)),
    }
    if probe.custom_handler.is_empty() {
        return;
    }
    pod.volumes.get_or_insert_default().push(empty_dir(VOLUME));
    pod.init_containers.get_or_insert_default().push(installer(group, agent));
    for (index, (action, port)) in probe.custom_handler.iter().zip(&group.action_ports).enumerate() {
        pod.containers.push(action_container(group, index, action, *port));
    }
}

fn sidecar(group: &Group, probe: &RoleProbe, agent: &str) -> Container {
    let (http, check) = (group.settings.probe_port(), group.settings.check_port());
    let args = vec![
        "probe".to_owned(),
        format!("--http-port={http}"),
        format!("--check-port={check}"),
        format!("--failure-threshold={}", probe.failure_threshold),
    ];
    let readiness = match probe.role_update_mechanism {
        Mechanism::ReadinessProbeEventUpdate => exec_check(probe, words([AGENT, "check", &format!("--port={check}")])),
        Mechanism::DirectAPIServerEventUpdate => http_check(probe, http),
    };
    Container {
        ports: Some(vec![tcp_port(SIDECAR, http), tcp_port(CHECK_PORT_NAME, check)]),
        env: Some(environment(group, probe)),
        readiness_probe: Some(readiness),
        ..agent_container(group, agent, SIDECAR, args)
    }
}

/// Configures a prober that the user's template already has. That is KubeBlocks' prober, so it gets KubeBlocks' ports
/// and readiness probe.
fn equip(group: &Group, probe: &RoleProbe, prober: &mut Container) {
    let readiness = match probe.role_update_mechanism {
        Mechanism::ReadinessProbeEventUpdate => {
            let port = own_port(prober, &["lorry-grpc-port", CHECK_PORT_NAME], group.settings.check_port());
            exec_check(probe, words(["/bin/grpc_health_probe", &format!("-addr=:{port}")]))
        }
        Mechanism::DirectAPIServerEventUpdate => {
            http_check(probe, own_port(prober, &["lorry-http-port"], group.settings.probe_port()))
        }
    };
    prober.readiness_probe = Some(readiness);
    let env = prober.env.get_or_insert_default();
    for variable in environment(group, probe) {
        if env.iter().all(|existing| existing.name != variable.name) {
            env.push(variable);
        }
    }
}

/// Returns the number of the first port in `names` that `prober` declares. If it declares none, adds the port
/// `configured` under the last name and returns that.
fn own_port(prober: &mut Container, names: &[&str], configured: i32) -> i32 {
    let ports = prober.ports.get_or_insert_default();
    // Server-side apply refuses a port number that is declared twice.
    let declared = ports.iter().any(|port| port.container_port == configured);
    let position = names.iter().find_map(|name| ports.iter().position(|port| port.name.as_deref() == Some(name)));
    match position.and_then(|position| ports.get_mut(position)) {
        Some(port) if (1..=u16::MAX.into()).contains(&port.container_port) => return port.container_port,
        Some(port) => port.container_port = configured,
        None if declared => {}
        None => ports.extend(names.last().map(|name| tcp_port(name, configured))),
    }
    configured
}

fn environment(group: &Group, probe: &RoleProbe) -> Vec<EnvVar> {
    let mut env = credential_variables(group, CREDENTIAL);
    env.push(variable("KB_RSM_ACTION_SVC_LIST", serde_json::json!(group.action_ports)));
    env.extend(credential_variables(group, ["KB_SERVICE_USER", "KB_SERVICE_PASSWORD"]));
    if let Some(port) = group.service_port() {
        env.extend([variable("KB_RSM_SERVICE_PORT", port), variable("KB_SERVICE_PORT", port)]);
    }
    env.extend([
        variable("KB_RSM_ROLE_UPDATE_MECHANISM", probe.role_update_mechanism),
        variable("KB_RSM_ROLE_PROBE_TIMEOUT", probe.timeout_seconds),
        field_variable("KB_POD_NAME", "metadata.name"),
        field_variable("KB_NAMESPACE", "metadata.namespace"),
        field_variable("KB_POD_UID", "metadata.uid"),
        field_variable("KB_NODENAME", "spec.nodeName"),
        variable("KB_SERVICE_CHARACTER_TYPE", probe.builtin().unwrap_or("custom")),
    ]);
    env
}

fn action_container(group: &Group, index: usize, action: &Action, port: i32) -> Container {
    let mut args = words(["action", &format!("--port={port}"), "--"]);
    // Escape `$`. The kubelet would otherwise expand `$(…)` and turn `$$` into `$`, and both are meant for the shell.
    args.extend(action.command.iter().map(|word| word.replace('$', "$$")));
    let image = action.image().unwrap_or(group.spec.engine_image());
    Container {
        name: action_name(index),
        image: Some(image.to_owned()),
        security_context: restrictions(group, image),
        image_pull_policy: Some(IF_NOT_PRESENT.to_owned()),
        command: Some(words([INSTALLED_AGENT])),
        args: Some(args),
        resources: given(group.settings.action_resources.clone()),
        env: Some(credential_variables(group, CREDENTIAL)).filter(|env| !env.is_empty()),
        volume_mounts: Some(vec![mount(VOLUME, MOUNT_PATH)]),
        ..Container::default()
    }
}

/// Builds the init container that copies the agent into the volume [`VOLUME`].
pub(super) fn installer(group: &Group, image: &str) -> Container {
    Container {
        volume_mounts: Some(vec![mount(VOLUME, MOUNT_PATH)]),
        ..agent_container(group, image, INSTALLER, words(["install", INSTALLED_AGENT]))
    }
}

fn agent_container(group: &Group, image: &str, name: &str, args: Vec<String>) -> Container {
    Container {
        name: name.to_owned(),
        image: Some(image.to_owned()),
        image_pull_policy: Some(IF_NOT_PRESENT.to_owned()),
        command: Some(words([AGENT])),
        args: Some(args),
        resources: given(group.settings.agent_resources.clone()),
        // The user cannot edit these containers, so they must not be the reason that a Pod Security profile refuses the
        // pod.
        security_context: Some(SecurityContext {
            allow_privilege_escalation: Some(false),
            read_only_root_filesystem: Some(true),
            capabilities: Some(Capabilities { add: None, drop: Some(words(["ALL"])) }),
            ..SecurityContext::default()
        }),
        ..Container::default()
    }
}

fn exec_check(probe: &RoleProbe, command: Vec<String>) -> Probe {
    Probe { exec: Some(ExecAction { command: Some(command) }), ..timing(probe) }
}

fn http_check(probe: &RoleProbe, port: i32) -> Probe {
    let get = HTTPGetAction { path: Some(CHECK_PATH.to_owned()), port: IntOrString::Int(port), ..Default::default() };
    Probe { http_get: Some(get), ..timing(probe) }
}

fn timing(probe: &RoleProbe) -> Probe {
    Probe {
        initial_delay_seconds: Some(probe.initial_delay_seconds),
        timeout_seconds: Some(probe.timeout_seconds),
        period_seconds: Some(probe.period_seconds),
        success_threshold: Some(probe.success_threshold),
        failure_threshold: Some(probe.failure_threshold),
        ..Probe::default()
    }
}

fn tcp_port(name: &str, number: i32) -> ContainerPort {
    let (name, protocol) = (Some(name.to_owned()), Some("TCP".to_owned()));
    ContainerPort { name, container_port: number, protocol, ..ContainerPort::default() }
}
