//! The labels and annotations in which the operator stores a pod's role.

use jiff::Timestamp;
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use crate::{group::Labels, keys};

/// A pod's role labels, and the annotations that record which reports they are based on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RoleMarks {
    pub role: Option<String>,
    pub access_mode: Option<String>,
    /// The time or term of the report that was applied last.
    pub version: Option<u64>,
    /// The time of the pod's latest report. Times and terms are never compared with each other.
    pub time: Option<u64>,
    /// The highest term of any snapshot that named the pod.
    pub term: Option<u64>,
    /// When the pod lost its role label or had its claim overruled. This is cleared when it gets a label again.
    pub lost_at: Option<Timestamp>,
    /// The leader role that the pod claims, but that was given to a pod with a stronger claim.
    pub overruled: Option<String>,
    /// The pod that had the leader label while this pod kept claiming the role for longer than a handover takes.
    pub rival: Option<String>,
}

impl RoleMarks {
    pub(crate) fn of(metadata: &ObjectMeta) -> Self {
        let get = |map: &Option<Labels>, key| map.as_ref()?.get(key).cloned();
        let annotation = |key| get(&metadata.annotations, key);
        let number = |key| annotation(key)?.parse().ok();
        Self {
            role: get(&metadata.labels, keys::ROLE),
            access_mode: get(&metadata.labels, keys::ACCESS_MODE),
            version: number(keys::ROLE_VERSION),
            time: number(keys::ROLE_TIME),
            term: number(keys::ROLE_TERM),
            lost_at: annotation(keys::ROLE_LOST_AT).and_then(|time| time.parse().ok()),
            overruled: annotation(keys::OVERRULED_CLAIM),
            rival: annotation(keys::CONTESTED),
        }
    }

    /// Returns the merge patch that stores these marks. The patch fails if the pod has changed since
    /// `resource_version`.
    pub(crate) fn patch(&self, resource_version: &str) -> Value {
        let text = |number: Option<u64>| number.map(|number| number.to_string());
        json!({"metadata": {
            "resourceVersion": resource_version,
            "labels": {keys::ROLE: self.role, keys::ACCESS_MODE: self.access_mode},
            "annotations": {
                keys::ROLE_VERSION: text(self.version),
                keys::ROLE_TIME: text(self.time),
                keys::ROLE_TERM: text(self.term),
                keys::ROLE_LOST_AT: self.lost_at,
                keys::OVERRULED_CLAIM: self.overruled,
                keys::CONTESTED: self.rival,
            },
        }})
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::NOW;

    #[test]
    fn marks_read_back_as_written() {
        let marks = RoleMarks {
            role: Some("a".into()),
            access_mode: Some("None".into()),
            version: Some(1),
            time: Some(2),
            term: Some(3),
            lost_at: Some(NOW),
            overruled: Some("b".into()),
            rival: Some("db-1".into()),
        };
        assert_eq!(RoleMarks::of(&serde_json::from_value(marks.patch("1")["metadata"].clone()).unwrap()), marks);
    }
}
