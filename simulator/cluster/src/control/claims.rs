//! Storage without limits: a claim is bound at once unless it waits for its first pod, grows after a while, and is kept
//! while a pod uses it.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimStatus, Pod};
use kube::ResourceExt;

use super::{
    Alarm, Controller,
    access::{Access, is_terminating, log_refusal, name, namespace, uid},
    pods,
};
use crate::{
    Verb,
    api::{CLAIM_PROTECTION_FINALIZER, Record, Result, Topology},
    clock,
};

const GROWTH_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Binder {
    /// When each claim that is growing will have its capacity, by UID.
    grown_at: BTreeMap<String, Timestamp>,
}

impl Controller for Binder {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<PersistentVolumeClaim>() || (record.kind.is::<Pod>() && record.verb == Verb::Deleted)
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        let earlier = std::mem::take(&mut self.grown_at);
        for claim in api.list::<PersistentVolumeClaim>("") {
            if is_growing(&claim) {
                let due = earlier.get(uid(&*claim)).copied();
                let due = due.unwrap_or_else(|| clock::plus(api.clock().now(), GROWTH_TIME));
                if !alarm.has_come(due, api) {
                    self.grown_at.insert(uid(&*claim).to_owned(), due);
                    continue;
                }
            }
            log_refusal(if is_terminating(&*claim) { release(api, &claim) } else { bind(api, &claim) });
        }
    }
}

pub(super) fn is_bound(claim: &PersistentVolumeClaim) -> bool {
    claim.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Bound"))
}

fn is_growing(claim: &PersistentVolumeClaim) -> bool {
    let request = claim.spec.as_ref().and_then(|spec| spec.resources.as_ref()?.requests.as_ref());
    let capacity = claim.status.as_ref().and_then(|status| status.capacity.as_ref());
    is_bound(claim) && !is_terminating(claim) && request != capacity
}

fn bind(api: &Access, claim: &PersistentVolumeClaim) -> Result<()> {
    let Some(spec) = claim.spec.as_ref().filter(|_| Topology::awaited_by(claim).is_none()) else { return Ok(()) };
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
