//! Pods: their extra defaults, the little that may change in one, and graceful deletion.

use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;

use super::{pod_spec, strings};
use crate::api::{
    Kind, Object, Result, Store, fields::Shape, json::JsonExt, kind::Rules, problems::Problems, quantity::Quantity,
};

pub(super) fn kind() -> Kind {
    let addresses = || Shape::keyed("ip", Shape::Deduced);
    let status = Shape::fields([("conditions", Shape::keyed("type", Shape::Deduced)), ("podIPs", addresses())]);
    Kind {
        short_names: strings(["po"]),
        has_status: true,
        has_generation: true,
        returns_deleted: true,
        selectable: strings([
            "spec.nodeName",
            "spec.restartPolicy",
            "spec.schedulerName",
            "spec.serviceAccountName",
            "status.phase",
            "status.podIP",
        ]),
        shape: Shape::object([("spec", pod_spec::shape()), ("status", status)]),
        ..Kind::typed::<Pod>(PodRules)
    }
}

struct PodRules;

impl Rules for PodRules {
    fn default(&self, pod: &mut Value) {
        let spec = pod.child("spec");
        pod_spec::default(spec);
        spec.set_default("enableServiceLinks", true);
        for field in ["containers", "initContainers"] {
            for resources in spec.items_mut(field).iter_mut().map(|container| container.child("resources")) {
                let Value::Object(limits) = resources["limits"].clone() else { continue };
                for (name, limit) in limits {
                    resources.child("requests").set_default(&name, limit);
                }
            }
        }
    }

    fn prepare(&self, pod: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        pod.child("spec").set_default("serviceAccountName", "default");
        pod.child("spec").set_default("serviceAccount", "default");
        pod.child("status").set_default("phase", "Pending");
        if pod["status"]["qosClass"].is_null() {
            let class = qos_class(&pod["spec"]);
            pod.child("status").set("qosClass", class);
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let spec = &new.body()["spec"];
        let old_spec = old.map(|old| &old.body()["spec"]);
        if old_spec == Some(spec) {
            return;
        }
        if let Some(spec) = new.typed::<Pod>().as_ref().and_then(|pod| pod.spec.as_ref()) {
            pod_spec::validate("spec", spec, &[], problems);
        }
        // A real scheduler sets `nodeName` through the binding subresource. Here an update may set it, once.
        let unbound = old_spec.is_some_and(|old| old["nodeName"].is_null());
        if old_spec.is_some_and(|old| fixed_part(old, unbound) != fixed_part(spec, unbound)) {
            problems.forbidden(
                "spec",
                "pod updates may not change fields other than `spec.containers[*].image`,\
                 `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,\
                 `spec.tolerations` (only additions to existing tolerations),\
                 `spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)",
            );
        }
    }

    fn grace_period(&self, pod: &Object, requested: Option<i64>, _: &Store) -> Result<i64> {
        let (spec, phase) = (&pod.body()["spec"], pod.body()["status"]["phase"].text());
        // No kubelet has anything to stop.
        if spec["nodeName"].is_null() || matches!(phase, "Succeeded" | "Failed") {
            return Ok(0);
        }
        let grace = requested.or(spec["terminationGracePeriodSeconds"].as_i64()).unwrap_or_default();
        Ok(if grace < 0 { 1 } else { grace })
    }
}

fn qos_class(spec: &Value) -> &'static str {
    let containers = ["containers", "initContainers"].into_iter().flat_map(|field| spec[field].items());
    let mut amounts = containers.flat_map(|container| {
        ["cpu", "memory"].map(|name| {
            let amount = |side: &str| container["resources"][side][name].as_str().filter(|amount| *amount != "0");
            ["requests", "limits"].map(|side| Some(amount(side)?.parse::<Quantity>().ok()?.nanos))
        })
    });
    if amounts.clone().all(|both| both == [None, None]) {
        "BestEffort"
    } else if amounts.all(|[request, limit]| limit.is_some() && request == limit) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

fn fixed_part(spec: &Value, unbound: bool) -> Value {
    let mut spec = spec.clone();
    for field in
        ["activeDeadlineSeconds", "schedulingGates", "tolerations"].into_iter().chain(unbound.then_some("nodeName"))
    {
        spec.unset(field);
    }
    for field in ["containers", "initContainers"] {
        for container in spec.items_mut(field) {
            container.unset("image");
        }
    }
    spec
}
