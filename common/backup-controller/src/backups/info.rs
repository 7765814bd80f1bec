//! What the controllers of clusters and of other Backups read of a Backup.

use jiff::Timestamp;
use kube::ResourceExt;
use quorate_common::{
    Stored,
    conditions::{self, Condition},
};

use crate::{
    Database,
    crd::{BackupState, Holder, HolderKind},
    keys,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct BackupInfo {
    pub name: String,
    pub uid: String,
    pub cluster: String,
    pub destination: String,
    pub created: Timestamp,
    pub is_terminating: bool,
    pub is_in_use: bool,
    pub stage: Stage,
    /// The schedule that made it.
    pub schedule: Option<String>,
    /// The start of the archived logs that it was made to lead into.
    pub logs_after: Option<String>,
    pub history: Option<String>,
    pub completed: Timestamp,
    /// The number of its last transaction, and the earliest date that logs can take it to.
    pub replay_start: Option<(u64, Timestamp)>,
    /// The value of the annotation that asks for its verification.
    pub verify_request: Option<String>,
    pub awaits_verification: bool,
    /// When its last verification ended, and how.
    pub verification: Option<(Timestamp, Box<Condition>)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Stage {
    /// Its spec has not been checked.
    #[default]
    New,
    /// It waits for the cluster, or holds it.
    Started,
    Succeeded,
    Failed(String),
    /// Another operator has finished it.
    Foreign,
}

impl BackupInfo {
    pub(crate) fn of<D: Database>(backup: &Stored<D::Backup>) -> Option<Self> {
        let (status, (cluster, _)) = (backup.status.as_ref().ok()?, D::backup_request(backup.spec.as_ref().ok()?));
        let stage = match status.state {
            _ if status.is_ours_and_whole() => Stage::Succeeded,
            Some(BackupState::Failed) if status.reason.is_some() => Stage::Failed(status.error.clone()),
            Some(BackupState::Succeeded | BackupState::Failed) => Stage::Foreign,
            _ if status.pod.is_some() => Stage::Started,
            _ => Stage::New,
        };
        let verify_request = backup.annotations().get(keys::VERIFY).cloned();
        let is_asked = verify_request.is_some() && verify_request != status.verified_for;
        let verified = conditions::find(&status.conditions, keys::VERIFIED).cloned().map(Box::new);
        Some(Self {
            name: backup.name_any(),
            uid: backup.uid()?,
            cluster: cluster.to_owned(),
            destination: status.location.destination.clone(),
            created: backup.creation_timestamp()?.0,
            is_terminating: backup.is_terminating(),
            is_in_use: backup.has_finalizer(keys::IN_USE),
            awaits_verification: is_asked && stage == Stage::Succeeded && !backup.is_terminating(),
            stage,
            schedule: backup.labels().get(keys::SCHEDULE).cloned(),
            logs_after: backup.labels().get(keys::LOGS_AFTER).cloned(),
            history: status.history.clone(),
            completed: status.completed.unwrap_or_default(),
            replay_start: status.last_transaction.zip(status.earliest_date),
            verify_request,
            verification: status.verified.zip(verified),
        })
    }

    pub(crate) fn holder(&self) -> Holder {
        Holder { kind: HolderKind::Backup, name: self.name.clone(), uid: self.uid.clone() }
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        matches!(self.stage, Stage::New | Stage::Started) && !self.is_terminating
    }

    pub(crate) fn has_succeeded(&self) -> bool {
        self.stage == Stage::Succeeded && !self.is_terminating
    }

    pub(crate) fn is_verified(&self) -> bool {
        self.verification.as_ref().is_some_and(|(_, condition)| condition.is_true())
    }

    /// Whether it has succeeded, and no verification has found it bad.
    pub(crate) fn is_good(&self) -> bool {
        self.has_succeeded() && self.verification.as_ref().is_none_or(|(_, condition)| !condition.is_false())
    }

    /// Orders Backups from the oldest to the newest.
    pub(crate) fn age(&self) -> (Timestamp, Timestamp, &str) {
        (self.completed, self.created, &self.name)
    }
}
