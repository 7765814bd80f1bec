//! A Deployment's ReplicaSets: recognising, making, resizing and numbering them.

use k8s_openapi::{
    api::{
        apps::v1::{ReplicaSet, ReplicaSetSpec},
        core::v1::PodTemplateSpec,
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::ResourceExt;
use serde_json::json;

use super::{Run, sizes::Size};
use crate::{
    api::{REVISION_ANNOTATION, Result},
    control::access::{controlled_by, hashed_name},
};

const HASH_LABEL: &str = "pod-template-hash";
const ANNOTATION_PREFIX: &str = "deployment.kubernetes.io/";
const DESIRED_ANNOTATION: &str = "deployment.kubernetes.io/desired-replicas";
const MAX_ANNOTATION: &str = "deployment.kubernetes.io/max-replicas";
const HISTORY_ANNOTATION: &str = "deployment.kubernetes.io/revision-history";
const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

fn number(set: &ReplicaSet, annotation: &str) -> Option<i64> {
    set.annotations().get(annotation)?.parse().ok()
}

pub(super) fn revision(set: &ReplicaSet) -> i64 {
    number(set, REVISION_ANNOTATION).unwrap_or(0)
}

pub(super) fn size(set: &ReplicaSet) -> Size {
    let wanted = set.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(0);
    let available = set.status.as_ref().and_then(|status| status.available_replicas).unwrap_or(0);
    Size { wanted: wanted.into(), available: available.min(wanted).into() }
}

pub(super) fn is_observed(set: &ReplicaSet) -> bool {
    set.status.as_ref().is_some_and(|status| status.observed_generation == set.metadata.generation)
}

/// Whether the set was made from this template.
pub(super) fn runs(set: &ReplicaSet, template: &PodTemplateSpec) -> bool {
    let own = set.spec.as_ref().and_then(|spec| spec.template.as_ref());
    own.is_some_and(|own| own.spec == template.spec && with_hash(own, "") == with_hash(template, ""))
}

fn with_hash(template: &PodTemplateSpec, hash: &str) -> ObjectMeta {
    let mut meta = template.metadata.clone().unwrap_or_default();
    meta.labels.get_or_insert_default().insert(HASH_LABEL.to_owned(), hash.to_owned());
    meta
}

impl Run<'_> {
    /// Whether the Deployment has been scaled since this set, which has replicas, was last resized.
    pub(super) fn was_sized_for_another_count(&self, set: &ReplicaSet) -> bool {
        size(set).wanted > 0 && number(set, DESIRED_ANNOTATION).is_some_and(|count| count != self.bounds.replicas)
    }

    pub(super) fn create_set(&self, replicas: i64) -> Result<()> {
        let template = &self.spec.template;
        let (hash, name) = hashed_name::<ReplicaSet>(self.api, self.deployment, &json!(template));
        let pod_meta = with_hash(template, &hash);
        let mut selector = self.spec.selector.clone();
        selector.match_labels.get_or_insert_default().insert(HASH_LABEL.to_owned(), hash);
        let metadata = ObjectMeta {
            name: Some(name),
            namespace: self.deployment.namespace(),
            labels: pod_meta.labels.clone(),
            owner_references: controlled_by(self.deployment),
            ..Default::default()
        };
        let template = Some(PodTemplateSpec { metadata: Some(pod_meta), spec: template.spec.clone() });
        let spec = Some(ReplicaSetSpec { selector, template, ..Default::default() });
        let mut set = ReplicaSet { metadata, spec, status: None };
        self.set_size(&mut set, replicas);
        self.make_current(&mut set);
        self.api.create(&set).map(drop)
    }

    /// `sizes` is in the order of [`Run::sets`].
    pub(super) fn resize(&self, sizes: &[Size]) -> Result<()> {
        for (index, (set, next)) in self.sets().zip(sizes).enumerate() {
            let mut updated = set.clone();
            if next.wanted > 0 || size(set).wanted > 0 {
                self.set_size(&mut updated, next.wanted);
            }
            if index == self.old.len() {
                self.make_current(&mut updated);
            }
            if updated != *set {
                self.api.update(&updated)?;
            }
        }
        Ok(())
    }

    fn set_size(&self, set: &mut ReplicaSet, replicas: i64) {
        set.spec.get_or_insert_default().replicas = Some(replicas.try_into().unwrap_or(i32::MAX));
        set.annotations_mut().extend([
            (DESIRED_ANNOTATION.to_owned(), self.bounds.replicas.to_string()),
            (MAX_ANNOTATION.to_owned(), self.bounds.max_total.to_string()),
        ]);
    }

    /// Gives a set the highest revision, and what the Deployment hands down outside its template.
    fn make_current(&self, set: &mut ReplicaSet) {
        set.spec.get_or_insert_default().min_ready_seconds = self.spec.min_ready_seconds;
        let next = self.old.last().map_or(0, |newest| revision(newest)).saturating_add(1);
        let is_behind = revision(set) < next;
        let annotations = set.annotations_mut();
        let mut inherited = self.deployment.annotations().clone();
        inherited.retain(|key, _| !key.starts_with(ANNOTATION_PREFIX) && key != LAST_APPLIED_ANNOTATION);
        annotations.extend(inherited);
        if is_behind && let Some(former) = annotations.insert(REVISION_ANNOTATION.to_owned(), next.to_string()) {
            let history = annotations.entry(HISTORY_ANNOTATION.to_owned()).or_default();
            *history = if history.is_empty() { former } else { format!("{history},{former}") };
        }
    }
}
