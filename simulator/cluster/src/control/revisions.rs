//! ControllerRevisions: the history of a StatefulSet's or a DaemonSet's pod template.

use std::{collections::BTreeSet, sync::Arc};

use k8s_openapi::{
    api::{
        apps::v1::ControllerRevision,
        core::v1::{Pod, PodTemplateSpec},
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, ObjectMeta},
        runtime::RawExtension,
    },
};
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::{Access, BuiltIn, claim, controlled_by, hashed_name, name};
use crate::api::{ApiError, Result, selects};

pub(super) const POD_LABEL: &str = "controller-revision-hash";

/// The owner of a history.
pub(super) struct Workload<'a, K> {
    pub(super) owner: &'a K,
    pub(super) selector: &'a LabelSelector,
    pub(super) template: &'a PodTemplateSpec,
    /// The label under which a revision carries its hash.
    pub(super) hash_label: &'a str,
    /// The revision that its status calls current.
    pub(super) current: Option<&'a str>,
}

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
    pub(super) fn reconcile(api: &Access, workload: &Workload<impl BuiltIn>) -> Result<Self> {
        let belongs = |revision: &ControllerRevision| selects(workload.selector, revision.metadata.labels.as_ref());
        let mut history = claim(api, workload.owner, belongs)?;
        history.sort_by_key(|revision| revision.revision);
        let newest = history.last().map(|revision| revision.revision).unwrap_or_default();
        let next = newest.saturating_add(1);

        let data = Some(RawExtension(patch(workload.template)));
        let update = match history.iter().rfind(|revision| revision.data == data) {
            Some(found) if found.revision == newest => found.clone(),
            Some(found) => api.update(&ControllerRevision { revision: next, ..ControllerRevision::clone(found) })?,
            None => api.create(&ControllerRevision { metadata: metadata(api, workload), data, revision: next })?,
        };
        let current =
            history.iter().find(|revision| Some(name(&***revision)) == workload.current).unwrap_or(&update).clone();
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
        limit: Option<i32>,
        of_pods: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let used: BTreeSet<_> = of_pods.chain([self.current_name(), self.update_name()]).collect();
        let limit = limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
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

fn metadata(api: &Access, workload: &Workload<impl BuiltIn>) -> ObjectMeta {
    let &Workload { owner, template, hash_label, .. } = workload;
    let (hash, name) = hashed_name::<ControllerRevision>(api, owner, &patch(template));
    let mut labels = template.metadata.as_ref().and_then(|meta| meta.labels.clone()).unwrap_or_default();
    labels.insert(hash_label.to_owned(), hash);
    ObjectMeta {
        name: Some(name),
        namespace: owner.namespace(),
        labels: Some(labels),
        owner_references: controlled_by(owner),
        ..Default::default()
    }
}
