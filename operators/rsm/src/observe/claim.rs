//! What the operator reads of the members' PVCs.

use itertools::Itertools;
use k8s_openapi::{
    api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimStatus},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{ResourceExt, api::ListParams};
use quorate_common::{
    Error, Partial, ResultExt, Writer,
    workload::{ClaimMetadata, ClaimSize},
};

use super::Rsm;
use crate::crd::{Ordinal, Spec};

pub(super) type PartialClaim = Partial<PersistentVolumeClaim, PersistentVolumeClaimStatus, PersistentVolumeClaimSpec>;

/// A PVC that is not being deleted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub owners: Vec<OwnerReference>,
    pub metadata: ClaimMetadata,
    pub size: ClaimSize,
}

impl Claim {
    pub(super) fn of(PartialClaim { metadata, spec, status, .. }: PartialClaim) -> Option<Self> {
        let claim = Self {
            size: ClaimSize::of(spec.as_ref(), status.as_ref()),
            metadata: ClaimMetadata::of(&metadata),
            name: metadata.name?,
            uid: metadata.uid?,
            resource_version: metadata.resource_version?,
            owners: metadata.owner_references.unwrap_or_default(),
        };
        metadata.deletion_timestamp.is_none().then_some(claim)
    }

    pub(crate) fn is_owned_by(&self, uid: &str) -> bool {
        self.owners.iter().any(|owner| owner.uid == uid)
    }

    /// The ordinal of the pod that mounts it, whoever made it.
    pub(crate) fn mounted_by(&self, rsm_name: &str, spec: &Spec) -> Option<Ordinal> {
        ordinal(&self.name, rsm_name, spec)
    }

    /// As [`Self::mounted_by`], but only if the StatefulSet created the PVC. The StatefulSet gives each PVC the labels
    /// of its selector, so one that a person created does not count.
    pub(crate) fn made_for(&self, rsm_name: &str, spec: &Spec) -> Option<Ordinal> {
        let mut required = spec.selector.match_labels.iter().flatten();
        self.mounted_by(rsm_name, spec)
            .filter(|_| required.all(|(key, value)| self.metadata.labels.get(key) == Some(value)))
    }
}

/// Returns a filter for the PVCs that `rsm` owns, or whose names suggest that its pods mount them.
pub(super) fn concerning(rsm: &Rsm) -> impl Fn(&Claim) -> bool + Send + 'static {
    let (infix, uid) = (format!("-{}", rsm.name_any()), rsm.uid().unwrap_or_default());
    move |claim| claim.is_owned_by(&uid) || claim.name.rsplit_once('-').is_some_and(|(head, _)| head.ends_with(&infix))
}

/// Reads the PVCs that have the labels of the selector.
pub(super) async fn list(writer: &Writer, spec: &Spec) -> Result<Vec<Claim>, Error> {
    let labels = spec.selector.match_labels.iter().flatten().map(|(key, value)| format!("{key}={value}")).join(",");
    let params = ListParams::default().labels(&labels);
    match writer.api::<PartialClaim>().list(&params).await {
        // The selector of an invalid RSM may be malformed, and then no PVC was ever labelled by it.
        Err(kube::Error::Api(status)) if status.code == 400 => Ok(Vec::new()),
        listed => {
            let listed = listed.context(|| "list the claims".to_owned())?;
            Ok(listed.into_iter().filter_map(Claim::of).collect())
        }
    }
}

fn ordinal(claim: &str, rsm_name: &str, spec: &Spec) -> Option<Ordinal> {
    let (head, digits) = claim.rsplit_once('-')?;
    let template = head.strip_suffix(rsm_name)?.strip_suffix('-')?;
    let is_ours = spec.volume_claim_templates.iter().any(|it| it.metadata.name.as_deref() == Some(template));
    digits.parse().ok().filter(|ordinal: &Ordinal| is_ours && ordinal.to_string() == digits)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::spec;

    #[rstest]
    #[case("data-db-0", Some(0))]
    #[case("write-log-db-12", Some(12))]
    #[case::of_a_longer_name("data-db-1-0", None)]
    #[case::of_another_template("cache-db-0", None)]
    #[case::a_copy("data-db-0-backup", None)]
    #[case::spelled_otherwise("data-db-01", None)]
    fn only_a_members_claim_has_an_ordinal(#[case] claim: &str, #[case] expected: Option<Ordinal>) {
        let spec = spec("spec: {volumeClaimTemplates: [{metadata: {name: data}}, {metadata: {name: write-log}}]}");
        assert_eq!(ordinal(claim, "db", &spec), expected);
    }
}
