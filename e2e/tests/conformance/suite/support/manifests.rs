//! Manifests. Most take a merge patch for the part that a case cares about.

use super::*;

/// Built from `e2e/images/shell.Dockerfile`.
pub(crate) const IMAGE: &str = "quorate.invalid/shell:e2e";
pub(crate) const FINALIZER: &str = "quorate.dev/hold";

/// What a container does. None listens on a port, so one with a readiness probe never becomes ready.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Act {
    Serve,
    IgnoreSigterm,
    Succeed,
    /// Exits with 3.
    Fail,
}

impl Act {
    pub(crate) fn script(self) -> &'static str {
        match self {
            Self::Serve => "trap 'exit 0' TERM; sleep infinity & wait",
            Self::IgnoreSigterm => "trap '' TERM; sleep infinity",
            Self::Succeed => "exit 0",
            Self::Fail => "exit 3",
        }
    }

    /// A patch for a container.
    pub(crate) fn command(self) -> Value {
        json!({ "command": ["sh", "-c", self.script()] })
    }
}

/// A patch for a container.
pub(crate) fn never_ready() -> Value {
    json!({ "readinessProbe": { "tcpSocket": { "port": 1 } } })
}

/// A patch for a container, by which [`release_of`] tells the pods of two templates apart.
pub(crate) fn release(release: &str) -> Value {
    json!({ "env": [{ "name": "RELEASE", "value": release }] })
}

pub(crate) fn release_of(pod: &Value) -> &str {
    pod["spec"]["containers"][0]["env"][0]["value"].as_str().unwrap_or("v1")
}

/// An object with nothing but a name, which may be empty.
pub(crate) fn object(kind: &str, name: &str) -> Value {
    let api_version = match kind {
        "ControllerRevision" | "Deployment" | "ReplicaSet" | "StatefulSet" => "apps/v1",
        "ClusterRole" | "ClusterRoleBinding" | "Role" | "RoleBinding" => "rbac.authorization.k8s.io/v1",
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        "EndpointSlice" => "discovery.k8s.io/v1",
        "Eviction" | "PodDisruptionBudget" => "policy/v1",
        "CronJob" | "Job" => "batch/v1",
        "HorizontalPodAutoscaler" => "autoscaling/v2",
        "Ingress" => "networking.k8s.io/v1",
        "PriorityClass" => "scheduling.k8s.io/v1",
        "SelfSubjectReview" => "authentication.k8s.io/v1",
        review if review.ends_with("Review") => "authorization.k8s.io/v1",
        "Lease" => "coordination.k8s.io/v1",
        "Widget" => "conformance.quorate.dev/v1",
        _ => "v1",
    };
    with(
        json!({ "apiVersion": api_version, "kind": kind }),
        meta(json!({ "name": (!name.is_empty()).then_some(name) })),
    )
}

pub(crate) fn meta(metadata: Value) -> Value {
    json!({ "metadata": metadata })
}

pub(crate) fn spec(spec: Value) -> Value {
    json!({ "spec": spec })
}

pub(crate) fn named(object: Value, name: &str) -> Value {
    with(object, meta(json!({ "name": name })))
}

pub(crate) fn labelled(object: Value, labels: Value) -> Value {
    with(object, meta(json!({ "labels": labels })))
}

pub(crate) fn held(object: Value) -> Value {
    with(object, meta(json!({ "finalizers": [FINALIZER] })))
}

pub(crate) fn reference(owner: &Value) -> Value {
    json!({ "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name(owner), "uid": uid(owner) })
}

/// The reference that a controller gives to what it makes.
pub(crate) fn controlled_by(owner: &Value) -> Value {
    json!([with(reference(owner), json!({ "controller": true, "blockOwnerDeletion": true }))])
}

pub(crate) fn config_map(data: Value) -> Value {
    with(object("ConfigMap", "a"), json!({ "data": data }))
}

/// Cases that list or watch use Secrets, since a real namespace comes with a ConfigMap.
pub(crate) fn secret(name: &str) -> Value {
    object("Secret", name)
}

fn of_spec(kind: &str, name: &str, base: Value, patch: Value) -> Value {
    with(object(kind, name), spec(with(base, patch)))
}

/// A patch for a pod's spec that gives it one container, patched by `container`.
pub(crate) fn containing(container: Value) -> Value {
    json!({ "containers": [with(with(json!({ "name": "main", "image": IMAGE }), Act::Serve.command()), container)] })
}

/// A patch for a workload's spec that gives its pods that container.
pub(crate) fn running(container: Value) -> Value {
    json!({ "template": { "spec": containing(container) } })
}

pub(crate) fn pod(name: &str, patch: Value) -> Value {
    labelled(of_spec("Pod", name, containing(json!({})), patch), json!({ "app": "db" }))
}

/// A pod that fits no node.
pub(crate) fn parked_pod(name: &str) -> Value {
    pod(name, json!({ "nodeSelector": { "quorate.dev/node": "none" } }))
}

pub(crate) fn workload(kind: &str, patch: Value) -> Value {
    let template = json!({ "metadata": { "labels": { "app": "db" } }, "spec": containing(json!({})) });
    of_spec(kind, "db", json!({ "selector": { "matchLabels": { "app": "db" } }, "template": template }), patch)
}

pub(crate) fn stateful_set(patch: Value) -> Value {
    workload("StatefulSet", with(json!({ "serviceName": "db" }), patch))
}

pub(crate) fn deployment(patch: Value) -> Value {
    workload("Deployment", patch)
}

/// A patch for a workload's spec, for a case that needs no pods.
pub(crate) fn idle() -> Value {
    json!({ "replicas": 0 })
}

pub(crate) fn job(patch: Value) -> Value {
    let base = with(running(Act::Succeed.command()), json!({ "template": { "spec": { "restartPolicy": "Never" } } }));
    of_spec("Job", "work", base, patch)
}

pub(crate) fn service(patch: Value) -> Value {
    of_spec("Service", "db", json!({ "selector": { "app": "db" }, "ports": [{ "port": 80 }] }), patch)
}

pub(crate) fn claim(patch: Value) -> Value {
    let base = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Mi" } } });
    of_spec("PersistentVolumeClaim", "data", base, patch)
}

/// A patch for a StatefulSet's spec.
pub(crate) fn with_claims() -> Value {
    json!({ "volumeClaimTemplates": [without(&claim(json!({})), &["apiVersion", "kind"])] })
}

pub(crate) fn budget(patch: Value) -> Value {
    of_spec("PodDisruptionBudget", "db", json!({ "selector": { "matchLabels": { "app": "db" } } }), patch)
}

pub(crate) fn lease(patch: Value) -> Value {
    of_spec("Lease", "lock", json!({ "holderIdentity": "one" }), patch)
}

pub(crate) fn slice(patch: Value) -> Value {
    let base =
        json!({ "addressType": "IPv4", "endpoints": [{ "addresses": ["10.1.0.1"] }], "ports": [{ "port": 80 }] });
    with(with(object("EndpointSlice", "db"), base), patch)
}

/// An Event of `events.k8s.io` about the pod `db-0`.
pub(crate) fn event(namespace: &str, patch: Value) -> Value {
    let base = json!({
        "apiVersion": "events.k8s.io/v1",
        "eventTime": "2025-01-01T00:00:00.000000Z",
        "regarding": { "kind": "Pod", "namespace": namespace, "name": "db-0" },
        "reportingController": "quorate.dev/test",
        "reportingInstance": "one",
        "type": "Normal",
        "action": "Probe",
        "reason": "Probed",
        "note": "leader",
    });
    with(with(object("Event", "probed"), base), patch)
}
