//! Records on the volume which transactions the node's binary logs cover.
//!
//! The logs alone cannot tell, because some numbers are never used. A *run* is a series of files that has every
//! transaction after some number. It goes on across a clean restart. A crash ends it, and a full state transfer deletes
//! both the logs and this record.

use std::{
    fs::{self, File},
    io::{self, BufReader},
    os::unix::fs::FileExt,
    path::PathBuf,
};

use itertools::Itertools;
use quorate_agent::files::{remove, replace};
use quorate_backup::logs::Range;
use serde::{Deserialize, Serialize};
use tokio::{io::AsyncReadExt, sync::mpsc};

use super::binlog::{self, Filter, Transaction};
use crate::engine::Position;

pub(in crate::agent::node) const LOG_NAME: &str = "pitr-bin";
pub(in crate::agent::node) const LOG_INDEX: &str = "pitr-bin.index";
pub(in crate::agent::node) const RECORD: &str = "pitr-runs";
pub(in crate::agent::node) const UNFINISHED_RECORD: &str = "pitr-runs.partial";
const PIECE_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub(in crate::agent::node) struct Coverage {
    directory: PathBuf,
    /// The GTID domain of the transactions that this node does not share.
    local_domain: u32,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    history: String,
    local_domain: u32,
    runs: Vec<Run>,
    /// The first file of the server that runs now.
    first_file: u32,
    /// The position at which the last server stopped cleanly, until the next one starts.
    stopped_at: Option<Position>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    after: u64,
    /// Every transaction in its files should have a higher number. It is at most `after`.
    floor: u64,
    first_file: u32,
    /// The time in the first file's header. It tells that file from a later one with its name.
    began: [u8; 4],
    /// It is `None` while the run goes on.
    last_file: Option<u32>,
}

/// What is left of a run.
#[derive(Debug, PartialEq)]
pub(super) struct Covered {
    pub after: u64,
    /// Every transaction in `files` should have a higher number.
    pub floor: u64,
    /// Its last transaction, or `None` if it reaches the present.
    pub last: Option<Transaction>,
    files: Vec<u32>,
    /// As in [`Listing`].
    seen: u64,
}

/// The node's logs at one time.
pub(super) struct Listing {
    pub files: Vec<u32>,
    /// The number of the server's last transaction. It must be read after `files`, so that any higher number in their
    /// headers is another server's.
    pub seen: u64,
}

/// Returns the number in the name of a log, such as `pitr-bin.000002`.
pub(super) fn file_number(name: &str) -> Option<u32> {
    name.strip_prefix(LOG_NAME)?.strip_prefix('.')?.parse().ok()
}

impl Coverage {
    pub(in crate::agent::node) fn new(directory: impl Into<PathBuf>, local_domain: u32) -> Self {
        Self { directory: directory.into(), local_domain }
    }

    /// Deletes the record and the logs.
    pub(in crate::agent::node) fn discard(&self) -> io::Result<()> {
        remove(&self.directory.join(RECORD))?;
        // The server refuses to start if its index names a file that is gone.
        remove(&self.directory.join(LOG_INDEX))?;
        self.names()?
            .iter()
            .filter(|name| name.starts_with(LOG_NAME))
            .try_for_each(|name| remove(&self.directory.join(name)))
    }

    /// Ends the current run, unless the server starts just where it stopped.
    pub(in crate::agent::node) fn note_start(&self, position: &Position) -> io::Result<()> {
        let (mut record, last_file) = (self.read(), self.files()?.last().copied().unwrap_or(0));
        if record.stopped_at.take().as_ref() != Some(position) {
            record.runs.iter_mut().for_each(|run| run.last_file = run.last_file.or(Some(last_file)));
        }
        self.write(&Record { first_file: last_file.saturating_add(1), ..record })
    }

    pub(in crate::agent::node) fn note_clean_stop(&self, position: Position) -> io::Result<()> {
        self.write(&Record { stopped_at: Some(position), ..self.read() })
    }

