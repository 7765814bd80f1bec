//! What the database operators read of a StatefulSet. Every pass decodes this, so most of the pod template is skipped.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::{
    apps::v1::{StatefulSet, StatefulSetPersistentVolumeClaimRetentionPolicy, StatefulSetStatus},
    core::v1::{HostPathVolumeSource, PersistentVolumeClaim},
};
use serde::Deserialize;
use serde_json::Value;

use crate::{Partial, child::Live, reconcile::Step};

/// A StatefulSet that this operator made.
#[derive(Clone, Debug)]
pub struct StatefulSetInfo {
    /// The whole object.
    pub live: Arc<Live>,
    /// Its generation.
    pub generation: Option<i64>,
    /// Its annotations.
    pub annotations: BTreeMap<String, String>,
    /// How many pods its spec asks for.
    pub replicas: u32,
    /// The revision that its pods should have. It is `None` until its status describes its latest spec.
    pub update_revision: Option<String>,
    /// Its PVC templates.
    pub claim_templates: Vec<PersistentVolumeClaim>,
    /// Whether Kubernetes would delete its PVCs with it.
    pub deletes_claims: bool,
    /// Whether Kubernetes creates a pod only once those before it are ready.
    pub is_ordered: bool,
    /// The Service under which its pods have their DNS names.
    pub service_name: String,
    /// The annotations of its pod template.
    pub pod_annotations: BTreeMap<String, String>,
    /// The image of each container, by the container's name.
    pub images: BTreeMap<String, String>,
    /// The path of each hostPath volume, by the volume's name.
    pub host_paths: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    replicas: u32,
    service_name: String,
    pod_management_policy: String,
    persistent_volume_claim_retention_policy: StatefulSetPersistentVolumeClaimRetentionPolicy,
    volume_claim_templates: Vec<PersistentVolumeClaim>,
    template: Template,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Template {
    metadata: Metadata,
    spec: PodSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodSpec {
    containers: Vec<Container>,
    volumes: Vec<Volume>,
}

#[derive(Deserialize)]
struct Container {
    name: String,
    image: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Volume {
    name: String,
    host_path: Option<HostPathVolumeSource>,
}

impl StatefulSetInfo {
    /// Reads `live`.
    pub fn of(live: &Arc<Live>) -> serde_json::Result<Self> {
        let Partial::<StatefulSet, StatefulSetStatus, Spec> { metadata, spec, status, .. } = live.decode()?;
        let spec = spec.unwrap_or_default();
        let PodSpec { containers, volumes } = spec.template.spec;
        let current_status = status.filter(|it| it.observed_generation == metadata.generation);
        Ok(Self {
            live: live.clone(),
            generation: metadata.generation,
            annotations: metadata.annotations.unwrap_or_default(),
            replicas: spec.replicas,
            update_revision: current_status.and_then(|it| it.update_revision),
            claim_templates: spec.volume_claim_templates,
            deletes_claims: spec.persistent_volume_claim_retention_policy.when_deleted.as_deref() == Some("Delete"),
            service_name: spec.service_name,
            is_ordered: spec.pod_management_policy == "OrderedReady",
            pod_annotations: spec.template.metadata.annotations,
            images: containers.into_iter().filter_map(|it| Some((it.name, it.image?))).collect(),
            host_paths: volumes.into_iter().filter_map(|it| Some((it.name, it.host_path?.path))).collect(),
        })
    }

    /// Returns the step that sends it a merge patch. The patch fails rather than change a later one of the same name.
    pub fn patch<A>(&self, mut patch: Value) -> Step<A> {
        patch["metadata"]["uid"] = self.live.uid().into();
        Step::Patch(self.live.kind(), self.live.name().to_owned(), patch)
    }

    /// Returns the step that changes its size and nothing else.
    pub fn scale<A>(&self, replicas: u32) -> Step<A> {
        self.patch(serde_json::json!({"spec": {"replicas": replicas}}))
    }
}
