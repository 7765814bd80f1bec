//! One type's StatefulSet and pods.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::{
    api::{
        apps::v1::{StatefulSet, StatefulSetPersistentVolumeClaimRetentionPolicy, StatefulSetStatus},
        core::v1::PersistentVolumeClaim,
    },
    apimachinery::pkg::api::resource::Quantity,
};
use quorate_common::{Outline, child::Live};
use serde::Deserialize;

use super::Pod;

/// A StatefulSet that this operator made for the resource.
#[derive(Clone, Debug)]
pub(crate) struct Set {
    pub live: Arc<Live>,
    pub generation: Option<i64>,
    pub annotations: BTreeMap<String, String>,
    pub replicas: u8,
    /// None until its status describes its latest spec.
    pub update_revision: Option<String>,
    /// The size in its claim template, if it has one.
    pub claim_size: Option<Quantity>,
    /// Whether Kubernetes would delete its claims with it.
    pub deletes_claims: bool,
    /// Whether Kubernetes makes a pod only once those before it are ready.
    pub is_ordered: bool,
}

/// Every reconcile decodes this, so the pod template is skipped.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    replicas: i32,
    pod_management_policy: Option<String>,
    persistent_volume_claim_retention_policy: StatefulSetPersistentVolumeClaimRetentionPolicy,
    volume_claim_templates: Vec<PersistentVolumeClaim>,
}

impl Set {
    pub(crate) fn of(live: &Arc<Live>) -> serde_json::Result<Self> {
        let set: Outline<StatefulSet, StatefulSetStatus, Spec> = live.decode()?;
        let (update_revision, spec) = (set.update_revision(), set.spec.unwrap_or_default());
        let size = |claim: PersistentVolumeClaim| claim.spec?.resources?.requests?.remove("storage");
        Ok(Self {
            live: live.clone(),
            update_revision,
            generation: set.metadata.generation,
            annotations: set.metadata.annotations.unwrap_or_default(),
            replicas: crate::crd::small(spec.replicas),
            claim_size: spec.volume_claim_templates.into_iter().find_map(size),
            deletes_claims: spec.persistent_volume_claim_retention_policy.when_deleted.as_deref() == Some("Delete"),
            is_ordered: spec.pod_management_policy.as_deref() == Some("OrderedReady"),
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Workload {
    pub set: Option<Set>,
    /// By rising ordinal.
    pub pods: Vec<Pod>,
}

impl Workload {
    pub(crate) fn pod(&self, ordinal: u8) -> Option<&Pod> {
        self.pods.iter().find(|pod| pod.ordinal == ordinal)
    }

    pub(crate) fn ready(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| pod.is_ready)
    }

    pub(crate) fn is_outdated(&self, pod: &Pod) -> bool {
        self.set.as_ref().and_then(|set| set.update_revision.as_ref()).is_some_and(|newest| *newest != pod.revision)
    }
}
