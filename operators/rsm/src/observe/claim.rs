//! The members' claims. They are read only when some are to be deleted.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{ResourceExt, api::ListParams};
use quorate_common::{Error, Tried, Writer};

use crate::crd::{Ordinal, Spec};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub name: String,
    pub uid: String,
    pub ordinal: Ordinal,
}

/// Those that are not yet being deleted. A StatefulSet names each claim after its pod and labels it by its selector, so
/// one that a person made for a pod is not among them.
pub(super) async fn list(writer: &Writer, rsm_name: &str, spec: &Spec) -> Result<Vec<Claim>, Error> {
    let labels: Vec<_> =
        spec.selector.match_labels.iter().flatten().map(|(key, value)| format!("{key}={value}")).collect();
    let listed =
        writer.api::<PersistentVolumeClaim>().list_metadata(&ListParams::default().labels(&labels.join(","))).await;
    let listed = listed.tried(|| "list the claims".to_owned())?;
    let claims = listed.iter().filter(|claim| claim.metadata.deletion_timestamp.is_none()).filter_map(|claim| {
        let name = claim.name_any();
        Some(Claim { ordinal: ordinal(&name, rsm_name, spec)?, uid: claim.uid()?, name })
    });
    Ok(claims.collect())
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
