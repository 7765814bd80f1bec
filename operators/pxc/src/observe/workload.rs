//! What the operator reads of a StatefulSet. Every reconcile does, so most of the pod template is skipped.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::{
    apps::v1::{StatefulSet, StatefulSetStatus},
    core::v1::{HostPathVolumeSource, PersistentVolumeClaim},
};
use quorate_common::{Outline, child::Live};
use serde::Deserialize;

use super::{DATA_VOLUME, Pod};

/// A StatefulSet that this operator made for the resource.
#[derive(Clone, Debug)]
pub(crate) struct Set {
    pub live: Arc<Live>,
    pub replicas: u32,
    /// None until its status describes its latest spec.
    pub update_revision: Option<String>,
    pub pod_annotations: BTreeMap<String, String>,
    pub claim_templates: Vec<PersistentVolumeClaim>,
    pub data_host_path: Option<String>,
    pub database_image: Option<String>,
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
#[serde(default, rename_all = "camelCase")]
struct SetSpec {
    replicas: u32,
    template: Template,
    volume_claim_templates: Vec<PersistentVolumeClaim>,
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

impl Set {
    pub(super) fn of(live: &Arc<Live>) -> serde_json::Result<Self> {
        let mut set: Outline<StatefulSet, StatefulSetStatus, SetSpec> = live.decode()?;
        let spec = set.spec.take().unwrap_or_default();
        let PodSpec { containers, volumes } = spec.template.spec;
        Ok(Self {
            live: live.clone(),
            replicas: spec.replicas,
            update_revision: set.update_revision(),
            pod_annotations: spec.template.metadata.annotations,
            claim_templates: spec.volume_claim_templates,
            data_host_path: volumes
                .into_iter()
                .find(|it| it.name == DATA_VOLUME)
                .and_then(|it| Some(it.host_path?.path)),
            database_image: containers.into_iter().find(|it| it.name == "pxc").and_then(|it| it.image),
        })
    }
}

/// One component's StatefulSet and pods.
#[derive(Clone, Debug, Default)]
pub(crate) struct Workload {
    pub set: Option<Set>,
    /// By rising ordinal.
    pub pods: Vec<Pod>,
}

impl Workload {
    pub(crate) fn pod(&self, ordinal: u32) -> Option<&Pod> {
        self.pods.iter().find(|pod| pod.ordinal == ordinal)
    }

    /// One more than the highest ordinal that has a pod.
    pub(crate) fn extent(&self) -> u32 {
        self.pods.last().map_or(0, |pod| pod.ordinal.saturating_add(1))
    }

    pub(crate) fn is_outdated(&self, pod: &Pod) -> bool {
        self.set.as_ref().and_then(|set| set.update_revision.as_ref()).is_some_and(|newest| *newest != pod.revision)
    }

    pub(crate) fn has_primary(&self) -> bool {
        self.pods.iter().any(Pod::is_primary)
    }
}
