//! The status of a Backup.

use jiff::Timestamp;
use quorate_backup::{EngineVersion, Reason};
use quorate_common::{conditions::Condition, schema::opaque};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use super::{JobPod, JobRecord, Location};

/// How far the backup has come, and what it holds.
#[skip_serializing_none]
#[apply(
    String => #[serde(skip_serializing_if = "String::is_empty")],
    Vec => #[serde(skip_serializing_if = "Vec::is_empty")],
    bool => #[serde(skip_serializing_if = "std::ops::Not::not")],
)]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackupStatus {
    /// Starting, Running, and then Succeeded or Failed for good.
    pub(crate) state: Option<BackupState>,
    /// Why it failed, in one word.
    pub(crate) reason: Option<Reason>,
    /// Why it failed, and the remedy.
    pub(crate) error: String,
    /// What it waits for.
    pub(crate) message: String,
    /// The fields of the spec that are not acted on.
    pub(crate) ignored: Option<String>,
    /// The generation of the spec that this describes.
    pub(crate) observed_generation: Option<i64>,
    /// Verified and PITRReady.
    pub(crate) conditions: Vec<Condition>,

    /// The storage's name in the cluster's spec.
    pub(crate) storage_name: String,
    /// The storage's type.
    #[serde(rename = "storage_type")]
    pub(crate) storage_type: String,
    #[serde(flatten)]
    pub(crate) location: Location,
    /// The storage to which the cluster's logs went when it was taken.
    #[schemars(schema_with = "opaque")]
    pub(crate) logs: Option<Box<Location>>,
    /// The settings of its Jobs' pods, so that it can be deleted without the cluster.
    #[schemars(schema_with = "opaque")]
    pub(crate) pod: Option<Box<JobPod>>,

    /// When it succeeded or failed.
    #[schemars(with = "Option<String>")]
    pub(crate) completed: Option<Timestamp>,
    /// The engine that wrote the data.
    pub(crate) engine: Option<EngineVersion>,
    /// The history of the data. Every restore begins a new one.
    pub(crate) history: Option<String>,
    /// A transaction that it is known to hold. With point-in-time recovery, this is its last.
    pub(crate) position: String,
    /// The number of its last transaction, if archived logs can be applied to it.
    #[schemars(with = "Option<i64>")]
    pub(crate) last_transaction: Option<u64>,
    /// The earliest date that a restore from it can stop at.
    #[schemars(with = "Option<String>")]
    pub(crate) earliest_date: Option<Timestamp>,
    /// The size of the data before compression.
    #[schemars(with = "Option<i64>")]
    pub(crate) size_bytes: Option<u64>,

    /// What the cluster has and the backup lacks.
    pub(crate) omission: Option<String>,
    /// When the verification that is under way got its turn.
    #[schemars(with = "Option<String>")]
    pub(crate) verifying_since: Option<Timestamp>,
    /// When its last verification ended.
    #[schemars(with = "Option<String>")]
    pub(crate) verified: Option<Timestamp>,
    /// The value of the annotation quorate.dev/verify that asked for that verification.
    pub(crate) verified_for: Option<String>,

    /// Whether an attempt may have left chunks that are still to be removed.
    pub(crate) has_leftovers: bool,
    #[serde(flatten)]
    pub(crate) jobs: JobRecord,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "descriptions would change the schema")]
pub enum BackupState {
    // Percona's operator begins with an empty state.
    #[serde(alias = "")]
    Starting,
    Running,
    Succeeded,
    Failed,
}

impl BackupStatus {
    pub(crate) fn is_finished(&self) -> bool {
        matches!(self.state, Some(BackupState::Succeeded | BackupState::Failed))
    }

    /// Whether this operator has stored a whole backup for it. The original operator records no history.
    pub(crate) fn is_ours_and_whole(&self) -> bool {
        self.state == Some(BackupState::Succeeded) && self.history.is_some()
    }
}
