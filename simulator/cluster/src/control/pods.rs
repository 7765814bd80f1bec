//! What several controllers need to know about a pod.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::{
    api::core::v1::{Container, Pod, PodCondition, PodStatus, PodTemplateSpec},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};

use super::{
    Alarm,
    access::{Access, BuiltIn, controlled_by, name},
};
use crate::{
    api::Record,
    clock::{plus, seconds},
};

/// The most pods that one pass creates for a workload.
pub(super) const BURST: usize = 500;

pub(super) const MAX_BACKOFF: Duration = Duration::from_secs(300);

/// The wait after so many failures in a row: ten seconds, then twice as long each time.
pub(super) fn backoff(failures: u32) -> Duration {
    Duration::from_secs(10).saturating_mul(2u32.saturating_pow(failures.saturating_sub(1))).min(MAX_BACKOFF)
}

/// Whether the record is of a pod, and changes what is at one of these JSON pointers.
pub(super) fn changes(record: &Record, pointers: &[&str]) -> bool {
    let (before, after) = (record.before.as_ref(), record.object.body());
    let differs = |pointer: &&str| before.and_then(|before| before.body().pointer(pointer)) != after.pointer(pointer);
    record.kind.is::<Pod>() && pointers.iter().any(differs)
}

pub(super) fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
}

pub(super) fn has_finished(pod: &Pod) -> bool {
    matches!(phase(pod), "Succeeded" | "Failed")
}

pub(super) fn node_name(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

pub(super) fn containers(pod: &Pod) -> &[Container] {
    pod.spec.as_ref().map_or(&[], |spec| &spec.containers)
}

pub(super) fn init_containers(pod: &Pod) -> &[Container] {
    pod.spec.as_ref().and_then(|spec| spec.init_containers.as_deref()).unwrap_or_default()
}

pub(super) fn claim_names(pod: &Pod) -> impl Iterator<Item = &str> {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    volumes.filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.as_str()))
}

/// The pod's Ready condition, if it is true.
pub(super) fn readiness(pod: &Pod) -> Option<&PodCondition> {
    let conditions = pod.status.as_ref()?.conditions.as_ref()?;
    conditions.iter().find(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub(super) fn is_ready(pod: &Pod) -> bool {
    readiness(pod).is_some()
}

/// Whether the pod has been ready for `minReadySeconds`. If it only needs more time, there will be a pass then.
pub(super) fn is_available(pod: &Pod, min_ready_seconds: Option<i32>, api: &Access, alarm: &mut Alarm) -> bool {
    let Some(ready) = readiness(pod) else { return false };
    let wait = seconds(min_ready_seconds.unwrap_or(0));
    ready.last_transition_time.as_ref().is_none_or(|since| alarm.has_come(plus(since.0, wait), api))
}

pub(super) fn has_labels(meta: &ObjectMeta, wanted: &BTreeMap<String, String>) -> bool {
    wanted.iter().all(|(key, value)| meta.labels.as_ref().and_then(|labels| labels.get(key)) == Some(value))
}

pub(super) fn condition(type_: &str, holds: bool) -> PodCondition {
    PodCondition {
        type_: type_.to_owned(),
        status: if holds { "True" } else { "False" }.to_owned(),
        ..Default::default()
    }
}

/// Adds or replaces a condition. Its transition time moves only if its status does.
pub(super) fn set_condition(status: &mut PodStatus, mut condition: PodCondition, now: Time) {
    let conditions = status.conditions.get_or_insert_default();
    let old = conditions.iter_mut().find(|old| old.type_ == condition.type_);
    let since =
        old.as_ref().filter(|old| old.status == condition.status).and_then(|old| old.last_transition_time.clone());
    condition.last_transition_time = since.or(Some(now));
    match old {
        Some(old) => *old = condition,
        None => conditions.push(condition),
    }
}

/// The pod with the condition that says why Kubernetes is about to delete it.
pub(super) fn disrupted(pod: &Pod, reason: &str, message: &str, now: Time) -> Pod {
    let (reason, message) = (Some(reason.to_owned()), Some(message.to_owned()));
    let target = PodCondition { reason, message, ..condition("DisruptionTarget", true) };
    let mut pod = pod.clone();
    set_condition(pod.status.get_or_insert_default(), target, now);
    pod
}

pub(super) fn from_template(template: &PodTemplateSpec, owner: &impl BuiltIn) -> Pod {
    let ObjectMeta { labels, annotations, finalizers, .. } = template.metadata.clone().unwrap_or_default();
    let metadata = ObjectMeta {
        generate_name: Some(format!("{}-", name(owner))),
        namespace: owner.meta().namespace.clone(),
        owner_references: controlled_by(owner),
        labels,
        annotations,
        finalizers,
        ..Default::default()
    };
    Pod { metadata, spec: template.spec.clone(), status: None }
}
