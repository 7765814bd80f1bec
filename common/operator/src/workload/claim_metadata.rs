//! Carries the labels and annotations of a PVC template to the PVCs, because the template itself cannot be changed.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{ResourceExt, api::ObjectMeta};
use serde_json::{Map, Value, json};

type Pairs = BTreeMap<String, String>;

/// The labels and annotations of a PVC.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClaimMetadata {
    /// Its labels.
    pub labels: Pairs,
    /// Its annotations.
    pub annotations: Pairs,
}

impl ClaimMetadata {
    /// Reads them from a PVC's metadata.
    pub fn of(metadata: &ObjectMeta) -> Self {
        Self {
            labels: metadata.labels.clone().unwrap_or_default(),
            annotations: metadata.annotations.clone().unwrap_or_default(),
        }
    }

    /// Returns the merge patch that gives the PVC what the template `wanted` has, and removes what only the live
    /// template has. The labels in `selector` are left alone, because the StatefulSet sets those itself.
    pub fn patch(
        &self,
        wanted: &PersistentVolumeClaim,
        live: &PersistentVolumeClaim,
        selector: &Pairs,
    ) -> Option<Value> {
        let mut labels = changes(&self.labels, wanted.labels(), live.labels());
        labels.retain(|key, _| !selector.contains_key(key));
        let annotations = changes(&self.annotations, wanted.annotations(), live.annotations());
        let is_due = !labels.is_empty() || !annotations.is_empty();
        is_due.then(|| json!({"metadata": {"labels": labels, "annotations": annotations}}))
    }
}

fn changes(present: &Pairs, wanted: &Pairs, live: &Pairs) -> Map<String, Value> {
    let keys = wanted.keys().chain(live.keys()).filter(|key| present.get(*key) != wanted.get(*key));
    keys.map(|key| (key.clone(), json!(wanted.get(key)))).collect()
}

/// Returns the template with the labels and annotations of the live one.
pub fn with_live_metadata(mut template: PersistentVolumeClaim, live: &PersistentVolumeClaim) -> PersistentVolumeClaim {
    template.metadata.labels.clone_from(&live.metadata.labels);
    template.metadata.annotations.clone_from(&live.metadata.annotations);
    template
}
