//! The resources that ask for a backup and for a restore. Doc comments here are what `kubectl explain` shows.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_backup_controller::{
    ONE_SOURCE,
    crd::{
        BackupStatus, RestoreStatus,
        native::{self, BackupFields, RestoreFields},
    },
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What to back up, and where to. It cannot change.
#[derive(Clone, Debug, Default, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "quorate.dev", version = "v1alpha1", kind = "NdbClusterBackup", namespaced)]
#[kube(shortname = "ndb-backup", status = "BackupStatus", doc = "One backup of an NdbCluster.")]
pub(crate) struct BackupSpec {
    #[serde(flatten)]
    pub fields: BackupFields,
}

/// Which cluster to fill, and with what. It cannot change.
#[derive(Clone, Debug, Default, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "quorate.dev", version = "v1alpha1", kind = "NdbClusterRestore", namespaced)]
#[kube(shortname = "ndb-restore", status = "RestoreStatus")]
#[kube(doc = "Loads a backup into a running NdbCluster that has no tables yet.")]
pub(crate) struct RestoreSpec {
    #[serde(flatten)]
    pub fields: RestoreFields,
}

pub(crate) fn backup_definition() -> CustomResourceDefinition {
    native::backup_definition::<NdbClusterBackup>()
}

pub(crate) fn restore_definition() -> CustomResourceDefinition {
    native::restore_definition::<NdbClusterRestore>(ONE_SOURCE)
}
