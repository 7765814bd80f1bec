//! The status of an `NdbCluster`. Every later release must be able to read a stored status.

use quorate_common::conditions::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator has seen and done.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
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
    /// `UpToDate`, `Available` and `Durable`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The spec that is being applied, as JSON. The ConfigMap has a copy, and each is restored from the other.
    pub snapshot: Option<String>,
}
