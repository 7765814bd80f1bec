//! The status: the original operator's fields, and the record that crash recovery depends on.

use std::collections::BTreeMap;

use jiff::Timestamp;
use quorate_accounts::UserStatus;
use quorate_backup_controller::crd::{self as backups, InstallStep};
use quorate_common::{conditions::Condition, health::MemberStatus, replacement::Replacement};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

/// What the operator last saw, and what it must remember.
#[skip_serializing_none]
#[apply(Vec => #[serde(skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    /// The state of the whole cluster.
    pub state: Option<State>,
    /// Where clients connect. Empty while a load balancer has no address.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub host: String,
    /// How many database and HAProxy pods there should be.
    pub size: i32,
    /// How many of them are ready.
    pub ready: i32,
    /// What is wrong, what is being waited for, and what in the spec is not acted on.
    pub message: Vec<String>,
    /// The generation of the spec that this describes.
    pub observed_generation: Option<i64>,
    /// Available, Ready, Progressing, Degraded, Redundant and BackupHealthy, and one for each state other than ready.
    pub conditions: Vec<Condition>,
    /// The database.
    pub pxc: ComponentStatus,
    /// The proxies.
    pub haproxy: ComponentStatus,
    /// What recovery from a full crash depends on.
    pub galera: Record,
    /// The database pod to which the proxies send writes.
    pub writer: Option<String>,
    /// The current or last request to move the writer.
    pub switchover: Option<Switchover>,
    /// What has become of the edits of `pxc.configuration`.
    pub options: Option<quorate_options::Record>,
    /// How many of the members serve, of how many.
    pub serving: Option<String>,
    /// The database and HAProxy pods.
    pub members: Vec<MemberStatus>,
    /// The current or last replacement of a database pod's volume.
    pub replacement: Option<Replacement>,
    /// The accounts of `spec.users`.
    pub users: Vec<UserStatus>,
    /// Backups, restores and archived logs.
    #[serde(skip_serializing_if = "backups::ClusterStatus::is_empty")]
    pub backup: backups::ClusterStatus,
}

impl Status {
    pub(crate) fn intent(&self) -> Intent {
        Intent {
            galera: self.galera.clone(),
            replacement: self.replacement.clone(),
            switchover: self.switchover.clone(),
            options: self.options.clone(),
            backup: self.backup.record.clone(),
        }
    }
}

/// The parts of the status that are stored before they are acted on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Intent {
    pub galera: Record,
    pub replacement: Option<Replacement>,
    pub backup: backups::Record,
    pub switchover: Option<Switchover>,
    pub options: Option<quorate_options::Record>,
}

impl Intent {
    /// Returns how many nodes may run while the data has been given up for a Restore, and none has served its copy.
    pub(crate) fn nodes_during_restore(&self) -> Option<u32> {
        match self.backup.installing()?.step {
            InstallStep::Stopping => Some(0),
            InstallStep::Loading => Some(1),
            InstallStep::Joining | InstallStep::Finished => None,
        }
    }

    /// Whether updates and password changes must wait for a Backup or a Restore.
    pub(crate) fn is_held_for_backups(&self) -> bool {
        self.backup.holds_back_changes().is_some() || self.nodes_during_restore().is_some()
    }

    /// Returns the pod that has been given up, while its successor has not joined.
    pub(crate) fn replacing(&self) -> Option<&str> {
        self.replacement.as_ref().filter(|it| it.is_under_way()).map(|it| &*it.pod)
    }
}

#[cfg(test)]
impl From<Record> for Intent {
    fn from(galera: Record) -> Self {
        Self { galera, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum State {
    Initializing,
    Ready,
    Stopping,
    Paused,
    Error,
    // Only the original operator writes this state. It is here so that its resources can still be read.
    Unknown,
}

/// One StatefulSet's part of the status.
#[skip_serializing_none]
#[apply(String => #[serde(skip_serializing_if = "String::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ComponentStatus {
    /// How many pods there should be.
    pub size: i32,
    /// How many of them are ready.
    pub ready: i32,
    /// The component's state.
    pub status: Option<State>,
    /// Why pods do not start.
    pub message: String,
    /// The pods' label selector.
    pub label_selector_path: String,
    /// The database server's version.
    pub version: String,
    /// The image that has that version.
    pub image: String,
}

/// What is stored before it is acted on.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record {
    /// The UUID of the cluster's history. Only a volume that holds this history is bootstrapped from.
    pub uuid: Option<String>,
    /// How many ordinals, from 0, may hold the newest write. Recovery waits for all of them.
    pub members: u32,
    /// Whether the cluster has not run since it was made or paused, so that it starts whatever `autoRecovery` says.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resuming: bool,
    /// Since when a primary component has been awaited, or the outstanding order.
    #[schemars(with = "Option<String>")]
    pub waiting_since: Option<Timestamp>,
    /// The order to bootstrap that is outstanding.
    pub order: Option<Bootstrap>,
    /// By component, the init image that its pods keep, and their template's digest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub agent_images: BTreeMap<String, String>,
}

/// A request to move the writer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Switchover {
    /// How far it has come.
    pub phase: SwitchoverPhase,
    /// The pod that is to take the writes.
    pub target: String,
    /// What is happening, or why it did not work.
    pub message: String,
    /// When it reached that phase.
    #[schemars(with = "String")]
    pub since: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum SwitchoverPhase {
    Running,
    Succeeded,
    Failed,
    Refused,
}

/// An order to bootstrap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Bootstrap {
    /// The pod's name.
    pub pod: String,
    /// The pod's UID.
    pub pod_uid: String,
    /// The one start of its node that may obey.
    pub incarnation: String,
    /// What its volume held: a UUID and a transaction number, `empty` or `unknown`.
    pub position: String,
    /// Whether a person chose the pod.
    pub forced: bool,
    /// Whether the cluster takes a new UUID, because other volumes may be ahead.
    pub new_history: bool,
}
