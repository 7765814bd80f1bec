//! Parts of the pods that an operator describes in a [`crate::Target`].

use k8s_openapi::{
    api::core::v1::{
        Container, EnvVar, PersistentVolumeClaimSpec, PodAffinityTerm, PodSpec, ResourceRequirements, Volume,
    },
    apimachinery::pkg::api::resource::Quantity,
};
use quorate_common::{
    parts::{mount, pairs, selecting, variable, words},
    quantity,
};

/// The memory that a Job's agent may need beside the engine's tools.
const AGENT_BYTES: u64 = 128 << 20;

/// Builds a container that runs the task with the agent at `path` of `image`.
pub fn agent(image: &str, path: &str) -> Container {
    // A ResourceQuota refuses a pod without these. The agent's memory does not grow with the data.
    let amounts = |cpu: &str, memory: &str| {
        Some([("cpu", cpu), ("memory", memory)].map(|(name, it)| (name.to_owned(), Quantity(it.to_owned()))).into())
    };
    let resources =
        ResourceRequirements { requests: amounts("20m", "96Mi"), limits: amounts("2", "512Mi"), claims: None };
    Container {
        resources: Some(resources),
        image: Some(image.to_owned()),
        image_pull_policy: Some("IfNotPresent".to_owned()),
        command: Some(words([path, "job"])),
        ..Container::default()
    }
}

/// Returns a database's requests and limits, with room for the agent in the limit of memory.
pub fn with_room_for_agent(mut resources: ResourceRequirements) -> ResourceRequirements {
    if let Some(limit) = resources.limits.as_mut().and_then(|limits| limits.get_mut("memory"))
        && let Some(bytes) = quantity::whole(&limit.0)
    {
        *limit = Quantity(format!("{}Mi", bytes.saturating_add(AGENT_BYTES).div_ceil(1 << 20)));
    }
    ResourceRequirements { claims: None, ..resources }
}

/// Builds a variable that holds `value` as JSON.
pub fn json_variable(name: &str, value: &impl serde::Serialize) -> EnvVar {
    // Kubernetes would expand `$(NAME)` in the value, so the dollar sign is written as a JSON escape.
    variable(name, serde_json::json!(value).to_string().replace('$', r"\u0024"))
}

/// Adds a volume to a pod, and mounts it in the first container.
pub fn add_volume(pod: &mut PodSpec, volume: Volume, path: &str) {
    if let Some(container) = pod.containers.first_mut() {
        container.volume_mounts.get_or_insert_default().push(mount(&volume.name, path));
    }
    pod.volumes.get_or_insert_default().push(volume);
}

/// Has a pod run on the machine of the StatefulSet's pod `member`, so that it can mount the same claim.
pub fn place_beside(pod: &mut PodSpec, member: &str) {
    let term = PodAffinityTerm {
        label_selector: Some(selecting(pairs([("statefulset.kubernetes.io/pod-name", member)]))),
        topology_key: "kubernetes.io/hostname".to_owned(),
        ..PodAffinityTerm::default()
    };
    let together = pod.affinity.get_or_insert_default().pod_affinity.get_or_insert_default();
    together.required_during_scheduling_ignored_during_execution = Some(vec![term]);
}

/// Returns the spec of an empty claim with the class, the access modes and the size of `data`.
pub fn claim_like(data: &PersistentVolumeClaimSpec) -> PersistentVolumeClaimSpec {
    PersistentVolumeClaimSpec {
        storage_class_name: data.storage_class_name.clone(),
        access_modes: data.access_modes.clone(),
        resources: data.resources.clone(),
        ..PersistentVolumeClaimSpec::default()
    }
}

/// Whether a claim with this spec cannot be mounted by a second pod.
pub fn is_for_one_pod(claim: &PersistentVolumeClaimSpec) -> bool {
    claim.access_modes.iter().flatten().any(|mode| mode == "ReadWriteOncePod")
}
