//! `status.replacement`, from which a replacement resumes after a crash of the operator.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The current or last replacement of a member.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replacement {
    /// The member's pod.
    pub pod: String,
    /// The Kubernetes node that was lost with the member's volume. Absent if a person asked for the rebuild.
    pub lost_node: Option<String>,
    /// How far it has come.
    pub phase: Phase,
    /// The UIDs of the PVCs to delete, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub claims: BTreeMap<String, String>,
    /// What is happening, or why it was refused.
    pub message: String,
    /// When the phase began.
    pub last_transition_time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "descriptions would change the schema, and this module's parent explains each")]
pub enum Phase {
    Pending,
    Leaving,
    Deleting,
    Joining,
    Succeeded,
    Refused,
    Cancelled,
}

impl Replacement {
    /// Whether the member has been given up and its successor has not joined yet.
    pub fn is_under_way(&self) -> bool {
        matches!(self.phase, Phase::Leaving | Phase::Deleting | Phase::Joining)
    }

    pub(super) fn is_over(&self) -> bool {
        self.phase != Phase::Pending && !self.is_under_way()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Users' clusters hold records of this form. New fields may be added here, but existing ones must not change.
    const STORED: &str = "
        [{pod: db-1, lostNode: a, phase: Deleting, claims: {data-db-1: u}, message: m,
          lastTransitionTime: '2026-01-01T00:00:00Z'},
         [Pending, Leaving, Deleting, Joining, Succeeded, Refused, Cancelled]]";

    #[test]
    fn a_stored_record_opens_whole() {
        let stored: Value = serde_saphyr::from_str(STORED).unwrap();
        assert_eq!(json!(<(Replacement, Vec<Phase>)>::deserialize(&stored).unwrap()), stored);
    }
}
