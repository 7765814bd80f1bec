//! Making and removing one member of a StatefulSet: a pod with a stable identity, and its claims.

use k8s_openapi::{
    api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimVolumeSource, Pod, Volume},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::ResourceExt;

use super::{Run, revisions};
use crate::{
    api::{ApiError, Result},
    control::{
        access::{controlled_by, is_terminating, name, namespace},
        pods,
    },
};

pub(super) fn ordinal(set: &str, pod: &str) -> Option<i64> {
    let digits = pod.strip_prefix(set)?.strip_prefix('-')?;
    digits.parse::<u32>().ok().filter(|ordinal| ordinal.to_string() == digits).map(i64::from)
}

impl Run<'_> {
    fn claim_templates(&self) -> &[PersistentVolumeClaim] {
        self.spec.volume_claim_templates.as_deref().unwrap_or_default()
    }

    fn claim_name(&self, template: &PersistentVolumeClaim, ordinal: i64) -> String {
        format!("{}-{}-{ordinal}", name(template), name(self.set))
    }

    /// A pod that the rollout has not reached comes back as it was.
    fn is_held_back(&self, ordinal: i64) -> bool {
        let current = self.set.status.as_ref().and_then(|status| status.current_replicas).unwrap_or(0);
        self.rolls() && ordinal < self.partition().unwrap_or(self.ordinals().start + i64::from(current))
    }

    pub(super) fn create_member(&mut self, ordinal: i64) -> Result<()> {
        self.create_claims(ordinal)?;
        let revision = if self.is_held_back(ordinal) { &self.revisions.current } else { &self.revisions.update };
        let pod_name = format!("{}-{ordinal}", name(self.set));
        let mut pod = pods::from_template(&revisions::template(revision)?, self.set);
        pod.metadata.name = Some(pod_name.clone());
        pod.labels_mut().extend([
            (revisions::POD_LABEL.to_owned(), name(&**revision).to_owned()),
            ("statefulset.kubernetes.io/pod-name".to_owned(), pod_name.clone()),
            ("apps.kubernetes.io/pod-index".to_owned(), ordinal.to_string()),
        ]);
        let spec = pod.spec.get_or_insert_default();
        spec.hostname = Some(pod_name);
        spec.subdomain = self.spec.service_name.clone();

        let claimed = self.claim_templates().iter().map(|template| Volume {
            name: name(template).to_owned(),
            persistent_volume_claim: Some(PersistentVolumeClaimVolumeSource {
                claim_name: self.claim_name(template, ordinal),
                read_only: None,
            }),
            ..Default::default()
        });
        let is_claimed = |volume: &Volume| self.claim_templates().iter().any(|template| name(template) == volume.name);
        let others = spec.volumes.take().into_iter().flatten().filter(|volume| !is_claimed(volume));
        spec.volumes = Some(claimed.chain(others).collect());
        self.api.create(&pod).map(drop)
    }

    pub(super) fn create_claims(&mut self, ordinal: i64) -> Result<()> {
        let (set, spec) = (name(self.set), self.spec);
        for template in spec.volume_claim_templates.iter().flatten() {
            let claim_name = self.claim_name(template, ordinal);
            match self.api.get::<PersistentVolumeClaim>(namespace(self.set), &claim_name) {
                Some(claim) if is_terminating(&*claim) => {
                    return Err(ApiError::unclassified(format!("pvc {claim_name} is being deleted")));
                }
                Some(_) => {}
                None => {
                    if let Err(error) = self.api.create(&self.claim(template, claim_name.clone())) {
                        let what = format!("Claim {claim_name} for Pod {set}-{ordinal} in StatefulSet {set}");
                        self.refusals.push(format!("create {what} failed error: {error}"));
                        return Err(ApiError::unclassified(format!("failed to create PVC {claim_name}: {error}")));
                    }
                }
            }
        }
        Ok(())
    }

    fn claim(&self, template: &PersistentVolumeClaim, name: String) -> PersistentVolumeClaim {
        let mut labels = template.labels().clone();
        labels.extend(self.spec.selector.match_labels.clone().unwrap_or_default());
        let retention = self.spec.persistent_volume_claim_retention_policy.as_ref();
        let goes_with_the_set = retention.is_some_and(|policy| policy.when_deleted.as_deref() == Some("Delete"));
        let metadata = ObjectMeta {
            name: Some(name),
            namespace: self.set.namespace(),
            labels: Some(labels),
            annotations: template.metadata.annotations.clone(),
            owner_references: controlled_by(self.set).filter(|_| goes_with_the_set),
            ..Default::default()
        };
        PersistentVolumeClaim { metadata, spec: template.spec.clone(), status: None }
    }

    pub(super) fn remove_member(&self, ordinal: i64, pod: &Pod) -> Result<()> {
        self.api.delete(pod)?;
        let retention = self.spec.persistent_volume_claim_retention_policy.as_ref();
        if retention.is_none_or(|policy| policy.when_scaled.as_deref() != Some("Delete")) {
            return Ok(());
        }
        // The claims' finalizer keeps them until the pod has gone.
        let names = self.claim_templates().iter().map(|template| self.claim_name(template, ordinal));
        names
            .filter_map(|name| self.api.get::<PersistentVolumeClaim>(namespace(self.set), &name))
            .try_for_each(|claim| self.api.delete(&*claim))
    }
}
