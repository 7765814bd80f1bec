//! Builds the pod of a Job or of a collector, from the operator's own pod and the user's choices.

use std::collections::BTreeMap;

use itertools::Itertools;
use k8s_openapi::{
    api::core::v1::{
        PersistentVolumeClaimVolumeSource, PodSpec, PodTemplateSpec, Probe, ResourceRequirements, SecretVolumeSource,
        TCPSocketAction, Volume,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::api::ObjectMeta;
use quorate_backup::{Mount, Place, Task, transfer};
use quorate_common::{
    hosting::pull_secrets,
    names::is_label_value,
    parts::{given, item, pairs},
};

use super::Claim;
use crate::{
    Database, Staging,
    crd::JobPod,
    keys,
    pods::{add_volume, json_variable},
};

/// The name of the container that runs the task.
pub(super) const CONTAINER: &str = "backup";
const SCRATCH: &str = "scratch";

type Labels = BTreeMap<String, String>;

/// Returns the labels of every such pod. They match none of the cluster's Services or PodDisruptionBudgets.
pub(crate) fn labels<D: Database>(cluster: &str) -> Labels {
    let mut labels = pairs([(keys::MANAGED_BY, D::MANAGED_BY), (keys::COMPONENT, keys::COMPONENT_VALUE)]);
    if is_label_value(cluster) {
        labels.insert(keys::CLUSTER.to_owned(), cluster.to_owned());
        labels.extend(D::job_labels(cluster));
    }
    labels
}

impl JobPod {
    /// Fills in what the user has left open from `pod`, so that the choices can be used later without the cluster.
    pub(crate) fn completed_from(mut self, pod: &PodSpec) -> Self {
        let (own, container) = (&mut self.settings, pod.containers.first());
        own.pod_security_context = own.pod_security_context.take().or(pod.security_context.clone());
        own.container_security_context =
            own.container_security_context.take().or(container.and_then(|it| it.security_context.clone()));
        own.tolerations = given(own.tolerations.clone()).or(pod.tolerations.clone()).unwrap_or_default();
        own.node_selector = given(own.node_selector.clone()).or(pod.node_selector.clone()).unwrap_or_default();
        own.runtime_class_name =
            given(own.runtime_class_name.clone()).or(pod.runtime_class_name.clone()).unwrap_or_default();
        let secrets = pod.image_pull_secrets.iter().flatten().chain(&self.image_pull_secrets);
        self.image_pull_secrets = pull_secrets(secrets.map(|secret| &secret.name)).unwrap_or_default();
        self
    }
}

/// Builds a pod that runs `task`. `base` is the operator's pod.
pub(crate) fn template(base: &PodSpec, chosen: &JobPod, own_labels: &Labels, task: &Task) -> PodTemplateSpec {
    let JobPod { settings, service_account_name, image_pull_secrets } = chosen.clone().completed_from(base);
    let mut pod = PodSpec {
        automount_service_account_token: Some(false),
        enable_service_links: Some(false),
        service_account_name: given(service_account_name),
        image_pull_secrets: given(image_pull_secrets),
        security_context: settings.pod_security_context,
        affinity: settings.affinity.or_else(|| base.affinity.clone()),
        tolerations: given(settings.tolerations),
        node_selector: given(settings.node_selector),
        topology_spread_constraints: given(settings.topology_spread_constraints),
        priority_class_name: given(settings.priority_class_name),
        scheduler_name: given(settings.scheduler_name),
        runtime_class_name: given(settings.runtime_class_name),
        ..base.clone()
    };
    for container in pod.init_containers.iter_mut().flatten().chain(&mut pod.containers) {
        container.security_context.clone_from(&settings.container_security_context);
    }
    if let Some(container) = pod.containers.first_mut() {
        CONTAINER.clone_into(&mut container.name);
        container.resources = settings.resources.or(container.resources.take());
        container.env.get_or_insert_default().push(json_variable(Task::VARIABLE, task));
    }
    let is_read_only = |needed| match task {
        Task::StageMember { volume, .. } => needed == Mount::Claim(&volume.bucket),
        other => matches!(other, Task::Stage { .. }),
    };
    for (index, needed) in task.places().into_iter().flat_map(Place::mounts).sorted().dedup().enumerate() {
        let path = format!("{}/{}", Mount::ROOT, needed.directory().display());
        add_volume(
            &mut pod,
            Volume { name: format!("storage-{index}"), ..volume(needed, is_read_only(needed)) },
            &path,
        );
    }
    let labels = settings.labels.into_iter().chain(own_labels.clone()).collect();
    let metadata =
        ObjectMeta { labels: Some(labels), annotations: given(settings.annotations), ..ObjectMeta::default() };
    PodTemplateSpec { metadata: Some(metadata), spec: Some(pod) }
}

/// Works as [`template`] does, for a pod that has the engine's tools and the scratch claim. If it serves the copy or
/// applies logs, it is ready while it listens on the transfer port.
pub(crate) fn on_scratch(
    staging: &Staging,
    scratch: &Claim,
    (chosen, resources): (&JobPod, Option<&ResourceRequirements>),
    own_labels: &Labels,
    task: &Task,
) -> PodTemplateSpec {
    let (mut base, mut chosen) = (with_scratch(&staging.pod, staging, &scratch.name), chosen.clone());
    // A storage's resources are meant for a Job that only copies, and this one runs a database server.
    chosen.settings.resources = resources.cloned();
    if matches!(task, Task::Serve { .. } | Task::Stage { replay: Some(_), .. }) {
        be_ready_while_listening(&mut base);
    }
    template(&base, &chosen, own_labels, task)
}

/// Builds a pod that mounts a member's claim. It keeps the user and the placement of `base`, which are the member's.
pub(crate) fn for_member(base: &PodSpec, chosen: &JobPod, own_labels: &Labels, task: &Task) -> PodTemplateSpec {
    let mut kept = JobPod { image_pull_secrets: chosen.image_pull_secrets.clone(), ..JobPod::default() };
    kept.settings.labels.clone_from(&chosen.settings.labels);
    kept.settings.annotations.clone_from(&chosen.settings.annotations);
    let mut base = base.clone();
    if *task == Task::Send {
        be_ready_while_listening(&mut base);
    }
    template(&base, &kept, own_labels, task)
}

/// Mounts a claim where the agent expects its scratch volume.
pub(crate) fn with_scratch(base: &PodSpec, staging: &Staging, claim: &str) -> PodSpec {
    let mut pod = base.clone();
    add_volume(&mut pod, Volume { name: SCRATCH.to_owned(), ..volume(Mount::Claim(claim), false) }, staging.mount_path);
    pod
}

/// Mounts the Secret with the token for transfers.
pub(super) fn add_token(pod: &mut PodSpec, secret: &str) {
    let secret = Some(SecretVolumeSource { secret_name: Some(secret.to_owned()), ..SecretVolumeSource::default() });
    add_volume(pod, Volume { name: "transfer".to_owned(), secret, ..Volume::default() }, Mount::TOKEN_DIRECTORY);
}

fn be_ready_while_listening(pod: &mut PodSpec) {
    if let Some(container) = pod.containers.first_mut() {
        let tcp_socket = Some(TCPSocketAction { port: IntOrString::Int(transfer::PORT.into()), host: None });
        container.readiness_probe = Some(Probe { tcp_socket, period_seconds: Some(1), ..Probe::default() });
    }
}

/// Secrets are optional, so that a missing one is reported by the Job and does not keep its pod from starting.
fn volume(needed: Mount, is_read_only: bool) -> Volume {
    let secret = |name: &str, items| {
        let source =
            SecretVolumeSource { secret_name: Some(name.to_owned()), optional: Some(true), items, default_mode: None };
        Volume { secret: Some(source), ..Volume::default() }
    };
    match needed {
        Mount::Secret(name) => secret(name, None),
        Mount::SecretKey(name, key) => secret(name, Some(vec![item(key, key)])),
        Mount::Claim(name) => {
            let source =
                PersistentVolumeClaimVolumeSource { claim_name: name.to_owned(), read_only: given(is_read_only) };
            Volume { persistent_volume_claim: Some(source), ..Volume::default() }
        }
    }
}
