//! The database's pod.

use k8s_openapi::api::core::v1::{Container, EnvVar, Volume, VolumeMount};
use quorate_accounts::exporter::Metrics;
use quorate_common::parts::{empty_dir, field_variable, mount, words};

use super::{
    Inputs,
    pieces::{Port, container_ports, optional_config_map, optional_secret, required_secret, variable},
    pod::{self, BIN, HOOK_SCRIPT, Pod, USERS},
    probes::Probes,
};
use crate::{
    cluster::{Cluster, Component, Part},
    layout,
    observe::DATA_VOLUME,
};

const PORTS: &[Port] = &[
    Port::MYSQL,
    Port { name: "sst", number: 4444 },
    Port { name: "write-set", number: 4567 },
    Port { name: "ist", number: 4568 },
    Port::ADMIN,
    Port::MYSQLX,
];

pub(super) fn pod(cluster: &Cluster, part: &Part, inputs: &Inputs) -> Pod {
    let (volumes, mut mounts): (_, Vec<_>) = volumes(cluster, part, inputs).into_iter().unzip();
    mounts.insert(0, mount(DATA_VOLUME, layout::DATA));
    let probes = Probes::of(cluster, part);
    let server = Container {
        command: Some(words([layout::AGENT, "node"])),
        ports: Some(container_ports(cluster, PORTS)),
        env: Some(variables(cluster, &probes, inputs)),
        volume_mounts: Some(mounts),
        readiness_probe: Some(probes.readiness),
        liveness_probe: Some(probes.liveness),
        ..pod::main_container(cluster, part)
    };
    // Database pods have the init container at every `crVersion`, because the server cannot run without the agent.
    Pod {
        init: Some(pod::init_container(cluster)),
        containers: [server].into_iter().chain(exporter(cluster, part, inputs)).collect(),
        volumes,
        ..Pod::default()
    }
}

fn exporter(cluster: &Cluster, part: &Part, inputs: &Inputs) -> Option<Container> {
    let (metrics, image) = (Metrics::wanted(cluster.spec.metrics.as_ref())?, &cluster.settings.exporter_image);
    let exporter = metrics.container(&cluster.names.resource, image, inputs.tls.is_some());
    Some(Container {
        security_context: part.section.container_security_context.clone().or(exporter.security_context),
        ..exporter
    })
}

fn volumes(cluster: &Cluster, part: &Part, inputs: &Inputs) -> Vec<(Volume, VolumeMount)> {
    let names = &cluster.names;
    let at = |path, volume: Volume| {
        let mount = mount(&volume.name, path);
        (volume, mount)
    };
    let mut volumes = vec![
        at(layout::USER_CONFIG, pod::config_volume("config", cluster, Component::Database, inputs)),
        at("/tmp", empty_dir("tmp")),
        at(layout::SSL, optional_secret("ssl", &names.ssl_secret)),
        at(layout::SSL_INTERNAL, optional_secret("ssl-internal", &names.ssl_internal_secret)),
        at(layout::USERS, required_secret(USERS, &names.internal_secret)),
        at(layout::AUTO_CONFIG, optional_config_map("auto-config", &names.auto_config())),
    ];
    volumes.extend(pod::hook_script_volume(cluster, part).map(|it| (it, mount(HOOK_SCRIPT, layout::HOOK_SCRIPT))));
    volumes.push(at(layout::PROGRAMS, empty_dir(BIN)));
    volumes.push(at(layout::AGENT_SECRET, required_secret("agent-secret", &names.agent_secret)));
    volumes
}

fn variables(cluster: &Cluster, probes: &Probes, inputs: &Inputs) -> Vec<EnvVar> {
    let mut env =
        vec![variable("PXC_SERVICE", cluster.names.unready_service()), variable("CLUSTER_HASH", cluster_hash(cluster))];
    env.extend(probes.timeouts());
    env.extend([
        field_variable(layout::POD_NAME, "metadata.name"),
        field_variable(layout::POD_NAMESPACE, "metadata.namespace"),
        field_variable(layout::POD_UID, "metadata.uid"),
        field_variable(layout::POD_IP, "status.podIP"),
        variable(layout::TLS, inputs.tls.is_some()),
    ]);
    env.extend(cluster.backups().wants_logs().then(|| variable(layout::KEEPS_LOGS, true)));
    env
}

/// Returns the seven digits that start each server's id. They come from the resource's UID, so that the ids of two
/// clusters differ.
fn cluster_hash(cluster: &Cluster) -> u32 {
    let bits = u32::from_str_radix(&quorate_core::text::digest(cluster.uid.as_bytes(), 8), 16).unwrap_or_default();
    1_000_000 + bits % 9_000_000
}
