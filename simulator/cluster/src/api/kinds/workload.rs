//! The rules that the workloads of the `apps` group have in common.

use k8s_openapi::{
    api::core::v1::PodTemplateSpec,
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};
use serde_json::Value;

use super::{pod_spec, strings};
use crate::api::{Kind, Object, Portion, fields::Shape, json::JsonExt, problems::Problems};

pub(super) fn kind(short_name: &str, typed: Kind) -> Kind {
    Kind {
        short_names: strings([short_name]),
        has_status: true,
        has_generation: true,
        shape: pod_spec::workload_shape(Shape::status()),
        ..typed
    }
}

pub(super) fn default_template(spec: &mut Value) {
    spec.child("template").child("metadata");
    pod_spec::default(spec.child("template").child("spec"));
}

pub(super) fn validate(
    new: &Object,
    old: Option<&Object>,
    selector: &LabelSelector,
    template: &PodTemplateSpec,
    problems: &mut Problems,
) {
    let spec = &new.body()["spec"];
    for field in ["replicas", "minReadySeconds", "revisionHistoryLimit"] {
        problems.not_negative(format_args!("spec.{field}"), spec[field].as_i64());
    }
    pod_spec::validate_template(Some(selector), template, &[], problems);
    let restart_policy = spec["template"]["spec"]["restartPolicy"].text();
    problems.one_of("spec.template.spec.restartPolicy", restart_policy, &["Always"]);
    if let Some(old) = old {
        problems.immutable("spec.selector", &spec["selector"], &old.body()["spec"]["selector"]);
    }
}

/// Validates the two bounds of the rolling update at `path`.
pub(super) fn validate_bounds(
    path: &str,
    max_unavailable: Option<&IntOrString>,
    max_surge: Option<&IntOrString>,
    problems: &mut Problems,
) {
    validate_share(&format!("{path}.maxUnavailable"), max_unavailable, problems);
    validate_portion(&format!("{path}.maxSurge"), max_surge, problems);
    if [max_unavailable, max_surge].iter().all(|bound| bound.and_then(Portion::parse).is_some_and(Portion::is_zero)) {
        problems.invalid(format_args!("{path}.maxUnavailable"), max_unavailable, "may not be 0 when `maxSurge` is 0");
    }
}

fn validate_portion(path: &str, value: Option<&IntOrString>, problems: &mut Problems) {
    match value.map(Portion::parse) {
        Some(None) => {
            problems.invalid(path, value, "a valid percent string must be a numeric string followed by an ending '%'");
        }
        Some(Some(Portion::Count(count))) => problems.not_negative(path, Some(count)),
        _ => {}
    }
}

/// Validates a portion that cannot be more than the whole.
pub(super) fn validate_share(path: &str, value: Option<&IntOrString>, problems: &mut Problems) {
    validate_portion(path, value, problems);
    if let Some(Portion::Percent(101..)) = value.and_then(Portion::parse) {
        problems.invalid(path, value, "must not be greater than 100%");
    }
}