    /// Begins a run unless one goes on. `seen` is the number of the last transaction that the server has.
    pub(in crate::agent::node) async fn note_serving(&self, history: &str, seen: u64) -> io::Result<()> {
        let (mut record, files) = (self.read(), self.files()?);
        let is_own = record.history == history && record.local_domain == self.local_domain;
        record
            .runs
            .retain(|run| is_own && run.last_file.is_none_or(|last| files.first().is_some_and(|first| *first <= last)));
        if record.runs.last().is_none_or(|run| run.last_file.is_some()) {
            // A node that has caught up with the others has logged what it was sent.
            let mut after = seen;
            for file in files.iter().filter(|file| **file >= record.first_file) {
                let note = |it: Transaction| after = after.min(it.number.saturating_sub(1));
                self.scan(*file, u64::MAX, note).await?;
            }
            record.runs.push(self.new_run(after, after, record.first_file.max(1))?);
        }
        self.write(&Record { history: history.to_owned(), local_domain: self.local_domain, ..record })
    }

    fn new_run(&self, after: u64, floor: u64, first_file: u32) -> io::Result<Run> {
        Ok(Run { after, floor, first_file, began: self.began(first_file)?, last_file: None })
    }

    fn began(&self, file: u32) -> io::Result<[u8; 4]> {
        let mut time = [0; 4];
        File::open(self.path(file))?.read_exact_at(&mut time, binlog::MAGIC.len() as u64).map(|()| time)
    }

    /// Gives up every run, and begins one with the file that the server writes now.
    pub(super) fn begin_anew(&self, after: u64, floor: u64) -> io::Result<()> {
        let run = self.new_run(after, floor, self.files()?.last().copied().unwrap_or(1))?;
        self.write(&Record { runs: vec![run], ..self.read() })
    }

    /// Whether the logs have been deleted and their numbering has begun again, as after `RESET MASTER`.
    pub(super) fn was_reset(&self) -> io::Result<bool> {
        let last_file = self.files()?.last().copied();
        let is_replaced = |run: &Run| self.began(run.first_file).is_ok_and(|time| time != run.began);
        Ok(self
            .read()
            .runs
            .last()
            .is_some_and(|run| run.last_file.is_none() && (last_file < Some(run.first_file) || is_replaced(run))))
    }

    /// Returns what the logs cover of `history`, in order. Runs that have ended are left out unless `with_ended`.
    pub(super) async fn covered(&self, history: &str, logs: &Listing, with_ended: bool) -> io::Result<Vec<Covered>> {
        let (record, seen, mut covered) = (self.read(), logs.seen, Vec::new());
        for (index, run) in record.runs.iter().enumerate().filter(|_| record.history == history) {
            let mut files = logs.files.clone();
            files.retain(|file| (run.first_file..=run.last_file.unwrap_or(u32::MAX)).contains(file));
            // Only the files after the last missing one count.
            files.drain(..files.windows(2).rposition(|pair| pair[0] + 1 != pair[1]).map_or(0, |index| index + 1));
            let Some(&first) = files.first().filter(|_| with_ended || run.last_file.is_none()) else { continue };
            let floor = if first == run.first_file { run.floor } else { self.highest_before(first, seen)? };
            let last = match run.last_file {
                None => None,
                // After a crash, a transaction can be in the log and not in the data. Its number is then used again.
                Some(_) => match self.last_of(&files, record.runs.get(index + 1).map_or(0, |next| next.after)).await? {
                    None => continue,
                    last => last,
                },
            };
            covered.push(Covered { after: run.after.max(floor), floor, last, files, seen });
        }
        Ok(covered)
    }

    async fn last_of(&self, files: &[u32], at_most: u64) -> io::Result<Option<Transaction>> {
        for file in files.iter().rev() {
            let mut allowed = Vec::new();
            let keep_last_two = |it: Transaction| {
                allowed.extend(Some(it).filter(|it| it.number <= at_most));
                allowed.drain(..allowed.len().saturating_sub(2));
            };
            let whole = self.scan(*file, u64::MAX, keep_last_two).await?.map_or(0, |it| it.number);
            if let Some(last) = allowed.into_iter().rfind(|it| it.number <= whole) {
                return Ok(Some(last));
            }
        }
        Ok(None)
    }

