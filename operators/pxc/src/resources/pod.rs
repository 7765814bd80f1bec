//! A pod's containers and volumes: the parts that both components share, and those that the user adds.

use k8s_openapi::{
    api::core::v1::{Container, EnvFromSource, PersistentVolumeClaim, ResourceRequirements, SecretEnvSource, Volume},
    apimachinery::pkg::api::resource::Quantity,
};
use quorate_common::parts::{mount, words};

use super::{
    Inputs, Storage, database, given, hook_script,
    pieces::{optional_config_map, required_secret},
    pmm, proxy, storage,
};
use crate::{
    cluster::{Cluster, Component, Part, or},
    crd::Section,
    layout,
    observe::DATA_VOLUME,
};

/// The volume that the init container fills.
pub(super) const BIN: &str = "bin";
pub(super) const USERS: &str = "mysql-users-secret-file";
pub(super) const HOOK_SCRIPT: &str = "hookscript";

#[derive(Default)]
pub(crate) struct Pod {
    pub init: Option<Container>,
    pub containers: Vec<Container>,
    pub volumes: Vec<Volume>,
    pub claims: Vec<PersistentVolumeClaim>,
    /// The user's sidecars, volumes and PVC templates that were left out because their names are already in use.
    pub skipped: Vec<String>,
}

/// Builds the pod from the spec alone, without any Secret. That is enough to know its container and volume names.
pub(crate) fn outline(cluster: &Cluster, part: &Part) -> Pod {
    Pod::new(cluster, part, &Inputs::default())
}

impl Pod {
    pub(super) fn new(cluster: &Cluster, part: &Part, inputs: &Inputs) -> Self {
        let (mut pod, data_volume) = match part.component {
            Component::Database => (database::pod(cluster, part, inputs), DATA_VOLUME),
            Component::Proxy => (proxy::pod(cluster, part, inputs), proxy::DATA),
        };
        if let Some(storage) = Storage::of(part.section) {
            storage.add_to(&mut pod, data_volume);
        }
        if let Some(pmm) = pmm::container(cluster, part, inputs) {
            pod.containers.insert(0, pmm);
            pod.volumes.extend(pmm::authority_volume(cluster, inputs));
        }
        pod.add_sidecars(cluster, part.section);
        pod.add_sidecar_volumes(part.section);
        pod
    }

    pub(crate) fn has_volume(&self, name: &str) -> bool {
        self.volumes.iter().any(|volume| volume.name == name)
            || self.claims.iter().any(|claim| claim.metadata.name.as_deref() == Some(name))
    }

    fn add_sidecars(&mut self, cluster: &Cluster, section: &Section) {
        for sidecar in &section.sidecars {
            // The PMM container's name is reserved even while it is left out for lack of a key in the users Secret.
            let is_pmm = sidecar.name == pmm::CONTAINER && pmm::is_wanted(cluster);
            if is_pmm || self.init.iter().chain(&self.containers).any(|other| other.name == sidecar.name) {
                self.skipped.push(format!("the sidecar {}", sidecar.name));
            } else {
                self.containers.push(sidecar.clone());
            }
        }
    }

    fn add_sidecar_volumes(&mut self, section: &Section) {
        for volume in &section.sidecar_volumes {
            if self.has_volume(&volume.name) {
                self.skipped.push(format!("the volume {}", volume.name));
            } else {
                self.volumes.push(volume.clone());
            }
        }
        for claim in &section.sidecar_pvcs {
            let name = claim.metadata.name.as_deref().unwrap_or_default();
            if self.has_volume(name) {
                self.skipped.push(format!("the claim {name}"));
            } else {
                self.claims.push(storage::template(&claim.metadata, claim.spec.clone().unwrap_or_default()));
            }
        }
    }
}

pub(super) fn pull_policy(given: &str) -> Option<String> {
    Some(or(given, "Always").to_owned())
}

/// Builds a container with the fields shared by all containers that run the section's image.
pub(super) fn container(cluster: &Cluster, part: &Part, name: &str) -> Container {
    Container {
        name: name.to_owned(),
        image: Some(part.section.image.clone()),
        image_pull_policy: pull_policy(&part.section.image_pull_policy),
        security_context: part.section.container_security_context.clone(),
        env_from: cluster.since(1, 9).then(|| env_from(cluster, part.component)),
        ..Container::default()
    }
}

/// Builds the container that runs the server.
pub(super) fn main_container(cluster: &Cluster, part: &Part) -> Container {
    let lifecycle = &part.section.lifecycle;
    Container {
        resources: given(&part.section.resources),
        lifecycle: (lifecycle.post_start.is_some() || lifecycle.pre_stop.is_some()).then(|| lifecycle.clone()),
        ..container(cluster, part, part.component.name())
    }
}

pub(super) fn env_from(cluster: &Cluster, component: Component) -> Vec<EnvFromSource> {
    let secret = SecretEnvSource { name: cluster.names.env_secret(component), optional: Some(true) };
    vec![EnvFromSource { secret_ref: Some(secret), ..EnvFromSource::default() }]
}

pub(crate) const INIT_CONTAINER: &str = "pxc-init";

/// Builds the init container. It takes its settings from the database's section, even in HAProxy's pods.
pub(super) fn init_container(cluster: &Cluster) -> Container {
    let database = cluster.database.section;
    let resources = match &cluster.spec.init_container.resources {
        Some(resources) => resources.clone(),
        None if cluster.since(1, 14) => {
            let limits = [("cpu", "50m"), ("memory", "50M")].map(|(name, it)| (name.to_owned(), Quantity(it.into())));
            ResourceRequirements { limits: Some(limits.into()), ..Default::default() }
        }
        None => database.resources.clone(),
    };
    Container {
        name: INIT_CONTAINER.to_owned(),
        image: Some(cluster.init_image.to_owned()),
        // A release's tag never changes, and with `Always` an outage of the registry would block every restart.
        image_pull_policy: match database.image_pull_policy.as_str() {
            given if given == "Never" || (cluster.names_init_image() && !given.is_empty()) => Some(given.to_owned()),
            _ => Some("IfNotPresent".to_owned()),
        },
        command: Some(words(["/pxc-init-entrypoint.sh"])),
        security_context: database.container_security_context.clone(),
        resources: given(&resources),
        volume_mounts: Some(vec![mount(BIN, layout::DATA)]),
        ..Container::default()
    }
}

/// Builds the volume with the user's configuration: the Secret if there is one, or else an optional ConfigMap.
pub(super) fn config_volume(name: &str, cluster: &Cluster, component: Component, inputs: &Inputs) -> Volume {
    let source = cluster.names.stateful_set(component);
    if inputs.config_secret.is_some() { required_secret(name, &source) } else { optional_config_map(name, &source) }
}

pub(super) fn hook_script_volume(cluster: &Cluster, part: &Part) -> Option<Volume> {
    hook_script(cluster, part).map(|_| optional_config_map(HOOK_SCRIPT, &cluster.names.hook_script(part.component)))
}
