//! `spec.backup`, and the resources that ask for a backup and for a restore. Doc comments here are what
//! `kubectl explain` shows.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_backup_controller::crd::{
    BackupStatus, RestoreStatus, Settings,
    native::{self, BackupFields, RestoreFields},
};
use quorate_common::Lenient;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Action;

const ONE_SOURCE: (&str, &str) = (
    "[has(self.backupName) && self.backupName != '', has(self.backupSource), has(self.fromPod) && self.fromPod != '']\
     .exists_one(given, given)",
    "give one of backupName, backupSource and fromPod",
);

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BackupSettings {
    /// A name for what backupAction prints, such as etcd-snapshot. A backup is restored only into a group with the same.
    /// Required.
    pub format: Option<String>,
    /// The claim template whose volume holds the data. By default the first.
    pub volume_name: Option<String>,
    /// Prints a consistent copy of KB_RSM_TARGET_HOST, or of the files in KB_RSM_SOURCE_DIR if that is set. Required.
    pub backup_action: Option<Action>,
    /// Reads a copy from its input, and builds in KB_RSM_DATA_DIR the volume of pod 0 as the only member of a new group.
    /// Required.
    pub restore_action: Option<Action>,
    /// Succeeds if KB_RSM_DATA_DIR is sound, and leaves that unchanged.
    pub verify_action: Option<Action>,
    #[serde(flatten)]
    pub shared: Lenient<Settings>,
}

impl BackupSettings {
    /// Returns each action that is given, with the name of its field.
    pub(crate) fn actions(&self) -> impl Iterator<Item = (&'static str, &Action)> {
        let all = [
            ("backupAction", &self.backup_action),
            ("restoreAction", &self.restore_action),
            ("verifyAction", &self.verify_action),
        ];
        all.into_iter().filter_map(|(field, action)| Some((field, action.as_ref()?)))
    }
}

/// What to back up, and where to. It cannot change.
#[derive(Clone, Debug, Default, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "quorate.dev", version = "v1alpha1", kind = "ReplicatedStateMachineBackup", namespaced)]
#[kube(shortname = "rsm-backup", status = "BackupStatus", doc = "One backup of a ReplicatedStateMachine.")]
pub(crate) struct BackupSpec {
    #[serde(flatten)]
    pub fields: BackupFields,
}

/// Whose data to replace, and with what. It cannot change.
#[derive(Clone, Debug, Default, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "quorate.dev", version = "v1alpha1", kind = "ReplicatedStateMachineRestore", namespaced)]
#[kube(shortname = "rsm-restore", status = "RestoreStatus")]
#[kube(doc = "Replaces all the data of a ReplicatedStateMachine with that of a backup, or of one of its members.")]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RestoreSpec {
    #[serde(flatten)]
    pub fields: RestoreFields,
    /// A member from whose volume to found the group again, after it has lost its majority. Writes that this member
    /// lacks are lost.
    pub from_pod: String,
}

pub(crate) fn backup_definition() -> CustomResourceDefinition {
    native::backup_definition::<ReplicatedStateMachineBackup>()
}

pub(crate) fn restore_definition() -> CustomResourceDefinition {
    native::restore_definition::<ReplicatedStateMachineRestore>(ONE_SOURCE)
}
