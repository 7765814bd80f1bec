//! One type's StatefulSet and pods.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetStatus};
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
    /// The last one that every pod was ready on, unless the operator replaces the pods.
    pub current_revision: Option<String>,
}

/// Every reconcile decodes this, so the pod template is skipped.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    replicas: i32,
}

impl Set {
    pub(crate) fn of(live: &Arc<Live>) -> serde_json::Result<Self> {
        let set: Outline<StatefulSet, StatefulSetStatus, Spec> = live.decode()?;
        Ok(Self {
            live: live.clone(),
            update_revision: set.update_revision(),
            generation: set.metadata.generation,
            annotations: set.metadata.annotations.unwrap_or_default(),
            replicas: crate::crd::small(set.spec.unwrap_or_default().replicas),
            current_revision: set.status.and_then(|status| status.current_revision),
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
