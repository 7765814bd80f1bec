//! Inspects the data directory and prepares it for a server. A crash may interrupt any step.

use std::{fs, io, path::PathBuf};

use anyhow::ensure;
use quorate_agent::files::{replace, sync_directory};

use super::{
    backup::{LOG_INDEX, RECORD, UNFINISHED_RECORD},
    files::remove,
    grastate::Grastate,
};
use crate::engine::{Position, Restored};

const GRASTATE: &str = "grastate.dat";
/// The write sets of the history in [`GRASTATE`].
const CACHE: &str = "galera.cache";
const SLEEP_FOREVER: &str = "sleep-forever";
/// This marker exists from before the first file of a new database until Galera has given that database a UUID.
const FIRST_BOOTSTRAP: &str = "first-bootstrap";
/// The former [`GRASTATE`], while a bootstrap is changing the UUID.
const FORMER_GRASTATE: &str = "grastate.former";
/// A new database is built in this directory, because Percona's server needs an empty one.
const STAGING: &str = ".initial";
/// The directories in which the two servers unpack a state transfer. They are created before the first old file is
/// deleted, and removed last.
const TRANSFER_DIRECTORIES: [&str; 2] = [".sst", XTRABACKUP_DIRECTORY];
/// Percona's script refuses to start a transfer while an earlier one has left this directory.
const XTRABACKUP_DIRECTORY: &str = "sst-xb-tmpdir";
/// This marker takes that directory's place until the next transfer deletes it with the old data.
const HALF_TRANSFER: &str = "half-transfer";
/// XtraBackup sends this file for ext4's empty directory, and fails if an earlier transfer has already brought it.
const LOST_AND_FOUND_OPTIONS: &str = "lost+found/db.opt";
/// This file says `ON` or `OFF`, for whether the server writes GTIDs.
const GTIDS: &str = "gtid-mode";
/// Percona's operator copies this script onto each volume, and always turns GTIDs on.
const PERCONA_ENTRYPOINT: &str = "pxc-entrypoint.sh";
/// The file system or a person creates these, so the agent leaves them alone.
const FOREIGN_FILES: [&str; 3] = ["lost+found", ".snapshot", SLEEP_FOREVER];
/// These are deleted before a start. Galera could restore a primary component from the first, and a process id in the
/// second would stall a transfer.
const LEFTOVERS: [&str; 3] = ["gvwstate.dat", "wsrep_sst.pid", "sst_in_progress"];
/// The files that a server and its agent write before there is a database.
const BOOKKEEPING: [&str; 9] = [
    GRASTATE,
    CACHE,
    GTIDS,
    "grastate.partial",
    "first-bootstrap.partial",
    "gtid-mode.partial",
    LOG_INDEX,
    RECORD,
    UNFINISHED_RECORD,
];
/// This file holds a [`Restored`] as JSON.
const RESTORED: &str = "restored-from";

/// Whether the server joins a primary component or creates one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    Join,
    Bootstrap { new_history: bool },
}

/// What the files show without running the server.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Finding {
    Settled {
        position: Position,
        left_last: bool,
    },
    NeedsRecovery(Expectation),
    /// Galera has cleared the UUID, although the data may be intact.
    Unsafe,
}

/// The results of a recovery run that agree with the files.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Expectation {
    histories: Vec<String>,
    is_first_bootstrap: bool,
}

impl Expectation {
    pub(super) fn judge(&self, recovered: Position) -> Position {
        match &recovered {
            Position::At { uuid, .. } if self.histories.contains(uuid) => recovered,
            Position::Unknown if self.is_first_bootstrap => Position::Empty,
            _ => Position::Unknown,
        }
    }
}

#[derive(Clone)]
pub(super) struct Volume(PathBuf);

impl Volume {
    pub(super) fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub(super) fn is_asleep(&self) -> bool {
        self.0.join(SLEEP_FOREVER).exists()
    }

    pub(super) fn inspect(&self) -> io::Result<Finding> {
        let settled = |position| Ok(Finding::Settled { position, left_last: false });
        let names = self.names()?;
        let has = |name: &str| names.iter().any(|other| other == name);
        if names.iter().all(|name| BOOKKEEPING.contains(&name.as_str()) || LEFTOVERS.contains(&name.as_str())) {
            return settled(Position::Empty);
        }
        if self.has_half_a_transfer() {
            return settled(Position::Unknown);
        }
        let saved = self.grastate(GRASTATE)?;
        if let (Some(uuid), Some(seqno)) = (&saved.uuid, saved.seqno) {
            return Ok(Finding::Settled { position: Position::new(uuid, seqno), left_last: saved.safe_to_bootstrap });
        }
        let histories: Vec<_> = saved.uuid.into_iter().chain(self.grastate(FORMER_GRASTATE)?.uuid).collect();
        match (histories.is_empty(), has(FIRST_BOOTSTRAP)) {
            (true, true) => settled(Position::Empty),
            (true, false) => Ok(Finding::Unsafe),
            (false, is_first_bootstrap) => Ok(Finding::NeedsRecovery(Expectation { histories, is_first_bootstrap })),
        }
    }

