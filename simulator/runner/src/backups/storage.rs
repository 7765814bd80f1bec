//! A model of the buckets and claims that hold backups. `T` is what an engine's model keeps as a copy of its data.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use quorate_backup::{
    Failure, Place, Prune, Reason, Summary,
    logs::{Range, Span},
};
use serde_json::{Value, json};

/// Each folder is known by its destination.
pub(crate) struct Storage<T> {
    pub backups: BTreeMap<String, Backup<T>>,
    /// The folders that have chunks and no manifest.
    pub unfinished: BTreeSet<String>,
    /// For each folder of logs, its segments with the time that each covers.
    pub archives: BTreeMap<String, BTreeMap<Range, Timestamp>>,
}

#[derive(Clone)]
pub(crate) struct Backup<T> {
    pub summary: Summary,
    /// The source's namespace and name.
    pub cluster: String,
    /// The key that it is encrypted with.
    pub key: Option<String>,
    pub content: T,
}

impl<T> Default for Storage<T> {
    fn default() -> Self {
        Self { backups: BTreeMap::new(), unfinished: BTreeSet::new(), archives: BTreeMap::new() }
    }
}

impl<T> Storage<T> {
    /// Returns a backup, if one of `keys` opens it.
    pub(crate) fn open(&self, place: &Place, keys: &[String]) -> Result<&Backup<T>, Failure> {
        match self.backups.get(&place.to_string()) {
            None => Err(Failure::new(Reason::BackupNotFound, format!("{place} holds no backup"))),
            Some(Backup { key: Some(key), .. }) if !keys.contains(key) => {
                Err(Failure::new(Reason::WrongKey, format!("no key opens {place}")))
            }
            Some(backup) => Ok(backup),
        }
    }

    pub(crate) fn segments(&self, folder: &str) -> Vec<Range> {
        self.archives.get(folder).into_iter().flat_map(BTreeMap::keys).copied().collect()
    }

    pub(crate) fn spans(&self, folder: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        self.archives
            .get(folder)
            .into_iter()
            .flatten()
            .for_each(|(range, until)| Span::add(&mut spans, *range, *until));
        spans
    }

    /// Adds a segment, or else moves the time of the one that already ends there.
    pub(crate) fn archive(&mut self, folder: &Place, range: Range, until: Timestamp) {
        let segments = self.archives.entry(folder.to_string()).or_default();
        segments.insert(segments.keys().copied().find(|it| it.last == range.last).unwrap_or(range), until);
    }

    pub(crate) fn delete(&mut self, destination: &str) {
        self.backups.remove(destination);
        self.unfinished.remove(destination);
    }

    pub(crate) fn prune(&mut self, Prune { cluster, history, keep_after }: &Prune) {
        let stored = self.backups.values().map(|backup| &backup.summary).filter(|it| it.history == *history);
        let keep_after = stored.filter_map(|it| it.last_transaction).chain(*keep_after).min();
        if let Some(segments) = self.archives.get_mut(&cluster.logs(history).to_string()) {
            let newest = segments.keys().next_back().copied();
            segments.retain(|range, _| !range.is_needless(keep_after, newest));
        }
        self.archives.retain(|_, segments| !segments.is_empty());
    }

    pub(crate) fn describe(&self) -> Value {
        // Every segment but an archive's last should hold a transaction that follows some backup.
        let is_useless = |folder: &String, range: &Range| {
            let own = self.backups.values().map(|backup| &backup.summary).filter(|it| folder.ends_with(&it.history));
            own.filter_map(|it| it.last_transaction).all(|number| range.last <= number)
        };
        let has_useless_logs =
            self.archives.iter().any(|(folder, all)| all.keys().rev().skip(1).any(|range| is_useless(folder, range)));
        json!({
            "backups": self.backups.len(),
            "unfinished": self.unfinished.len(),
            "archives": self.archives.len(),
            "hasUselessLogs": has_useless_logs,
        })
    }
}
