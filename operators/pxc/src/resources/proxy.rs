//! HAProxy's pod.

use k8s_openapi::api::core::v1::{Container, EnvVar, VolumeMount};
use quorate_common::{
    names,
    parts::{empty_dir, mount, secret_variable, words},
};

use super::{
    Inputs, given, hook_script,
    pieces::{Port, container_ports, optional_secret, secret_keys, variable},
    pod::{self, BIN, HOOK_SCRIPT, Pod, USERS},
    probes::Probes,
};
use crate::{
    cluster::{Cluster, Component, Part},
    engine::Account,
    layout,
};

const CUSTOM: &str = "haproxy-custom";
const AUTO: &str = "haproxy-auto";
pub(super) const DATA: &str = "haproxydata";

const PORTS: &[Port] = &[Port::MYSQL, Port::REPLICAS, Port::PROXY_PROTOCOL, Port::ADMIN, Port::MYSQLX];

pub(super) fn pod(cluster: &Cluster, part: &Part, inputs: &Inputs) -> Pod {
    let names = &cluster.names;
    let keys_in_use = [Account::Monitor.name(), layout::CHALLENGE_KEY, layout::AUTHORITY];
    let volumes = [
        Some(pod::config_volume(CUSTOM, cluster, Component::Proxy, inputs)),
        Some(empty_dir(AUTO)),
        // This is mounted at every `crVersion`, because the agent cannot verify the database nodes without it.
        Some(secret_keys(USERS, &names.internal_secret, &keys_in_use)),
        cluster.since(1, 9).then(|| optional_secret(&env_volume(cluster), &names.env_secret(Component::Proxy))),
        pod::hook_script_volume(cluster, part),
        cluster.since(1, 13).then(|| empty_dir(BIN)),
    ];
    Pod {
        init: cluster.since(1, 13).then(|| pod::init_container(cluster)),
        containers: vec![haproxy(cluster, part), monitor(cluster, part)],
        volumes: volumes.into_iter().flatten().collect(),
        ..Pod::default()
    }
}

fn haproxy(cluster: &Cluster, part: &Part) -> Container {
    let probes = Probes::of(cluster, part);
    let mut env = vec![service(cluster)];
    env.extend(monitor_password(cluster));
    if cluster.since(1, 9) {
        env.extend(probes.timeouts());
    }
    env.extend(proxy_protocol(cluster));
    let mut mounts = mounts(cluster);
    mounts.extend(hook_script(cluster, part).map(|_| mount(HOOK_SCRIPT, layout::HOOK_SCRIPT)));
    Container {
        command: agent(cluster, ["proxy-entrypoint", "haproxy"]),
        // HAProxy finds some mistakes, such as an address that it cannot bind, only as it starts.
        termination_message_policy: cluster
            .runs_delivered_agent(Component::Proxy)
            .then(|| "FallbackToLogsOnError".to_owned()),
        ports: Some(container_ports(cluster, PORTS)),
        env: Some(env),
        volume_mounts: Some(mounts),
        readiness_probe: cluster.since(1, 6).then_some(probes.readiness),
        liveness_probe: cluster.since(1, 7).then_some(probes.liveness),
        ..pod::main_container(cluster, part)
    }
}

/// Builds the container that keeps HAProxy's list of servers up to date.
fn monitor(cluster: &Cluster, part: &Part) -> Container {
    let env = [Some(service(cluster)), proxy_protocol(cluster), monitor_password(cluster)];
    let service = "-service=$(PXC_SERVICE)";
    let command = agent(cluster, ["peer-list", &format!("-on-change={} proxy-set-peers", layout::AGENT), service]);
    let of_image = || words(["/usr/bin/peer-list", "-on-change=/usr/bin/add_pxc_nodes.sh", service]);
    Container {
        args: command.is_none().then(of_image),
        command,
        env: Some(env.into_iter().flatten().collect()),
        resources: given(&part.section.sidecar_resources),
        volume_mounts: Some(mounts(cluster)),
        ..pod::container(cluster, part, "pxc-monit")
    }
}

/// Returns the command that runs the delivered agent, or `None` if the image's own programs run.
fn agent<const N: usize>(cluster: &Cluster, arguments: [&str; N]) -> Option<Vec<String>> {
    cluster.runs_delivered_agent(Component::Proxy).then(|| [words([layout::AGENT]), words(arguments)].concat())
}

fn service(cluster: &Cluster) -> EnvVar {
    variable("PXC_SERVICE", cluster.names.stateful_set(Component::Database))
}

fn proxy_protocol(cluster: &Cluster) -> Option<EnvVar> {
    cluster.proxy_protocol.then(|| variable("IS_PROXY_PROTOCOL", "yes"))
}

/// Returns the variable with the monitor password below `crVersion` 1.7, where Percona's images read it from there.
fn monitor_password(cluster: &Cluster) -> Option<EnvVar> {
    let secret = if cluster.since(1, 6) { &cluster.names.internal_secret } else { &cluster.names.users_secret };
    (!cluster.since(1, 7)).then(|| secret_variable("MONITOR_PASSWORD", secret, Account::Monitor.name()))
}

fn mounts(cluster: &Cluster) -> Vec<VolumeMount> {
    let mounts = [
        Some(mount(CUSTOM, "/etc/haproxy-custom/")),
        Some(mount(AUTO, "/etc/haproxy/pxc")),
        Some(mount(USERS, layout::USERS)),
        cluster.since(1, 9).then(|| mount(&env_volume(cluster), "/etc/mysql/haproxy-env-secret")),
        cluster.runs_delivered_agent(Component::Proxy).then(|| mount(BIN, layout::PROGRAMS)),
    ];
    mounts.into_iter().flatten().collect()
}

/// Returns the name of the env Secret's volume. It is the Secret's name, unless that is not a valid volume name or
/// another volume has it.
fn env_volume(cluster: &Cluster) -> String {
    let secret = cluster.names.env_secret(Component::Proxy);
    let is_taken = [CUSTOM, AUTO, DATA, USERS, HOOK_SCRIPT, BIN].contains(&secret.as_str());
    if names::is_dns_label(&secret) && !is_taken { secret } else { "haproxy-env-secret".to_owned() }
}
