//! The courtesies that let `kubectl apply --server-side` take over an object from plain `kubectl apply`, and back.

use serde_json::Value;

use crate::api::{ApiError, Object, Result, Store, Write, json::JsonExt};

const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The manager of `kubectl apply --server-side`.
const SERVER_SIDE: &str = "kubectl";
/// That of plain `kubectl apply`, and the one under which kubectl keeps the annotation after it has switched.
const PREDECESSORS: [&str; 2] = ["kubectl-client-side-apply", "kubectl-last-applied"];

/// An apply, in which kubectl never conflicts with its former self.
pub(super) fn apply(store: &mut Store, write: &Write, name: &str, mut intent: Value, force: bool) -> Result<Object> {
    let live = (write.manager == SERVER_SIDE).then(|| store.get(&write.kind, &write.namespace, name)).flatten();
    let Some(live) = live.filter(|live| live.body()["metadata"]["annotations"][ANNOTATION].is_string()) else {
        return store.apply(write, name, intent, force);
    };
    // kubectl finds the fields to take over by who has updated the annotation, so until then it must stay theirs.
    if !is_owned_by_update(live) && intent["metadata"].is_object() {
        if let Some(annotations) = intent.child("metadata").get_mut("annotations") {
            annotations.unset(ANNOTATION);
        }
        let record = format!("{intent}\n");
        intent.child("metadata").child("annotations").set(ANNOTATION, record);
    }
    match store.apply(write, name, intent.clone(), force) {
        Err(error) if conflicts_only_with_kubectl(&error) => store.apply(write, name, intent, true),
        outcome => outcome,
    }
}

fn is_owned_by_update(object: &Object) -> bool {
    object.json()["metadata"]["managedFields"].items().iter().any(|entry| {
        let annotations = &entry["fieldsV1"]["f:metadata"]["f:annotations"];
        entry["operation"] == "Update" && annotations[format!("f:{ANNOTATION}")].is_object()
    })
}

fn conflicts_only_with_kubectl(error: &ApiError) -> bool {
    let status = error.to_status();
    let causes = status["details"]["causes"].items();
    let is_with_kubectl = |cause: &Value| {
        let manager = cause["message"].text().split('"').nth(1).unwrap_or_default();
        cause["reason"] == "FieldManagerConflict" && PREDECESSORS.contains(&manager)
    };
    !causes.is_empty() && causes.iter().all(is_with_kubectl)
}