    /// Writes the files that make Galera start from `position`. They depend on `start`, because Galera refuses to
    /// bootstrap from a joiner's files.
    pub(super) fn prepare(&self, position: &Position, start: Start) -> anyhow::Result<()> {
        ensure!(
            start == Start::Join || !self.has_half_a_transfer(),
            "this volume holds half of a state transfer and cannot bootstrap; force another pod"
        );
        match position {
            Position::Empty => self.clear()?,
            Position::Unknown => self.remove(&[FIRST_BOOTSTRAP, CACHE])?,
            Position::At { .. } => self.remove(&[FIRST_BOOTSTRAP])?,
        }
        self.remove(&LEFTOVERS)?;
        if start == Start::Join {
            self.make_room_for_transfer()?;
        }
        let saved = Grastate::new(position, start != Start::Join);
        if start == (Start::Bootstrap { new_history: true }) {
            replace(&self.0.join(FORMER_GRASTATE), saved.text())?;
            self.remove(&[CACHE])?;
            replace(&self.0.join(GRASTATE), Grastate::new(&Position::Unknown, true).text())?;
        } else {
            replace(&self.0.join(GRASTATE), saved.text())?;
            self.remove(&[FORMER_GRASTATE])?;
        }
        Ok(())
    }

    fn has_half_a_transfer(&self) -> bool {
        TRANSFER_DIRECTORIES.iter().chain([&HALF_TRANSFER]).any(|name| self.0.join(name).exists())
    }

    /// Removes what would make a state transfer to Percona's server fail.
    fn make_room_for_transfer(&self) -> io::Result<()> {
        if self.0.join(XTRABACKUP_DIRECTORY).exists() {
            replace(&self.0.join(HALF_TRANSFER), "")?;
            self.remove(&[XTRABACKUP_DIRECTORY])?;
        }
        match self.remove(&[LOST_AND_FOUND_OPTIONS]) {
            // If only root may enter the directory, no transfer has written to it.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            other => other,
        }
    }

    /// Whether the data was last served with GTIDs on.
    pub(super) fn has_gtids(&self) -> bool {
        fs::read(self.0.join(GTIDS)).map_or_else(|_| self.0.join(PERCONA_ENTRYPOINT).exists(), |mode| mode == b"ON")
    }

    pub(super) fn record_gtids(&self, are_on: bool) -> io::Result<()> {
        replace(&self.0.join(GTIDS), if are_on { "ON" } else { "OFF" })
    }

    /// Returns an empty directory in which to build the first database.
    pub(super) fn begin_database(&self) -> io::Result<PathBuf> {
        replace(&self.0.join(FIRST_BOOTSTRAP), "")?;
        let staging = self.0.join(STAGING);
        fs::create_dir(&staging)?;
        Ok(staging)
    }

    pub(super) fn adopt_database(&self) -> io::Result<()> {
        let staging = Self(self.0.join(STAGING));
        for name in staging.names()?.iter().filter(|name| *name != GRASTATE) {
            fs::rename(staging.0.join(name), self.0.join(name))?;
        }
        self.remove(&[STAGING])
    }

    /// Removes the agent's markers once the server is primary, because `grastate.dat` is accurate from then on.
    pub(super) fn confirm_history(&self) -> io::Result<()> {
        self.remove(&[FIRST_BOOTSTRAP, FORMER_GRASTATE, HALF_TRANSFER])
    }

    /// Deletes the data. Until [`Self::finish_pull`], the volume counts as holding half of a transfer.
    pub(super) fn begin_pull(&self) -> io::Result<()> {
        // The volume may be too full for the marker. Without these files it cannot be taken for a cluster's data either.
        self.remove(&[GRASTATE, FORMER_GRASTATE, CACHE, RESTORED])?;
        let names = self.names()?;
        self.remove(&Vec::from_iter(names.iter().map(String::as_str)))?;
        replace(&self.0.join(HALF_TRANSFER), "")
    }

    pub(super) fn finish_pull(&self) -> io::Result<()> {
        self.remove(&[HALF_TRANSFER])
    }

