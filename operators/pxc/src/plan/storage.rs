//! Grows the PVCs, and preserves a StatefulSet's PVC templates, which are immutable.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::{
        apps::v1::StatefulSetSpec,
        core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec},
    },
    apimachinery::pkg::api::resource::Quantity,
};
use kube::ResourceExt;
use quorate_common::{
    FieldError,
    child::contains,
    quantity,
    workload::{ClaimMetadata, StatefulSetInfo, with_live_metadata},
};
use serde_json::json;

use super::{Plan, Problem, Step};
use crate::{
    cluster::Component,
    observe::{CLAIM, Claim, DATA_VOLUME, request_of},
};

/// Where a change of the storage request stands.
#[derive(Debug, PartialEq)]
pub(super) enum Resize {
    None,
    /// Some PVC requests this size, and does not have it yet.
    Growing(String),
    /// Every PVC requests this size, so the StatefulSet can be recreated.
    Accepted(String),
}

/// Refuses a spec under which pods would mount other volumes than they do, and so come back without their data.
pub(super) fn check_volumes(
    component: Component,
    wanted: &StatefulSetSpec,
    set: &StatefulSetInfo,
) -> Result<(), FieldError> {
    let names = |claims: &[PersistentVolumeClaim]| claims.iter().map(|it| it.metadata.name.clone()).collect::<Vec<_>>();
    let volumes = wanted.template.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    let host_path = volumes.filter(|it| it.name == DATA_VOLUME).find_map(|it| Some(&it.host_path.as_ref()?.path));
    if names(templates(wanted)) == names(&set.claim_templates) && host_path == set.host_paths.get(DATA_VOLUME) {
        return Ok(());
    }
    let remedy =
        "volumeSpec cannot change its kind or path, nor sidecarPVCs their names, once the pods exist; undo that";
    Err(FieldError::new(format!("spec.{}", component.name()), remedy))
}

/// Gives the sidecars' PVCs the labels and annotations of their templates in `wanted`.
pub(super) fn label_claims(
    plan: &mut Plan,
    wanted: &StatefulSetSpec,
    set: &StatefulSetInfo,
    claims: &BTreeMap<String, ClaimMetadata>,
) {
    let selector = wanted.selector.match_labels.clone().unwrap_or_default();
    for (wanted, live) in templates(wanted).iter().zip(&set.claim_templates) {
        for name in (0..set.replicas).map(|ordinal| format!("{}-{}-{ordinal}", wanted.name_any(), set.live.name())) {
            if let Some(patch) = claims.get(&name).and_then(|claim| claim.patch(wanted, live, &selector)) {
                plan.steps.add_independent(Step::Patch(CLAIM, name, patch));
            }
        }
    }
}

/// Replaces the wanted PVC templates with the live ones, and reports any difference other than the data size, labels
/// and annotations.
pub(super) fn keep_templates(
    plan: &mut Plan,
    component: Component,
    wanted: &mut StatefulSetSpec,
    set: &StatefulSetInfo,
) {
    let Some(templates) = &mut wanted.volume_claim_templates else { return };
    let (mut is_refused, mut has_other_source) = (false, false);
    for (wanted, live) in templates.iter_mut().zip(&set.claim_templates) {
        *wanted = with_live_metadata(wanted.clone(), live);
        let bytes = |claim: &PersistentVolumeClaim| data_request(std::slice::from_ref(claim)).map(|it| it.1);
        if bytes(wanted) != bytes(live) {
            let resources = live.spec.as_ref().and_then(|spec| spec.resources.clone());
            wanted.spec.get_or_insert_default().resources = resources;
        }
        let live_spec = live.spec.clone().unwrap_or_default();
        let spec = wanted.spec.get_or_insert_default();
        if source_of(spec) != source_of(&live_spec) {
            has_other_source = true;
            (spec.data_source, spec.data_source_ref) = (live_spec.data_source, live_spec.data_source_ref);
            spec.selector = live_spec.selector;
        }
        if !is_same(wanted, live) {
            is_refused = true;
            *wanted = PersistentVolumeClaim { status: None, ..live.clone() };
        }
    }
    if is_refused {
        plan.problems.push(Problem::FixedClaims(component.name()));
    }
    if has_other_source {
        plan.problems.push(Problem::FixedSource { field: component.name(), set: set.live.name().to_owned() });
    }
}

/// Returns the fields that decide what a new PVC's volume holds at first.
fn source_of(spec: &PersistentVolumeClaimSpec) -> impl PartialEq + '_ {
    (&spec.data_source, &spec.data_source_ref, &spec.selector)
}

