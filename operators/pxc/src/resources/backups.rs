//! The pods of the Jobs that take and restore backups, and of the collector.

use k8s_openapi::api::core::v1::{
    ConfigMapProjection, Container, PodSpec, ProjectedVolumeSource, SecretProjection, Volume, VolumeProjection,
};
use quorate_backup_controller::{Staging, Target, pods};
use quorate_common::parts::{empty_dir, words};

use super::{
    Storage, given,
    pieces::{required_secret, secret_keys},
    pod::{self, BIN, USERS},
    stateful_set::database_security,
};
use crate::{
    Settings,
    cluster::{Cluster, Component},
    layout,
};

/// Builds a pod that runs the agent's task in this operator's own image.
pub(crate) fn agent_pod(settings: &Settings) -> PodSpec {
    let agent = pods::agent(&settings.init_image, layout::AGENT_IN_IMAGE);
    PodSpec {
        containers: vec![agent],
        image_pull_secrets: settings.hosting.pull_secrets_after(&[]),
        ..PodSpec::default()
    }
}

pub(crate) fn backup_target(cluster: &Cluster) -> Target {
    let service = cluster.names.stateful_set(Component::Database);
    let host = |ordinal| format!("{}.{service}", cluster.names.pod(Component::Database, ordinal));
    let mut pod = like_the_database(cluster, agent_pod(cluster.settings).containers);
    add_volumes(&mut pod, [(token_volume(cluster), layout::AGENT_SECRET)]);
    Target {
        settings: cluster.spec.backup.clone(),
        members: (0..cluster.database.size).map(host).collect(),
        pod,
        staging: staging(cluster),
        ..Target::default()
    }
}

fn staging(cluster: &Cluster) -> Option<Staging> {
    let section = cluster.database.section;
    let Storage::Claim(data) = Storage::of(section)? else { return None };
    let server = Container {
        command: Some(words([layout::AGENT, "job"])),
        resources: given(&section.resources),
        ..pod::container(cluster, &cluster.database, "")
    };
    // The spec may name the image of an older agent, which would not understand the task.
    let init = Container { image: Some(cluster.settings.init_image.clone()), ..pod::init_container(cluster) };
    let mut pod = PodSpec { init_containers: Some(vec![init]), ..like_the_database(cluster, vec![server]) };
    add_volumes(
        &mut pod,
        [
            (token_volume(cluster), layout::AGENT_SECRET),
            (required_secret(USERS, &cluster.names.internal_secret), layout::USERS),
            (configuration_volume(cluster), layout::USER_CONFIG),
            (empty_dir(BIN), layout::PROGRAMS),
            (empty_dir("tmp"), "/tmp"),
        ],
    );
    let (recipe, claim) = (section.image.clone(), pods::claim_like(data));
    Some(Staging { recipe, claim, mount_path: layout::DATA, pod, ..Staging::default() })
}

/// Builds a pod with the database's privileges, which may run on the database's machines.
fn like_the_database(cluster: &Cluster, mut containers: Vec<Container>) -> PodSpec {
    let section = cluster.database.section;
    containers
        .iter_mut()
        .for_each(|container| container.security_context.clone_from(&section.container_security_context));
    PodSpec {
        containers,
        security_context: section.pod_security_context.clone().or_else(|| Some(database_security(cluster.platform))),
        image_pull_secrets: cluster.settings.hosting.pull_secrets_after(&section.image_pull_secrets),
        node_selector: given(&section.node_selector),
        tolerations: given(&section.tolerations),
        runtime_class_name: given(&section.runtime_class_name),
        ..PodSpec::default()
    }
}

fn add_volumes<const N: usize>(pod: &mut PodSpec, volumes: [(Volume, &str); N]) {
    volumes.into_iter().for_each(|(volume, path)| pods::add_volume(pod, volume, path));
}

/// The Secret also holds the nodes' private key, which no Job needs.
fn token_volume(cluster: &Cluster) -> Volume {
    secret_keys("agent-secret", &cluster.names.agent_secret, &[layout::TOKEN])
}

/// The database's configuration is in a ConfigMap or in a Secret, and this volume has whichever exists.
fn configuration_volume(cluster: &Cluster) -> Volume {
    let (name, optional) = (cluster.names.stateful_set(Component::Database), Some(true));
    let config_map = Some(ConfigMapProjection { name: name.clone(), optional, items: None });
    let secret = Some(SecretProjection { name, optional, items: None });
    let sources =
        vec![VolumeProjection { config_map, ..Default::default() }, VolumeProjection { secret, ..Default::default() }];
    let projected = Some(ProjectedVolumeSource { sources: Some(sources), default_mode: None });
    Volume { name: "config".to_owned(), projected, ..Volume::default() }
}
