//! What a Job leaves to the agent of one database engine.

use std::path::{Path, PathBuf};

use quorate_core::Password;

use super::DueLogs;
use crate::{Attempt, Collection, Failure, Mount, OrFail, Reason, RestoredTo, Source, StoredCopy, Summary};

/// A backup that is to be rebuilt on the scratch volume.
pub struct Staging<'a> {
    /// An id that no other staging has.
    pub uid: &'a str,
    /// The backup.
    pub backup: &'a StoredCopy,
    /// The logs to apply to it.
    pub logs: Option<DueLogs>,
    /// Whether to read all the data back, as a verification does.
    pub checks: bool,
}

/// What is particular to one database engine. Its operator asks only for the tasks that it implements.
pub trait Engine {
    /// Returns the directory at which the scratch volume is mounted, or the volume that a pull fills.
    fn scratch(&self) -> PathBuf;

    /// Stores a consistent copy of the cluster.
    fn take(&self, source: &Source, attempt: &mut Attempt) -> impl Future<Output = Result<Summary, Failure>>;

    /// Fails unless the backup can be restored into this cluster or, with `checks`, be verified with this pod's tools.
    fn accept(&self, backup: &StoredCopy, checks: bool) -> impl Future<Output = Result<(), Failure>>;

    /// Rebuilds the data on the empty scratch volume.
    fn stage(&self, staging: Staging) -> impl Future<Output = Result<RestoredTo, Failure>>;

    /// Returns the token of the transfers. By default that is the Backup's or the Restore's own.
    fn token(&self) -> Result<Password, Failure> {
        let path = Path::new(Mount::TOKEN_DIRECTORY).join(Mount::TOKEN);
        std::fs::read_to_string(path).map(Password::new).or_fail(Reason::JobFailed, "read the token of the transfer")
    }

    /// Rebuilds on the empty scratch volume the data of the member `pod`, whose files are in `source`.
    fn stage_member(&self, _uid: &str, _pod: &str, _source: &Path) -> impl Future<Output = Result<(), Failure>> {
        async { Err(unsupported()) }
    }

    /// Loads the staged copy into the running cluster, and returns what had to be left out. It calls `begin` before it
    /// changes anything.
    fn load(
        &self,
        _begin: impl FnOnce() -> Result<(), Failure>,
    ) -> impl Future<Output = Result<Option<String>, Failure>> {
        async { Err(unsupported()) }
    }

    /// Sends a member's files on request, until the future is dropped. It returns only if it cannot start.
    fn send(&self) -> impl Future<Output = Failure> {
        async { unsupported() }
    }

    /// Archives logs until the future is dropped. It returns only if it cannot start.
    fn collect(&self, _collection: &Collection) -> impl Future<Output = Failure> {
        async { unsupported() }
    }

    /// Removes what the task has left in the cluster. It runs last, even if the pod was told to stop.
    fn clean_up(&self) -> impl Future<Output = ()> {
        async {}
    }
}

fn unsupported() -> Failure {
    Failure::new(Reason::Unsupported, "this engine has no such task")
}
