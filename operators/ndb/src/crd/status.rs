//! The status of an `NdbCluster`. Every later release must be able to read a stored status.

use quorate_accounts::UserStatus;
use quorate_backup_controller::crd::ClusterStatus;
use quorate_common::{conditions::Condition, health::MemberStatus, replacement::Replacement};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator has seen and done.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    /// The generation of the spec that this status describes. It is -1 until the operator has seen the resource.
    pub observed_generation: Option<i64>,
    /// The last generation of the spec that was applied whole.
    pub processed_generation: Option<i64>,
    /// How many management nodes are ready, of those wanted.
    pub ready_management_nodes: Option<String>,
    /// How many data nodes are ready, of those wanted.
    pub ready_data_nodes: Option<String>,
    /// How many servers are ready, of those wanted.
    #[serde(rename = "readyMySQLServers")]
    pub ready_mysql_servers: Option<String>,
    /// The Secret that holds root's password, if the operator made it.
    pub generated_root_password_secret_name: Option<String>,
    /// How many management nodes, data nodes and servers are serving, of how many.
    pub serving: Option<String>,
    /// The management pod that is the arbitrator.
    pub arbitrator: Option<String>,
    /// The pods, each with the role `management`, `arbitrator`, `data` or `sql`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberStatus>,
    /// The current or last replacement of a data node or a server.
    pub replacement: Option<Replacement>,
    /// The attempt to move a management pod away from the data nodes, which is not repeated while this is set.
    pub relocation: Option<Relocation>,
    /// The accounts of `spec.users`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<UserStatus>,
    /// What has become of the edits of `myCnf`.
    pub options: Option<quorate_options::Record>,
    /// Up to 20 views, routines and triggers that some servers have and others lack.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unshared: Vec<Unshared>,
    /// The state of its backups and restores.
    #[serde(default, skip_serializing_if = "ClusterStatus::is_empty")]
    pub backup: ClusterStatus,
    /// What the spec asks for and does not get, and what may surprise its author.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// `UpToDate`, `Available`, `Durable`, `Ready`, `Progressing`, `Degraded`, `Redundant` and `BackupHealthy`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The spec that is being applied, as JSON. The ConfigMap has a copy, and each is restored from the other.
    pub snapshot: Option<String>,
}

/// The deletion of a management pod, so that the scheduler can place it away from the data nodes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Relocation {
    /// The pod's UID.
    pub pod_uid: String,
    /// The Kubernetes nodes that ran the data nodes at the time.
    pub away_from: Vec<String>,
}

/// An object that is not on every server.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Unshared {
    /// `view`, `procedure`, `function` or `trigger`.
    pub kind: String,
    /// Its database and its name.
    pub name: String,
    /// The pods that lack it.
    pub missing_on: Vec<String>,
}

impl Status {
    pub(crate) fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|it| it.type_ == type_)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::yaml;

    /// Users' clusters hold statuses of these forms. More may be added here, but existing ones must not change.
    #[rstest]
    #[case::unprocessed("observedGeneration: -1")]
    #[case::before_members(
        "{processedGeneration: 2, readyManagementNodes: 'Ready:2/2', readyDataNodes: 'Ready:2/2',
          readyMySQLServers: 'Ready:1/2', generatedRootPasswordSecretName: s, snapshot: '{}',
          conditions: [{type: UpToDate, status: 'True', reason: SyncSuccess, message: m, observedGeneration: 2,
                        lastTransitionTime: '2026-01-01T00:00:00Z'}]}"
    )]
    #[case::with_members(
        "{observedGeneration: 2, serving: 4/5, arbitrator: db-mgmd-0, relocation: {podUid: u, awayFrom: [a, b]},
          members: [{name: db-ndbmtd-0, role: data, state: Serving, since: '2026-01-01T00:00:00Z', node: a,
                     problem: {reason: MemoryNearlyFull, message: m}}],
          replacement: {pod: db-ndbmtd-1, phase: Joining, message: m, lastTransitionTime: '2026-01-01T00:00:00Z'}}"
    )]
    fn a_stored_status_opens_whole(#[case] stored: &str) {
        let stored: Value = yaml(stored);
        assert_eq!(json!(Status::deserialize(&stored).unwrap()), stored);
    }
}