    /// Returns the highest number up to `at_most` in the first `bytes` of a file.
    pub(super) async fn highest_in(&self, file: u32, bytes: u64, at_most: u64) -> io::Result<u64> {
        let mut highest = 0;
        self.scan(file, bytes, |it| highest = if it.number > at_most { highest } else { highest.max(it.number) })
            .await?;
        Ok(highest)
    }

    pub(super) fn highest_before(&self, file: u32, at_most: u64) -> io::Result<u64> {
        binlog::highest_before(BufReader::new(File::open(self.path(file))?), self.local_domain, at_most)
    }

    /// Passes `sink` the transactions of `range` from a run, and returns the highest number that it has met. It fails
    /// with [`binlog::BROKEN`] if the numbers do not rise, as when some are another server's.
    pub(super) async fn read_range(&self, run: &Covered, range: Range, sink: mpsc::Sender<Vec<u8>>) -> io::Result<u64> {
        // The files are searched from the end, because there may be a day's worth before the range.
        let (mut files, mut previous) = (run.files.as_slice(), run.floor);
        for (index, file) in run.files.iter().enumerate().skip(1).rev() {
            let before = self.highest_before(*file, run.seen)?;
            // The file with the range's start is read too, since a transaction with a foreign number may follow that.
            if before < range.after {
                (files, previous) = (&run.files[index..], before.max(run.floor));
                break;
            }
        }
        let mut is_rising = true;
        for file in files {
            let mut reader = self.open(*file, u64::MAX).await?;
            let mut keeps = |it: Transaction| {
                is_rising &= std::mem::replace(&mut previous, it.number) < it.number;
                range.after < it.number && it.number <= range.last
            };
            while let Some(piece) = reader.next(&mut keeps).await? {
                sink.send(piece).await.map_err(io::Error::other)?;
            }
        }
        if is_rising { Ok(previous) } else { Err(io::Error::new(binlog::BROKEN, "its GTID numbers do not rise")) }
    }

    /// Passes each transaction to `note`, and returns the last whole one.
    async fn scan(&self, file: u32, bytes: u64, mut note: impl FnMut(Transaction)) -> io::Result<Option<Transaction>> {
        let mut reader = self.open(file, bytes).await?;
        let mut keep_none = |it| {
            note(it);
            false
        };
        while reader.next(&mut keep_none).await?.is_some() {}
        Ok(reader.filter.last_whole)
    }

    async fn open(&self, file: u32, bytes: u64) -> io::Result<LogReader> {
        let file = tokio::fs::File::open(self.path(file)).await?.take(bytes);
        Ok(LogReader { file, filter: Filter::without_domain(self.local_domain), buffer: vec![0; PIECE_BYTES] })
    }

    fn path(&self, file: u32) -> PathBuf {
        self.directory.join(format!("{LOG_NAME}.{file:06}"))
    }

    pub(super) fn files(&self) -> io::Result<Vec<u32>> {
        Ok(self.names()?.iter().filter_map(|name| file_number(name)).sorted().collect())
    }

    fn names(&self) -> io::Result<Vec<String>> {
        fs::read_dir(&self.directory)?.map_ok(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    /// A record that cannot be read covers nothing.
    fn read(&self) -> Record {
        fs::read(self.directory.join(RECORD))
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    fn write(&self, record: &Record) -> io::Result<()> {
        replace(&self.directory.join(RECORD), serde_json::to_vec(record)?)
    }
}

struct LogReader {
    file: tokio::io::Take<tokio::fs::File>,
    filter: Filter,
    buffer: Vec<u8>,
}

impl LogReader {
    /// Returns the next piece of [`Filter::feed`]'s output, or `None` at the end of the file.
    async fn next(&mut self, keeps: impl FnMut(Transaction) -> bool) -> io::Result<Option<Vec<u8>>> {
        let length = self.file.read(&mut self.buffer).await?;
        (length > 0).then(|| self.filter.feed(&self.buffer[..length], keeps)).transpose()
    }
}

#[cfg(test)]
mod tests;
