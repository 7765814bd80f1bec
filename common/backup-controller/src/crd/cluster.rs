//! A cluster's `status.backup`.

use jiff::Timestamp;
use quorate_backup::logs::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The state of the cluster's backups. Only those of its current history count.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterStatus {
    /// The decisions, which are stored before they are acted on.
    #[serde(flatten)]
    pub record: Record,
    /// The newest Backup that succeeded, and when it did.
    pub last_success: Option<Named>,
    /// The newest Backup that passed verification, and when it did.
    pub last_verified: Option<Named>,
    /// The newest span of time to any point of which the cluster can be restored.
    pub recovery_window: Option<Window>,
    /// The archived logs, as the collector last reported them.
    pub archive: Option<Archive>,
}

impl ClusterStatus {
    /// Whether there is nothing to store.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What the cluster's controller has decided about backups and restores.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// The Backup or Restore that holds the cluster. Updates, scaling and password changes wait for it.
    pub active: Option<Holder>,
    /// The Backup that is being verified.
    pub verifying: Option<Holder>,
    /// The last Restore that was committed.
    pub restore: Option<Installation>,
    /// How far each schedule has come.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub schedules: Vec<Slots>,
    /// How far the schedule of verifications has come.
    pub verify: Option<Slots>,
}

impl Record {
    /// Returns the history of a cluster whose engine has no name for it: the UID of its last Restore, or else its own.
    pub fn history<'a>(&'a self, cluster_uid: &'a str) -> &'a str {
        self.restore.as_ref().map_or(cluster_uid, |restore| &restore.uid)
    }

    /// Returns the committed Restore, until the cluster is whole again.
    pub fn installing(&self) -> Option<&Installation> {
        self.restore.as_ref().filter(|it| it.step != InstallStep::Finished)
    }

    /// Returns the Backup or Restore for which updates, scaling and password changes must wait. A committed Restore
    /// does not count, because it needs pods to be made.
    pub fn holds_back_changes(&self) -> Option<&Holder> {
        self.active.as_ref().filter(|holder| self.restore.as_ref().is_none_or(|it| it.uid != holder.uid))
    }

    pub(crate) fn is_held_by(&self, uid: &str) -> bool {
        self.active.as_ref().is_some_and(|holder| holder.uid == uid)
    }
}

/// A Backup or a Restore.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Holder {
    /// Which of the two it is.
    pub kind: HolderKind,
    /// Its name.
    pub name: String,
    /// Its UID.
    pub uid: String,
}

impl std::fmt::Display for Holder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} {}", self.kind, self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "descriptions would change the schema")]
pub enum HolderKind {
    Backup,
    Restore,
}

/// A Restore for which the cluster has given up its own data.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Installation {
    /// The Restore's name.
    pub name: String,
    /// The Restore's UID.
    pub uid: String,
    /// When it was committed.
    #[schemars(with = "String")]
    pub committed: Timestamp,
    /// Stopping: the members stop. Loading: the first member, or the running cluster, gets the staged copy. Joining: the
    /// other members copy from the first.
    pub step: InstallStep,
    /// The first member's new claim, if a Job is to fill that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<NewClaim>,
}

/// A claim that was made for a Restore.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct NewClaim {
    /// Its name.
    pub name: String,
    /// Its UID.
    pub uid: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "descriptions would change the schema")]
pub enum InstallStep {
    Stopping,
    Loading,
    Joining,
    Finished,
}

/// How far a schedule has come.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Slots {
    /// The schedule's name.
    pub name: String,
    /// Its cron line.
    pub schedule: String,
    /// Since when it has had that line, in a cluster that is not paused.
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// The last time that it named and that has been dealt with.
    #[schemars(with = "Option<String>")]
    pub last_slot: Option<Timestamp>,
}

/// A Backup, and when something happened to it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Named {
    /// The Backup's name.
    pub name: String,
    /// The time.
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A span of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Window {
    /// The earliest date that can be restored.
    #[schemars(with = "String")]
    pub from: Timestamp,
    /// The latest date that is known to be restorable. It is updated at most once a minute.
    #[schemars(with = "String")]
    pub to: Timestamp,
}

/// The archived logs of the current history.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Archive {
    /// Identifies the history and the storage.
    pub id: String,
    /// Since when the collector has been expected to work.
    #[schemars(with = "Option<String>")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// The newest runs of transactions with no gap in them, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
}
