//! Why a backup, a restore or one of their Jobs failed.

use std::{fmt::Display, io};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The cause of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, strum::IntoStaticStr)]
#[expect(missing_docs, reason = "descriptions would change the schema, and docs/backups.md explains each")]
pub enum Reason {
    InvalidSpec,
    Unsupported,
    CredentialsMissing,
    StorageUnreachable,
    StorageRefused,
    BackupNotFound,
    UnknownFormat,
    Corrupt,
    WrongKey,
    Incompatible,
    NoSpace,
    TargetOutOfRange,
    TargetNotEmpty,
    QuorumIntact,
    PartlyRestored,
    AgentTooOld,
    TransferFailed,
    ToolFailed,
    JobFailed,
    TimedOut,
    Superseded,
    ClusterDeleted,
}

impl Reason {
    /// Whether another attempt may succeed with nothing changed.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::StorageUnreachable | Self::TransferFailed | Self::ToolFailed | Self::JobFailed)
    }

    /// Whether it shows that a backup cannot be restored, and not only that the attempt could not be made.
    pub fn blames_the_data(self) -> bool {
        matches!(self, Self::BackupNotFound | Self::UnknownFormat | Self::Corrupt | Self::ToolFailed)
    }
}

/// A failure, with a message for the user.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The cause, in one word.
    pub reason: Reason,
    /// What happened, and the remedy if there is one.
    pub message: String,
}

impl Failure {
    /// Creates a failure.
    pub fn new(reason: Reason, message: impl Display) -> Self {
        Self { reason, message: message.to_string() }
    }

    /// Describes a load into a running cluster that has not ended well. It is never repeated, because it could
    /// overwrite what clients have written since.
    pub fn partly_restored(cause: impl Display) -> Self {
        let remedy = "the cluster may hold a part of the backup, so restore into a new cluster";
        Self::new(Reason::PartlyRestored, format!("{remedy}: {cause}"))
    }

    /// Describes an error in reading or writing local files. `action` completes the sentence "could not …".
    pub fn of_files(action: &str, error: &io::Error) -> Self {
        let reason = if is_out_of_space(error) { Reason::NoSpace } else { Reason::JobFailed };
        Self::new(reason, format!("could not {action}: {}", with_causes(error)))
    }
}

/// Turns any error into a [`Failure`].
pub trait OrFail<T> {
    /// Gives the error this reason. `action` completes the sentence "could not …".
    fn or_fail(self, reason: Reason, action: &str) -> Result<T, Failure>;
}

impl<T, E: Display> OrFail<T> for Result<T, E> {
    fn or_fail(self, reason: Reason, action: &str) -> Result<T, Failure> {
        self.map_err(|error| Failure::new(reason, format!("could not {action}: {error:#}")))
    }
}

type AnyError = dyn std::error::Error + 'static;

/// Returns an error and each of its causes.
pub(crate) fn chain(error: &AnyError) -> impl Iterator<Item = &AnyError> {
    std::iter::successors(Some(error), |error| {
        // An I/O error's `source` skips the error that it wraps.
        let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        wrapped.map(|inner| inner as &AnyError).or_else(|| error.source())
    })
}

pub(crate) fn is_out_of_space(error: &AnyError) -> bool {
    let mut kinds = chain(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    kinds.any(|kind| matches!(kind, io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
}

/// Returns the text of an error, followed by that of each cause which it does not already quote.
pub(crate) fn with_causes(error: &AnyError) -> String {
    chain(error)
        .skip(1)
        .map(ToString::to_string)
        .fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}