    pub(super) fn restored(&self) -> io::Result<Option<Restored>> {
        match fs::read(self.0.join(RESTORED)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            json => Ok(serde_json::from_slice(&json?).ok()),
        }
    }

    pub(super) fn record_restored(&self, restored: &Restored) -> io::Result<()> {
        replace(&self.0.join(RESTORED), serde_json::to_vec(restored)?)
    }

    fn clear(&self) -> io::Result<()> {
        // The marker is removed last, because without it the remaining files would look like real data.
        self.remove(&[GRASTATE])?;
        let names = self.names()?;
        self.remove(&names.iter().map(String::as_str).filter(|name| *name != FIRST_BOOTSTRAP).collect::<Vec<_>>())?;
        self.remove(&[FIRST_BOOTSTRAP])
    }

    fn remove(&self, names: &[&str]) -> io::Result<()> {
        names.iter().try_for_each(|name| remove(&self.0.join(name)))?;
        sync_directory(&self.0)
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let names = fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names.filter(|name| !matches!(name, Ok(name) if FOREIGN_FILES.contains(&String::as_str(name)))).collect()
    }

    fn grastate(&self, name: &str) -> io::Result<Grastate> {
        match fs::read(self.0.join(name)) {
            Ok(bytes) => Ok(Grastate::parse(&String::from_utf8_lossy(&bytes))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Grastate::default()),
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use tempfile::TempDir;

    use super::{Position::*, *};

    const OLD: &str = "aaaaaaaa-e17b-11f1-9c4a-0b5e7d1a2f33";
    const NEW: &str = "bbbbbbbb-e17b-11f1-9c4a-0b5e7d1a2f33";
    const ZERO: &str = "00000000-0000-0000-0000-000000000000";
    const DATA: &str = "ibdata1";
    const BOOTSTRAP: Start = Start::Bootstrap { new_history: false };

    fn at(uuid: &str, seqno: i64) -> Position {
        Position::new(uuid, seqno)
    }

    fn volume(names: &[&str], saved: Option<(&str, i64, u8)>) -> (TempDir, Volume) {
        let directory = tempfile::tempdir().unwrap();
        let volume = Volume::new(directory.path());
        names.iter().for_each(|name| fs::write(volume.0.join(name), "").unwrap());
        saved.into_iter().for_each(|saved| save(&volume, saved));
        (directory, volume)
    }

    fn save(volume: &Volume, (uuid, seqno, safe): (&str, i64, u8)) {
        let text = format!("version: 2.1\nuuid:    {uuid}\nseqno:   {seqno}\nsafe_to_bootstrap: {safe}\n");
        fs::write(volume.0.join(GRASTATE), text).unwrap();
    }

    /// What the node would report, if InnoDB's checkpoint is `checkpoint`.
    fn report(volume: &Volume, checkpoint: Position) -> (Position, bool) {
        match volume.inspect().unwrap() {
            Finding::Settled { position, left_last } => (position, left_last),
            Finding::NeedsRecovery(expectation) => (expectation.judge(checkpoint), false),
            Finding::Unsafe => (Unknown, false),
        }
    }

    #[rstest]
    #[case::new(&[], None, (Empty, false))]
    #[case::new_on_ext4(&["lost+found", SLEEP_FOREVER], None, (Empty, false))]
    #[case::a_joiner_that_got_nothing(&[CACHE, "gvwstate.dat"], Some((ZERO, -1, 1)), (Empty, false))]
    #[case::a_state_file_without_data(&[], Some((OLD, 5, 1)), (Empty, false))]
    #[case::data_without_a_state_file(&[DATA], None, (Unknown, false))]
    #[case::stopped_cleanly(&[DATA], Some((OLD, 5, 0)), (at(OLD, 5), false))]
    #[case::stopped_last(&[DATA], Some((OLD, 5, 1)), (at(OLD, 5), true))]
    #[case::killed_while_marked_safe(&[DATA], Some((OLD, -1, 1)), (at(OLD, 9), false))]
    #[case::the_zero_uuid_marked_safe(&[DATA], Some((ZERO, -1, 1)), (Unknown, false))]
    #[case::data_of_another_history(&[DATA], Some((NEW, -1, 0)), (Unknown, false))]
    #[case::half_a_transfer(&[DATA, ".sst"], Some((OLD, 5, 0)), (Unknown, false))]
    #[case::half_a_first_database(&[DATA, FIRST_BOOTSTRAP], Some((ZERO, -1, 1)), (Empty, false))]
    #[case::a_first_database_with_a_history(&[DATA, FIRST_BOOTSTRAP], Some((OLD, -1, 1)), (at(OLD, 9), false))]
    fn what_a_volume_reports(
        #[case] names: &[&str],
        #[case] saved: Option<(&str, i64, u8)>,
        #[case] expected: (Position, bool),
    ) {
        let (_directory, volume) = volume(names, saved);
        assert_eq!(report(&volume, at(OLD, 9)), expected);
    }

    #[test]
    fn a_first_bootstrap_is_empty_until_the_data_has_a_uuid_and_never_after() {
        let (_directory, volume) = volume(&["lost+found"], None);
        for _attempt in 0..2 {
            volume.prepare(&Empty, BOOTSTRAP).unwrap();
            assert_eq!(volume.names().unwrap(), [GRASTATE]);
            fs::write(volume.begin_database().unwrap().join(DATA), "").unwrap();
            assert_eq!(report(&volume, Unknown).0, Empty);
            volume.adopt_database().unwrap();
            save(&volume, (OLD, -1, 1));
            assert_eq!(report(&volume, Unknown).0, Empty);
        }
        volume.confirm_history().unwrap();
        assert_eq!(report(&volume, Unknown).0, Unknown);
        assert!(volume.0.join(DATA).exists() && volume.0.join("lost+found").exists());
    }

    #[rstest]
    #[case::with_data(&[DATA, "gvwstate.dat"], at(OLD, 5))]
    #[case::of_no_history(&[DATA, "gvwstate.dat"], Unknown)]
    #[case::empty(&["gvwstate.dat"], Empty)]
    fn a_joiner_keeps_its_data_and_nothing_to_bootstrap_from(#[case] names: &[&str], #[case] position: Position) {
        let (_directory, volume) = volume(names, Some((OLD, 5, 1)));
        volume.prepare(&position, Start::Join).unwrap();
        assert!(!volume.grastate(GRASTATE).unwrap().safe_to_bootstrap);
        assert!(!volume.0.join("gvwstate.dat").exists());
        assert_eq!(report(&volume, at(OLD, 5)), (position, false));
    }

    #[test]
    fn a_crash_while_the_uuid_changes_leaves_one_history_or_the_other() {
        let (_directory, volume) = volume(&[DATA], Some((OLD, 5, 0)));
        volume.prepare(&at(OLD, 5), Start::Bootstrap { new_history: true }).unwrap();
        assert_eq!(volume.grastate(GRASTATE).unwrap().uuid, None);
        assert_eq!(report(&volume, at(OLD, 5)).0, at(OLD, 5));
        save(&volume, (NEW, -1, 1));
        assert_eq!(report(&volume, at(OLD, 5)).0, at(OLD, 5));
        assert_eq!(report(&volume, at(NEW, 1)).0, at(NEW, 1));
    }

    #[rstest]
    #[case::of_an_earlier_release(&[DATA], None, false)]
    #[case::of_perconas_operator(&[DATA, PERCONA_ENTRYPOINT], None, true)]
    #[case::since_served_without(&[DATA, PERCONA_ENTRYPOINT], Some(false), false)]
    #[case::served_with(&[DATA], Some(true), true)]
    fn data_keeps_its_gtid_mode(#[case] names: &[&str], #[case] recorded: Option<bool>, #[case] expected: bool) {
        let (_directory, volume) = volume(names, None);
        recorded.into_iter().for_each(|are_on| volume.record_gtids(are_on).unwrap());
        assert_eq!(volume.has_gtids(), expected);
    }

    #[test]
    fn half_a_transfer_may_join_but_not_bootstrap() {
        let (_directory, volume) = volume(&[DATA, ".sst"], None);
        assert!(volume.prepare(&Unknown, BOOTSTRAP).unwrap_err().to_string().contains("force another pod"));
        volume.prepare(&Unknown, Start::Join).unwrap();
    }

    #[test]
    fn what_would_fail_the_next_transfer_is_removed_and_the_half_copy_still_cannot_bootstrap() {
        let (_directory, volume) = volume(&[DATA], Some((OLD, 5, 0)));
        for path in ["sst-xb-tmpdir/ibdata1", "lost+found/db.opt", "lost+found/#12"].map(|it| volume.0.join(it)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        volume.prepare(&Unknown, Start::Join).unwrap();
        let remaining = ["sst-xb-tmpdir", "lost+found/db.opt", "lost+found/#12"].map(|it| volume.0.join(it).exists());
        assert_eq!(remaining, [false, false, true]);
        assert_eq!(volume.inspect().unwrap(), Finding::Settled { position: Unknown, left_last: false });
        assert!(volume.prepare(&Unknown, Start::Bootstrap { new_history: true }).is_err());
    }
}
