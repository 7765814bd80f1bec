//! Sends a data node's share of a backup from its volume, and removes it there.
//!
//! A marker beside a backup's directory shows that the directory is ours. Backups that the user has started have none,
//! and are left alone.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use quorate_backup::{
    Failure, OrFail, Reason, directory,
    transfer::{self, Connection, Listener},
};
use serde::{Deserialize, Serialize};

use crate::{engine::Password, management::Client};

const MARKER_PREFIX: &str = "quorate-";
/// How long the data nodes get to close the files of a backup that was aborted.
const ABORT_TIME: Duration = Duration::from_secs(2);

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Request {
    /// A backup with this id is about to start.
    Expect(u32),
    /// The backup with this id is complete, and its files are wanted.
    Send(u32),
}

pub(super) struct Sender {
    /// The directory in which the data node writes its backups.
    backups: PathBuf,
    /// The id of a backup that may still be running, or 0.
    expected: AtomicU32,
}

impl Sender {
    pub(super) fn new(volume: &Path) -> Self {
        Self { backups: volume.join("BACKUP"), expected: AtomicU32::new(0) }
    }

    /// Answers requests, one at a time. It returns only if it cannot listen.
    pub(super) async fn serve(&self, token: impl Fn() -> Result<Password, Failure>) -> Failure {
        let listener = Listener::bind(transfer::PORT).await.or_fail(Reason::JobFailed, "listen for the backup's Job");
        let (listener, token) = match listener.and_then(|listener| Ok((listener, token()?))) {
            Ok(started) => started,
            Err(failure) => return failure,
        };
        loop {
            let Some((mut connection, request)) = listener.accept().await.admit(&token).await else { continue };
            if let Err(failure) = self.answer(&mut connection, request).await {
                log!("{failure}");
            }
        }
    }

    async fn answer(&self, connection: &mut Connection, request: Request) -> Result<(), Failure> {
        match request {
            Request::Expect(id) => {
                let marked = self.expect(id).map_err(|error| Failure::of_files("prepare a data node's volume", &error));
                connection.send_message(marked).await
            }
            Request::Send(id) => {
                self.expected.store(0, Ordering::Relaxed);
                let sent = directory::send(connection, &self.directory(id), &[]).await;
                sent.and(self.remove_ours().map_err(|error| Failure::of_files("remove the backup's files", &error)))
            }
        }
    }

    /// Aborts a backup that has not been asked for, and removes its files.
    pub(super) async fn clean_up(&self, mut management: Client) {
        if let id @ 1.. = self.expected.load(Ordering::Relaxed) {
            let abort = tokio::time::timeout(4 * ABORT_TIME, management.abort_backup(id)).await;
            if !matches!(abort, Ok(Ok(()))) {
                log!("could not abort NDB's backup {id}");
            }
            tokio::time::sleep(ABORT_TIME).await;
        }
        if let Err(error) = self.remove_ours() {
            log!("the backup's files stay until the next backup: {error}");
        }
    }

    fn directory(&self, id: u32) -> PathBuf {
        self.backups.join(format!("BACKUP-{id}"))
    }

    /// Removes what earlier backups have left, and marks this one.
    fn expect(&self, id: u32) -> io::Result<()> {
        self.remove_ours()?;
        if self.directory(id).exists() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        fs::create_dir_all(&self.backups)?;
        quorate_agent::files::replace(&self.backups.join(format!("{MARKER_PREFIX}{id}")), "")?;
        self.expected.store(id, Ordering::Relaxed);
        Ok(())
    }

    fn remove_ours(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.backups).into_iter().flatten() {
            let entry = entry?;
            if let Some(id) = entry.file_name().to_str().and_then(|it| it.strip_prefix(MARKER_PREFIX)?.parse().ok()) {
                quorate_agent::files::remove(&self.directory(id))?;
                quorate_agent::files::remove(&entry.path())?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn only_our_own_backups_are_removed() {
        let volume = tempfile::tempdir().unwrap();
        let sender = Sender::new(volume.path());
        let names = || fs::read_dir(&sender.backups).unwrap().map(|it| it.unwrap().file_name()).sorted().collect_vec();
        sender.expect(7).unwrap();
        for id in [1, 7] {
            fs::create_dir_all(sender.directory(id).join("part")).unwrap();
        }
        sender.expect(8).unwrap();
        assert_eq!(names(), ["BACKUP-1", "quorate-8"]);
        assert_eq!(sender.expect(1).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(names(), ["BACKUP-1"]);
    }
}
