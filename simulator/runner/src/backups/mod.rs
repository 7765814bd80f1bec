//! What the models of all engines share about backups: the storage, the Jobs that use it, and the guards.

mod guard;
mod job;
mod storage;

use std::{collections::BTreeMap, net::IpAddr};

use async_trait::async_trait;
use parking_lot::Mutex;
use quorate_backup::{Failure, Outcome, Reason, Replay, RestoredTo, Source, Summary, Task};
use quorate_simulator::Change;

pub(crate) use job::Job;
pub(crate) use storage::{Backup, Storage};

use crate::model_faults::ModelFaults;

/// What a `slow-action` can keep from ending here.
pub(crate) const STEPS: [&str; 3] = ["backup", "staging", "installation"];

/// What is particular to the model of one engine.
#[async_trait]
pub(crate) trait Engine: Clone + Send + Sync + 'static {
    /// What the model keeps as a copy of a cluster's data.
    type Data: Clone + Send + Sync;

    /// The label `app.kubernetes.io/managed-by` of its Jobs' pods.
    const MANAGED_BY: &'static str;
    const BACKUP_KIND: &'static str;
    const RESTORE_KIND: &'static str;

    fn store(&self) -> &Mutex<Store<Self::Data>>;

    async fn copy(&self, job: &Job<Self>, source: &Source) -> Result<(Summary, Self::Data), Failure>;

    /// Checks a copy that is being staged, and adapts it to the cluster.
    async fn prepare(
        &self,
        _job: &Job<Self>,
        _backup: &Backup<Self::Data>,
        _replay: Option<&Replay>,
        _staged: &mut Staged<Self::Data>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    /// Does a task that only this engine has.
    async fn perform(&self, job: &Job<Self>) -> Result<Outcome, Failure>;

    /// Learns that a pod has begun to serve a staged copy or, with `None`, that it has ended.
    fn serve(&self, _job: &Job<Self>, _staged: Option<&Staged<Self::Data>>) {}

    /// Follows the claims that hold backups, and returns the disaster if `change` breaks a promise about backups.
    fn observe_backups(&self, change: &Change) -> Option<String> {
        let Store { storage, seen, .. } = &mut *self.store().lock();
        if change.kind == "PersistentVolumeClaim" && change.after.is_none() {
            storage.delete(&format!("pvc/{}", change.name));
        }
        seen.judge::<Self>(change, storage)
    }
}

pub(crate) fn unsupported(task: &Task) -> Failure {
    Failure::new(Reason::Unsupported, format!("this engine has no task {task:?}"))
}

/// Everything of one engine's backups that is outside its clusters.
pub(crate) struct Store<T> {
    pub storage: Storage<T>,
    /// What Jobs have written to claims, by the UID of the claim.
    pub claims: BTreeMap<String, Staged<T>>,
    /// The pods that listen for a transfer.
    pub listeners: BTreeMap<IpAddr, Listener>,
    faults: ModelFaults,
    seen: guard::Seen,
}

/// A copy on a claim.
#[derive(Clone)]
pub(crate) struct Staged<T> {
    /// The UID of the Restore or of the verification.
    pub uid: String,
    pub data: T,
    pub restored_to: RestoredTo,
}

/// A pod that sends what its claim holds.
#[derive(Clone)]
pub(crate) struct Listener {
    /// The claim's UID.
    pub claim: String,
    token: Option<String>,
}

impl<T> Store<T> {
    pub(crate) fn new(faults: ModelFaults) -> Self {
        let (storage, claims, listeners, seen) = Default::default();
        Self { storage, claims, listeners, faults, seen }
    }
}