fn is_same(wanted: &PersistentVolumeClaim, live: &PersistentVolumeClaim) -> bool {
    let comparable = |claim: &PersistentVolumeClaim| {
        let mut spec = claim.spec.clone().unwrap_or_default();
        spec.volume_mode.get_or_insert_with(|| "Filesystem".to_owned());
        json!(spec)
    };
    let (wanted, live) = (comparable(wanted), comparable(live));
    contains(&live, &wanted) && contains(&wanted, &live)
}

/// Raises the request of the PVCs of the first `pods` ordinals. The StatefulSet is left alone until the API server has
/// accepted all of them, so a refusal changes no pod.
pub(super) fn resize(
    plan: &mut Plan,
    wanted: &StatefulSetSpec,
    set: Option<&StatefulSetInfo>,
    claims: &[Claim],
    pods: u32,
) -> Resize {
    let Some((text, bytes)) = data_request(templates(wanted)) else { return Resize::None };
    let (live_text, live_bytes) = set.and_then(|set| data_request(&set.claim_templates)).unwrap_or((text, bytes));
    if bytes < live_bytes {
        plan.problems.push(Problem::CannotShrink(live_text.0.clone()));
        return Resize::None;
    }
    let claims = claims.iter().filter(|it| it.ordinal < pods && it.size.capacity.is_some() && !it.is_terminating);
    let steps = Vec::from_iter(claims.clone().filter_map(|claim| claim.size.grow(&claim.name, &claim.uid, text)));
    let have_all_accepted = steps.is_empty();
    steps.into_iter().for_each(|step| plan.steps.add_independent(step));
    if have_all_accepted && live_bytes < bytes {
        Resize::Accepted(text.0.clone())
    } else if claims.map(|claim| claim.size).any(|size| size.requested >= bytes && size.capacity < Some(bytes)) {
        Resize::Growing(text.0.clone())
    } else {
        Resize::None
    }
}

fn templates(spec: &StatefulSetSpec) -> &[PersistentVolumeClaim] {
    spec.volume_claim_templates.as_deref().unwrap_or_default()
}

fn data_request(templates: &[PersistentVolumeClaim]) -> Option<(&Quantity, u64)> {
    let request = request_of(templates.iter().find(|it| it.metadata.name.as_deref() == Some(DATA_VOLUME))?)?;
    Some((request, quantity::whole(&request.0)?))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::plan::testing::database;

    fn template(size: &str) -> Vec<PersistentVolumeClaim> {
        let spec = json!({"resources": {"requests": {"storage": size}}});
        vec![serde_json::from_value(json!({"metadata": {"name": DATA_VOLUME}, "spec": spec})).unwrap()]
    }

    #[rstest]
    #[case::claims_go_first("6G", "6G", "6G", Resize::None, 1)]
    #[case::then_the_stateful_set("6G", "6Gi", "6G", Resize::Accepted("6Gi".into()), 0)]
    #[case::a_decimal_six_is_not_enough("6Gi", "6Gi", "6G", Resize::Growing("6Gi".into()), 0)]
    #[case::another_spelling_is("6144Mi", "6Gi", "6442450944", Resize::None, 0)]
    #[case::and_so_is_more("6Gi", "6Gi", "7G", Resize::None, 0)]
    #[case::a_retained_claim_catches_up("6Gi", "1Gi", "1Gi", Resize::None, 1)]
    #[case::no_shrinking("7Gi", "7Gi", "7Gi", Resize::None, 0)]
    fn six_gibibytes(
        #[case] live: &str,
        #[case] requested: &str,
        #[case] capacity: &str,
        #[case] expected: Resize,
        #[case] patches: usize,
    ) {
        let set = StatefulSetInfo { claim_templates: template(live), ..database(1, "").set.unwrap() };
        let wanted = StatefulSetSpec { volume_claim_templates: Some(template("6Gi")), ..StatefulSetSpec::default() };
        let (requested, capacity) = (quantity::whole(requested).unwrap(), quantity::whole(capacity));
        let claim = Claim {
            name: "a".into(),
            uid: "a".into(),
            ordinal: 0,
            created: Default::default(),
            size: quorate_common::workload::ClaimSize { requested, capacity },
            is_terminating: false,
        };
        let mut plan = Plan::default();
        assert_eq!(
            (resize(&mut plan, &wanted, Some(&set), &[claim], 1), plan.steps.iter().count()),
            (expected, patches)
        );
        assert_eq!(plan.problems.contains(&Problem::CannotShrink(live.into())), live == "7Gi");
    }
}
