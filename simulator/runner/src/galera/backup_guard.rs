//! The disasters of backups and restores that only Galera can have.

use jiff::Timestamp;
use quorate_backup::{Replay, logs::Target};
use quorate_pxc::engine::Pull;
use quorate_simulator::Change;
use serde_json::Value;

use super::{Galera, KIND, database::Database, node::Ordinal, restore::Transaction, volume::Data};
use crate::{
    backups::{Backup, Engine, Storage},
    operators::operator_name,
    timeline::{altered, field, text},
};

impl Galera {
    /// Fails the run if `change` breaks a promise about backups.
    pub(super) fn judge_backups(&self, change: &Change) {
        let disaster = self.observe_backups(change).or_else(|| match change.kind.as_str() {
            Self::BACKUP_KIND => self.judge_content(change),
            KIND => altered(change, "/status/backup/recoveryWindow")
                .and_then(|window| judge_window(&self.store.lock().storage, change, window)),
            _ => None,
        });
        if let Some((disaster, cluster)) = disaster.zip(self.state.lock().cluster.clone()) {
            cluster.fail(disaster);
        }
    }

    /// A backup must hold every write that was acknowledged before its Backup was created.
    fn judge_content(&self, change: &Change) -> Option<String> {
        let key = (change.namespace.clone()?, change.name.clone());
        let source = (key.0.clone(), field(&change.after, "/spec/pxcCluster").as_str()?.to_owned());
        let owed = self.change(&source, |database| database.client.owed.clone());
        if change.before.is_none() {
            self.state.lock().owed.insert(key.clone(), owed.clone());
        }
        let due = self.state.lock().owed.get(&key)?.shared_with(&owed);
        operator_name(&change.actor).and(altered(change, "/status/state")).filter(|state| *state == "Succeeded")?;
        let store = self.store.lock();
        let stored = store.storage.backups.get(text(field(&change.after, "/status/destination")))?;
        (due.missing_from(&stored.content.writes) > 0).then(|| format!("Backup {} lacks earlier writes", change.name))
    }
}

fn judge_window(storage: &Storage<Data>, change: &Change, window: &Value) -> Option<String> {
    let (from, to) = (window["from"].as_str()?.parse().ok()?, window["to"].as_str()?.parse().ok()?);
    let history = text(field(&change.after, "/status/galera/uuid"));
    let folders = storage.archives.keys().filter(|folder| folder.ends_with(history));
    let reaches = folders.map(|folder| storage.spans(folder)).any(|spans| {
        let mut own = storage.backups.values().map(|backup| &backup.summary).filter(|it| it.history == history);
        own.any(|backup| [from, to].into_iter().all(|date| Target::Date(date).select(backup, &spans, false).is_ok()))
    });
    (!reaches).then(|| format!("{} reports a recovery window that cannot be restored: {window}", change.name))
}

impl Database {
    /// Judges an operator's stopping of a node that serves.
    pub(super) fn guard_stop(&mut self) {
        let holder = self.holder.as_ref().filter(|_| !self.is_paused && !self.is_deleted && self.data().is_some());
        self.fail(holder.map(|holder| format!("a node is stopped while {holder} holds the cluster, with no commit")));
    }

    pub(super) fn guard_pull(&mut self, ordinal: Ordinal, pull: &Pull) {
        let pod = self.pod(ordinal);
        if self.restores.committed.as_ref() != Some(&pull.restore) {
            self.fail(Some(format!("{pod} gives up its data for a Restore that is not committed")));
        }
        let served =
            self.volumes.values().filter(|volume| !volume.is_gone).filter_map(|volume| volume.restored.as_ref());
        let is_repeated = Vec::from_iter(served).iter().any(|it| it.restore == pull.restore);
        self.fail(is_repeated.then(|| format!("{pod} pulls a copy that has been served already")));
    }

    /// Judges a node that begins to serve `data`.
    pub(super) fn guard_history(&mut self, ordinal: Ordinal, data: &Data) {
        let is_back = self.restores.given_up.contains(&data.uuid) && !self.restores.awaits_copy;
        self.fail(is_back.then(|| format!("{} serves a history that a Restore has replaced", self.pod(ordinal))));
    }
}

/// Says how `data` differs from the backup with exactly the transactions up to the target. `live_at` is when the
/// staging began, if the history then took writes.
pub(super) fn inexact(
    replay: &Replay,
    backup: &Backup<Data>,
    ledger: &[Transaction],
    data: &Data,
    live_at: Option<Timestamp>,
) -> Option<String> {
    let later = ledger.iter().filter(|it| Some(it.number) > backup.summary.last_transaction);
    let has = |transaction: &Transaction| data.writes.contains(transaction.write);
    let reached = later.clone().filter(|it| has(it)).map(|it| it.number).max();
    let is_due = |it: &Transaction| match &replay.target {
        Target::Date(date) => it.time.as_second() < date.as_second(),
        Target::Before { number, .. } => it.number < *number,
        Target::Skip { first, last, .. } if (*first..=*last).contains(&it.number) => false,
        Target::Latest | Target::Skip { .. } => {
            Some(it.number) <= reached || live_at.is_some_and(|time| it.time < time)
        }
        Target::FirstGap => Some(it.number) <= reached,
    };
    let wrong = later.clone().find(|it| has(it) != is_due(it) && (has(it) || !replay.crosses_gaps))?;
    Some(format!("a staged copy {} transaction {}", if has(wrong) { "has" } else { "lacks" }, wrong.number))
}
