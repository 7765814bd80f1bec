//! Checks the parts of a spec that go into pods and PVCs against Kubernetes' rules, so that an error is reported before
//! anything restarts.

use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, ResourceRequirements, Toleration};
use quorate_common::{FieldErrors, names, quantity};

use super::{object_name, remedy, section};
use crate::{crd::Spec, engine::NodeType};

const ACCESS_MODES: [&str; 3] = ["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"];
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

pub(super) fn check(spec: &Spec, node_type: NodeType, errors: &mut FieldErrors) {
    if let Some(claim) = spec.claim(node_type) {
        check_claim(claim, &format!("{}.pvcSpec", section(node_type)), errors);
    }
    let Some(pod) = spec.pod_spec(node_type) else { return };
    let at = format!("{}.ndbPodSpec", section(node_type));
    if let Some(resources) = &pod.resources {
        check_resources(resources, &format!("{at}.resources"), errors);
    }
    for (key, value) in &pod.node_selector {
        let holds = is_label_key(key) && (value.is_empty() || names::is_label_value(value));
        let remedy = format!(
            "{key:?} is no label; its name and its value are each up to 63 letters, digits and inner dashes, dots or \
             underscores"
        );
        errors.require(holds, format!("{at}.nodeSelector"), remedy);
    }
    object_name(pod.scheduler_name.as_deref(), &format!("{at}.schedulerName"), errors);
    for (i, toleration) in pod.tolerations.iter().enumerate() {
        check_toleration(toleration, &format!("{at}.tolerations[{i}]"), errors);
    }
}

fn check_resources(resources: &ResourceRequirements, at: &str, errors: &mut FieldErrors) {
    for (kind, amounts) in [("requests", &resources.requests), ("limits", &resources.limits)] {
        for (name, amount) in amounts.iter().flatten() {
            let remedy = "give a quantity such as 500m, 2 or 1Gi";
            errors.require(quantity::whole(&amount.0).is_some(), format!("{at}.{kind}.{name}"), remedy);
        }
    }
    for (name, request) in resources.requests.iter().flatten() {
        let limit = resources.limits.as_ref().and_then(|limits| quantity::thousandths(&limits.get(name)?.0));
        let exceeds = quantity::thousandths(&request.0).zip(limit).is_some_and(|(request, limit)| request > limit);
        errors.require(!exceeds, format!("{at}.requests.{name}"), "is more than the limit; lower it, or raise that");
    }
}

fn check_toleration(toleration: &Toleration, at: &str, errors: &mut FieldErrors) {
    let Toleration { key, operator, value, effect, toleration_seconds } = toleration;
    let [key, operator, value, effect] = [key, operator, value, effect].map(|it| it.as_deref().unwrap_or_default());
    errors.require(effect.is_empty() || EFFECTS.contains(&effect), format!("{at}.effect"), one_of(&EFFECTS));
    let holds = toleration_seconds.is_none() || effect == "NoExecute";
    errors.require(holds, at, "tolerationSeconds needs the effect NoExecute");
    let holds = if operator == "Exists" { value.is_empty() } else { !key.is_empty() };
    errors.require(holds, at, "give a key, or the operator Exists and no value");
}

fn check_claim(claim: &PersistentVolumeClaimSpec, at: &str, errors: &mut FieldErrors) {
    let request = claim.resources.as_ref().and_then(|it| quantity::whole(&it.requests.as_ref()?.get("storage")?.0));
    errors.require(request.is_some_and(|bytes| bytes > 0), at, remedy::STORAGE);
    object_name(claim.storage_class_name.as_deref(), &format!("{at}.storageClassName"), errors);
    let holds = claim.volume_mode.as_ref().is_none_or(|mode| mode == "Filesystem");
    errors.require(holds, format!("{at}.volumeMode"), "a node keeps files; give Filesystem, or leave it out");
    for (i, mode) in claim.access_modes.iter().flatten().enumerate() {
        errors.require(
            ACCESS_MODES.contains(&mode.as_str()),
            format!("{at}.accessModes[{i}]"),
            one_of(&ACCESS_MODES),
        );
    }
}

fn is_label_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((domain, name)) => names::is_dns_subdomain(domain) && names::is_label_value(name),
        None => names::is_label_value(key),
    }
}

fn one_of(allowed: &[&str]) -> String {
    format!("must be one of {}", allowed.join(", "))
}
