//! The resources that ask for a backup and for a restore. Doc comments here are what `kubectl explain` shows.

use k8s_openapi::{
    api::core::v1::ResourceRequirements,
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use quorate_backup_controller::{
    ONE_SOURCE,
    crd::{BackupSource, BackupStatus, HAS_STORAGE, Pitr, RestoreStatus, definition},
};
use quorate_common::schema::{embedded, open};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const HAS_CLUSTER: (&str, &str) = ("has(self.pxcCluster) && self.pxcCluster != ''", "name the cluster in pxcCluster");

/// What to back up, and where to. It cannot change.
#[allow(clippy::duplicated_attributes, reason = "several columns have the same type")]
#[derive(Clone, Debug, Default, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "pxc.percona.com", version = "v1", kind = "PerconaXtraDBClusterBackup", namespaced)]
#[kube(shortname = "pxc-backup", shortname = "pxc-backups", status = "BackupStatus")]
#[kube(doc = "One backup of a PerconaXtraDBCluster.")]
#[kube(printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.pxcCluster"))]
#[kube(printcolumn(name = "Storage", type_ = "string", json_path = ".status.storageName"))]
#[kube(printcolumn(name = "Destination", type_ = "string", json_path = ".status.destination"))]
#[kube(printcolumn(name = "Status", type_ = "string", json_path = ".status.state"))]
#[kube(printcolumn(name = "Completed", type_ = "date", json_path = ".status.completed"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BackupSpec {
    /// The cluster, in the same namespace. Required.
    pub pxc_cluster: String,

    /// One of the cluster's spec.backup.storages. Required.
    pub storage_name: String,

    /// Not acted on: the backup tool's options are fixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_options: Option<ContainerOptions>,
}

/// Whose data to replace, and with what. It cannot change.
#[allow(clippy::duplicated_attributes, reason = "several columns have the same type")]
#[derive(Clone, Debug, Default, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "pxc.percona.com", version = "v1", kind = "PerconaXtraDBClusterRestore", namespaced)]
#[kube(shortname = "pxc-restore", shortname = "pxc-restores", status = "RestoreStatus")]
#[kube(doc = "Replaces all the data of a PerconaXtraDBCluster with that of a backup.")]
#[kube(printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.pxcCluster"))]
#[kube(printcolumn(name = "Status", type_ = "string", json_path = ".status.state"))]
#[kube(printcolumn(name = "Completed", type_ = "date", json_path = ".status.completed"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RestoreSpec {
    /// The cluster whose data is replaced, in the same namespace. Required.
    pub pxc_cluster: String,

    /// A PerconaXtraDBClusterBackup in the same namespace. Give this or backupSource.
    pub backup_name: String,

    /// A stored backup, which needs no PerconaXtraDBClusterBackup.
    pub backup_source: Option<BackupSource>,

    /// A point after the backup to go on to.
    pub pitr: Option<Pitr>,

    /// The requests and limits of the Jobs. By default the database's.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: Option<ResourceRequirements>,

    /// Not acted on: the backup tool's options are fixed.
    pub container_options: Option<ContainerOptions>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[schemars(transform = open)]
pub(crate) struct ContainerOptions {}

pub(crate) fn backup_definition() -> CustomResourceDefinition {
    definition::<PerconaXtraDBClusterBackup>(&[HAS_CLUSTER, HAS_STORAGE])
}

pub(crate) fn restore_definition() -> CustomResourceDefinition {
    definition::<PerconaXtraDBClusterRestore>(&[HAS_CLUSTER, ONE_SOURCE])
}
