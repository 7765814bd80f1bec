//! The scratch volume, on which a backup is rebuilt beside the running cluster.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{Failure, Reason, RestoredTo, directory, transfer::Connection};

/// This file is written last, so it shows that the copy is whole.
const MARKER: &str = "quorate-staged.json";
/// This file is written before a running cluster is first changed, and again once it has the whole copy.
const LOAD_MARKER: &str = "quorate-load.json";
const FILE_SYSTEMS_OWN: [&str; 2] = ["lost+found", ".snapshot"];
const NOT_DATA: &[&str] = &[MARKER, FILE_SYSTEMS_OWN[0], FILE_SYSTEMS_OWN[1]];
/// A tool that fails with less than this left is taken to have run out of space.
const NEARLY_FULL_BYTES: u64 = 128 << 20;
const REMEDY: &str = "the scratch volume has the size of the cluster's volumes, so raise their storage request";

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Marker {
    uid: String,
    restored_to: RestoredTo,
}

/// How far the copy has been loaded into a running cluster.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Load {
    Begun,
    Done { omission: Option<String> },
}

pub(super) struct Scratch {
    path: PathBuf,
    /// The directory, with a lock on it.
    handle: File,
}

impl Scratch {
    /// Waits until no other process uses the volume. The pod of a Job that was deleted may still be stopping.
    pub(super) async fn lock(path: PathBuf) -> Result<Self, Failure> {
        let handle = File::open(&path).map_err(|error| Failure::of_files("open the scratch volume", &error))?;
        while matches!(handle.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
        Ok(Self { path, handle })
    }

    /// Returns how far the copy reaches, if the volume holds a whole one for `uid`.
    pub(super) fn staged(&self, uid: &str) -> Option<RestoredTo> {
        let marker: Marker = serde_json::from_slice(&fs::read(self.path.join(MARKER)).ok()?).ok()?;
        (marker.uid == uid).then_some(marker.restored_to)
    }

    /// Removes what an earlier attempt has left, and fails unless `bytes` are then free.
    pub(super) fn make_room_for(&self, bytes: u64) -> Result<(), Failure> {
        self.clear().map_err(|error| Failure::of_files("empty the scratch volume", &error))?;
        match self.free_bytes() {
            Some(free) if free < bytes => {
                let (needed, free) = (bytes.div_ceil(1 << 20), free >> 20);
                Err(Failure::new(Reason::NoSpace, format!("the data needs {needed} MiB and {free} are free; {REMEDY}")))
            }
            _ => Ok(()),
        }
    }

    /// Reports a failure as a lack of space if the volume is full, because a tool's exit code does not tell.
    pub(super) fn explain(&self, failure: Failure) -> Failure {
        if failure.reason == Reason::ToolFailed && self.free_bytes().is_some_and(|free| free < NEARLY_FULL_BYTES) {
            return Failure::new(Reason::NoSpace, format!("the data does not fit; {REMEDY}: {failure}"));
        }
        failure
    }

    /// Records that the staged copy is whole, unless it could not be sent. That must not be found only after the commit.
    pub(super) fn finish(&self, uid: &str, restored_to: &RestoredTo) -> Result<(), Failure> {
        directory::prepare_for_sending(&self.path, NOT_DATA)?;
        self.mark(uid, restored_to)
    }

    /// Records that the copy is whole, once all of it would survive a power cut.
    fn mark(&self, uid: &str, restored_to: &RestoredTo) -> Result<(), Failure> {
        let marker = serde_json::json!(Marker { uid: uid.to_owned(), restored_to: restored_to.clone() });
        rustix::fs::syncfs(&self.handle)
            .map_err(io::Error::from)
            .and_then(|()| quorate_agent::files::replace(&self.path.join(MARKER), marker.to_string()))
            .map_err(|error| Failure::of_files("finish the staged copy", &error))
    }

    /// Returns how far the copy has been loaded, or `None` if that has not begun.
    pub(super) fn load(&self) -> Option<Load> {
        match fs::read(self.path.join(LOAD_MARKER)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or(Load::Begun)),
        }
    }

    pub(super) fn note_load(&self, load: &Load) -> Result<(), Failure> {
        quorate_agent::files::replace(&self.path.join(LOAD_MARKER), serde_json::json!(load).to_string())
            .map_err(|error| Failure::of_files("record how far the copy is loaded", &error))
    }

    /// Makes the volume a copy of `source`, unless it is one for `uid` already.
    pub(super) fn keep_copy(&self, uid: &str, source: &Path) -> Result<(), Failure> {
        if self.staged(uid).is_none() {
            self.make_room_for(0)?;
            directory::copy(source, &self.path, NOT_DATA)
                .map_err(|error| Failure::of_files("keep a copy of the member's files", &error))?;
            self.mark(uid, &RestoredTo::default())?;
        }
        Ok(())
    }

    pub(super) async fn send(&self, connection: &mut Connection) -> Result<(), Failure> {
        directory::send(connection, &self.path, NOT_DATA).await
    }

    fn clear(&self) -> io::Result<()> {
        quorate_agent::files::remove(&self.path.join(MARKER))?;
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            if !FILE_SYSTEMS_OWN.iter().any(|name| entry.file_name() == *name) {
                quorate_agent::files::remove(&entry.path())?;
            }
        }
        Ok(())
    }

    fn free_bytes(&self) -> Option<u64> {
        rustix::fs::fstatvfs(&self.handle).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}
