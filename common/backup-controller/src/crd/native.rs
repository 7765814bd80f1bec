//! The fields of the Backup and Restore kinds in Quorate's own API group. Doc comments on them are what
//! `kubectl explain` shows.

use k8s_openapi::{
    api::core::v1::ResourceRequirements,
    apiextensions_apiserver::pkg::apis::apiextensions::v1::{CustomResourceColumnDefinition, CustomResourceDefinition},
};
use quorate_common::{
    CustomResource,
    schema::{KEEP_UNKNOWN, embedded},
};
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BackupSource, HAS_STORAGE, RestoreRequest, definition};

const HAS_CLUSTER: (&str, &str) =
    ("has(self.clusterName) && self.clusterName != ''", "name the cluster in clusterName");

/// The name, the type and the path of each column. A Restore has no storage and no destination.
const COLUMNS: [(&str, &str, &str); 6] = [
    ("Cluster", "string", ".spec.clusterName"),
    ("Storage", "string", ".status.storageName"),
    ("Destination", "string", ".status.destination"),
    ("Status", "string", ".status.state"),
    ("Completed", "date", ".status.completed"),
    ("Age", "date", ".metadata.creationTimestamp"),
];

/// What to back up, and where to.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackupFields {
    /// The cluster, in the same namespace. Required.
    pub cluster_name: String,
    /// One of the cluster's spec.backup.storages. Required.
    pub storage_name: String,
}

/// Which cluster to restore, and from what.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RestoreFields {
    /// The cluster that gets the data, in the same namespace. Required.
    cluster_name: String,
    /// A Backup in the same namespace. Give only one source.
    backup_name: String,
    /// A stored backup, which needs no Backup.
    backup_source: Option<BackupSource>,
    /// The requests and limits of the Jobs that have the engine's tools.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    resources: Option<ResourceRequirements>,
}

impl RestoreFields {
    /// Returns what the Restore asks for.
    pub fn request(&self) -> RestoreRequest<'_> {
        RestoreRequest {
            cluster: &self.cluster_name,
            backup_name: &self.backup_name,
            backup_source: self.backup_source.as_ref(),
            resources: self.resources.as_ref(),
            ..RestoreRequest::default()
        }
    }
}

/// Returns the CRD of a Backup kind.
pub fn backup_definition<K: CustomResource>() -> CustomResourceDefinition {
    with_columns(definition::<K>(&[HAS_CLUSTER, HAS_STORAGE]), &COLUMNS)
}

/// Returns the CRD of a Restore kind. `one_source` is the rule that it has one source, with its message.
pub fn restore_definition<K: CustomResource>(one_source: (&str, &str)) -> CustomResourceDefinition {
    with_columns(definition::<K>(&[HAS_CLUSTER, one_source]), &[&COLUMNS[..1], &COLUMNS[3..]].concat())
}

fn with_columns(mut crd: CustomResourceDefinition, columns: &[(&str, &str, &str)]) -> CustomResourceDefinition {
    let column = |(name, type_, path): &(&str, &str, &str)| CustomResourceColumnDefinition {
        name: (*name).to_owned(),
        type_: (*type_).to_owned(),
        json_path: (*path).to_owned(),
        ..CustomResourceColumnDefinition::default()
    };
    for version in &mut crd.spec.versions {
        version.additional_printer_columns = Some(columns.iter().map(column).collect());
    }
    crd
}

/// Adapts the schema of `spec.backup` to a cluster that keeps no logs. No other operator's manifests have to fit it, so
/// the API server can refuse a field that is misspelt.
pub fn settings_schema(schema: &mut Schema) {
    const STORAGE: &str = "/properties/storages/additionalProperties";
    let volume = format!("{STORAGE}/properties/volume");
    for pointer in ["", STORAGE, &volume, "/properties/schedule/items", "/properties/verify"] {
        schema.pointer_mut(pointer).and_then(Value::as_object_mut).map(|object| object.remove(KEEP_UNKNOWN));
    }
    schema.pointer_mut("/properties").and_then(Value::as_object_mut).map(|fields| fields.remove("pitr"));
}
