//! ControllerRevisions: the history of a StatefulSet's pod template.

use std::{collections::BTreeSet, sync::Arc};

use k8s_openapi::{
    api::{
        apps::v1::{ControllerRevision, StatefulSet, StatefulSetSpec},
        core::v1::{Pod, PodTemplateSpec},
    },
    apimachinery::pkg::{apis::meta::v1::ObjectMeta, runtime::RawExtension},
};
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    api::{ApiError, Result, selects},
    control::access::{Access, claim, controlled_by, name, namespace},
    ids,
};

pub(super) const POD_LABEL: &str = "controller-revision-hash";

pub(super) struct Revisions {
    /// What the pods were before the rollout began.
    pub(super) current: Arc<ControllerRevision>,
    /// What the spec asks for.
    pub(super) update: Arc<ControllerRevision>,
    /// Oldest first.
    history: Vec<Arc<ControllerRevision>>,
}

impl Revisions {
    /// Makes sure that the newest revision holds the spec's template. Going back to an old template revives its
    /// revision.
    pub(super) fn reconcile(api: &Access, set: &StatefulSet, spec: &StatefulSetSpec) -> Result<Self> {
        let belongs = |revision: &ControllerRevision| selects(&spec.selector, revision.metadata.labels.as_ref());
        let mut history = claim(api, set, belongs)?;
        history.sort_by_key(|revision| revision.revision);
        let newest = history.last().map(|revision| revision.revision).unwrap_or_default();
        let next = newest.saturating_add(1);

        let data = Some(RawExtension(patch(&spec.template)));
        let update = match history.iter().rfind(|revision| revision.data == data) {
            Some(found) if found.revision == newest => found.clone(),
            Some(found) => api.update(&ControllerRevision { revision: next, ..ControllerRevision::clone(found) })?,
            None => api.create(&ControllerRevision { metadata: metadata(api, set, spec), data, revision: next })?,
        };
        let current_name = set.status.as_ref().and_then(|status| status.current_revision.as_deref());
        let current =
            history.iter().find(|revision| Some(name(&***revision)) == current_name).unwrap_or(&update).clone();
        Ok(Self { current, update, history })
    }

    pub(super) fn current_name(&self) -> &str {
        name(&*self.current)
    }

    pub(super) fn update_name(&self) -> &str {
        name(&*self.update)
    }

    /// Deletes the oldest revisions that nothing uses, down to the spec's limit.
    pub(super) fn truncate<'a>(
        &'a self,
        api: &Access,
        spec: &StatefulSetSpec,
        of_pods: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let used: BTreeSet<_> = of_pods.chain([self.current_name(), self.update_name()]).collect();
        let limit = spec.revision_history_limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
        let unused = self.history.iter().rev().map(Arc::as_ref).filter(|revision| !used.contains(name(*revision)));
        unused.skip(limit).try_for_each(|revision| api.delete(revision))
    }
}

pub(super) fn of_pod(pod: &Pod) -> &str {
    pod.labels().get(POD_LABEL).map_or("", String::as_str)
}

pub(super) fn template(revision: &ControllerRevision) -> Result<PodTemplateSpec> {
    let template = revision.data.as_ref().map_or(&Value::Null, |data| &data.0["spec"]["template"]);
    PodTemplateSpec::deserialize(template)
        .map_err(|error| ApiError::internal(format!("revision {} holds no template: {error}", name(revision))))
}

/// A revision holds the strategic merge patch that restores its template.
fn patch(template: &PodTemplateSpec) -> Value {
    json!({ "spec": { "template": { "$patch": "replace", "metadata": template.metadata, "spec": template.spec } } })
}

fn metadata(api: &Access, set: &StatefulSet, spec: &StatefulSetSpec) -> ObjectMeta {
    // The name may be held by a revision of an earlier set, which the garbage collector has yet to reach.
    let mut seed = ids::hash(&patch(&spec.template).to_string());
    let (hash, name) = loop {
        let hash = ids::suffix(seed, 10);
        let name = format!("{}-{hash}", name(set));
        if api.get::<ControllerRevision>(namespace(set), &name).is_none() {
            break (hash, name);
        }
        seed = seed.wrapping_add(1);
    };
    let mut labels = spec.template.metadata.as_ref().and_then(|meta| meta.labels.clone()).unwrap_or_default();
    labels.insert("controller.kubernetes.io/hash".to_owned(), hash);
    ObjectMeta {
        name: Some(name),
        namespace: set.namespace(),
        labels: Some(labels),
        owner_references: controlled_by(set),
        ..Default::default()
    }
}
