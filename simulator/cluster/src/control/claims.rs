//! Storage without limits: every claim is bound and resized at once, and kept for as long as a pod uses it.

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimStatus, Pod};
use kube::ResourceExt;

use super::{
    Alarm, Controller,
    access::{Access, is_terminating, log_refusal, name, namespace, uid},
    pods,
};
use crate::{
    Verb,
    api::{CLAIM_PROTECTION_FINALIZER, Record, Result},
};

#[derive(Default)]
pub(super) struct Binder;

impl Controller for Binder {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<PersistentVolumeClaim>() || (record.kind.is::<Pod>() && record.verb == Verb::Deleted)
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        for claim in api.list::<PersistentVolumeClaim>("") {
            log_refusal(if is_terminating(&*claim) { release(api, &claim) } else { bind(api, &claim) });
        }
    }
}

pub(super) fn is_bound(claim: &PersistentVolumeClaim) -> bool {
    claim.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Bound"))
}

fn bind(api: &Access, claim: &PersistentVolumeClaim) -> Result<()> {
    let Some(spec) = &claim.spec else { return Ok(()) };
    let status = Some(PersistentVolumeClaimStatus {
        phase: Some("Bound".to_owned()),
        access_modes: spec.access_modes.clone(),
        capacity: spec.resources.as_ref().and_then(|resources| resources.requests.clone()),
        ..claim.status.clone().unwrap_or_default()
    });
    if spec.volume_name.is_none() {
        let mut bound = claim.clone();
        bound.spec.get_or_insert_default().volume_name = Some(format!("pvc-{}", uid(claim)));
        api.update(&bound)?;
    } else if status != claim.status {
        api.update_status(&PersistentVolumeClaim { status, ..claim.clone() })?;
    }
    Ok(())
}

fn release(api: &Access, claim: &PersistentVolumeClaim) -> Result<()> {
    let uses_it = |pod: &Pod| pods::node_name(pod).is_some() && pods::claim_names(pod).any(|used| used == name(claim));
    if !api.list::<Pod>(namespace(claim)).iter().any(|pod| uses_it(pod)) {
        let mut released = claim.clone();
        released.finalizers_mut().retain(|finalizer| finalizer != CLAIM_PROTECTION_FINALIZER);
        api.update(&released)?;
    }
    Ok(())
}
