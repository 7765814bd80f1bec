//! The status, which holds the only copy of each deleted source Service.

use std::collections::BTreeMap;

use quorate_common::conditions::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The observed state of a merge.
#[serde_with::skip_serializing_none]
#[serde_with::apply(Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    /// The generation of the spec that was last processed.
    pub observed_generation: Option<i64>,
    /// The name of the merged Service.
    pub service_name: Option<String>,
    /// How many pods are ready endpoints of the merged Service.
    pub ready_endpoints: Option<i32>,
    /// Each listed source, and any other that is still to be restored, by name.
    pub sources: Vec<SourceStatus>,
    /// Available, Ready, Progressing, Degraded and Merged.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

impl Status {
    pub(crate) fn source(&self, name: &str) -> Option<&SourceStatus> {
        self.sources.iter().find(|source| source.name == name)
    }
}

/// What has become of one source.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SourceStatus {
    /// The Service's name.
    pub name: String,
    /// Where it stands.
    pub state: State,
    /// Why it is waiting, kept, rejected or not yet restored.
    pub reason: Option<Reason>,
    /// How many of its pods are ready endpoints of the merged Service.
    #[serde(default)]
    pub ready_endpoints: i32,
    /// Whether somebody made it again after it was merged. It is then never deleted while it stays listed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recreated: bool,
    /// What it is restored from.
    pub snapshot: Option<Snapshot>,
    /// The resourceVersion for which its deletion may have been sent. Its snapshot is kept while it has that version.
    pub deleting_version: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum State {
    Waiting,
    Deleted,
    Kept,
    Recreated,
    Rejected,
    Restoring,
    Aliased,
}

/// `Display` completes a sentence that begins with the source's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, thiserror::Error)]
pub(crate) enum Reason {
    // Reasons for the state Rejected.
    #[error("does not exist; create it, or take it off the list")]
    NotFound,
    #[error("is an ExternalName, which has no pods; take it off the list")]
    ExternalName,
    #[error("has no selector; give it one, or take it off the list")]
    Selectorless,
    #[error("is itself a merged Service; list its sources instead")]
    AlreadyMerged,
    #[error("has no port that fits spec.ports; give a port the same name or number, or set targetPort")]
    PortUnresolved,
    #[error("shares no IP family with the merged Service; take it off the list")]
    FamilyMismatch,

    // Reasons for the state Kept.
    #[error("is headless, and its pods' DNS names would break")]
    Headless,
    #[error("has an external address that could not be had again")]
    ExternalAddress,
    #[error("has an owner, which would make it again")]
    Owned,
    #[error("has a port or IP family that the merge does not carry; add it to spec.ports")]
    NotCovered,
    #[error("is listed by another merge too")]
    Shared,
    #[error("is too large to snapshot (16 KiB)")]
    TooLarge,

    // Reasons for the state Waiting.
    #[error("has no ready pod")]
    NoReadyPods,
    #[error("has ready pods that the merged Service does not serve yet; under PodLabels they need a rollout")]
    PodsNotServed,

    // The reason for the state Restoring.
    #[error("could not be restored")]
    RestoreFailed,
}

/// A Service as it was.
#[serde_with::apply(BTreeMap => #[serde(default, skip_serializing_if = "BTreeMap::is_empty")])]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub(crate) struct Snapshot {
    /// Its UID, by which a successor is told from it.
    pub uid: String,
    /// Its labels.
    pub labels: BTreeMap<String, String>,
    /// Its annotations.
    pub annotations: BTreeMap<String, String>,
    /// Its whole spec, including fields that this operator does not know.
    #[schemars(extend("type" = "object", "x-kubernetes-preserve-unknown-fields" = true))]
    pub spec: Value,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Users' clusters hold statuses of this form. New fields may be added here, but existing ones must not change.
    const STORED: &str = "
        {observedGeneration: 2, serviceName: web, readyEndpoints: 3,
         sources: [{name: blue, state: Restoring, reason: RestoreFailed, readyEndpoints: 3, recreated: true, snapshot:
           {uid: u, labels: {a: b}, annotations: {c: d}, spec: {clusterIP: 10.96.0.9, fieldOfTheFuture: {e: [1]}}}},
           {name: green, state: Waiting, readyEndpoints: 1, deletingVersion: '7'}],
         conditions: [{type: Ready, status: 'True', reason: Ready, message: '', observedGeneration: 2,
                       lastTransitionTime: '2026-01-01T00:00:00Z'}]}";
    const STATES: &str = "[Waiting, Deleted, Kept, Recreated, Rejected, Restoring, Aliased]";
    const REASONS: &str = "
        [NotFound, ExternalName, Selectorless, AlreadyMerged, PortUnresolved, FamilyMismatch, Headless, ExternalAddress,
         Owned, NotCovered, Shared, TooLarge, NoReadyPods, PodsNotServed, RestoreFailed]";

    #[test]
    fn a_stored_status_opens_whole() {
        let stored: Value = crate::fixtures::yaml(&format!("[{STORED}, {STATES}, {REASONS}]"));
        assert_eq!(json!(<(Status, Vec<State>, Vec<Reason>)>::deserialize(&stored).unwrap()), stored);
    }
}
