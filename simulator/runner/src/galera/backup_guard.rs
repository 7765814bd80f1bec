//! The disasters of backups and restores that fail a run.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use quorate_backup::{Replay, logs::Target};
use quorate_pxc::engine::Pull;
use quorate_simulator::Change;
use serde_json::Value;

use super::{
    BACKUP_KIND, Galera, KIND, RESTORE_KIND, State,
    database::Database,
    host::files,
    node::Ordinal,
    restore::Transaction,
    volume::{Data, Writes},
};
use crate::{
    operators::operator_name,
    storage::Backup,
    timeline::{altered, begins_deletion, condition, field, text},
};

/// What the guards remember of the API's objects. Each key is a namespace and a name.
#[derive(Default)]
pub(super) struct Seen {
    backups: BTreeMap<(String, String), Option<Arc<Value>>>,
    restores: BTreeMap<(String, String), Option<Arc<Value>>>,
    /// The writes that had been acknowledged when each Backup was created.
    owed: BTreeMap<(String, String), Writes>,
    /// The names of the scheduled Backups so far, and their schedules with the minutes of their creation.
    slots: BTreeSet<String>,
    credentials: BTreeSet<String>,
}

impl Galera {
    /// Fails the run if `change` breaks a promise about backups.
    pub(super) fn judge_backups(&self, change: &Change) {
        let Some(cluster) = self.state.lock().cluster.clone() else { return };
        let key = (change.namespace.clone().unwrap_or_default(), change.name.clone());
        let disaster = match change.kind.as_str() {
            BACKUP_KIND => self.judge_backup(change, key),
            RESTORE_KIND => self.state.lock().seen.restores.insert(key, change.after.clone()).and(None),
            KIND => altered(change, "/status/backup/recoveryWindow")
                .and_then(|window| self.state.lock().judge_window(change, window)),
            "Job" | "Deployment" if change.before.is_none() => {
                let volumes = field(&change.after, "/spec/template/spec/volumes").as_array().into_iter().flatten();
                let secrets =
                    volumes.filter_map(|it| it["secret"]["secretName"].as_str()).map(|it| files(&cluster, &key.0, it));
                let credentials = Vec::from_iter(secrets.filter_map(|mut it| it.remove("AWS_SECRET_ACCESS_KEY")));
                self.state.lock().seen.credentials.extend(credentials);
                None
            }
            _ => None,
        };
        if let Some(disaster) = disaster.or_else(|| self.state.lock().find_leak(change)) {
            cluster.fail(disaster);
        }
    }

    fn judge_backup(&self, change: &Change, key: (String, String)) -> Option<String> {
        let (name, is_operators) = (&change.name, operator_name(&change.actor).is_some());
        let source = (key.0.clone(), text(field(&change.after, "/spec/pxcCluster")).to_owned());
        let owed = change
            .after
            .as_ref()
            .map(|_| self.change(&source, |database| database.client.owed.clone()))
            .unwrap_or_default();
        let state = &mut *self.state.lock();
        let disaster = if change.before.is_none() {
            state.seen.owed.insert(key.clone(), owed);
            let labels = field(&change.after, "/metadata/labels");
            let is_of_slot = is_operators && labels["quorate.dev/logs-after"].is_null();
            let minute = format!("{source:?} {} {}", labels["quorate.dev/schedule"], change.at.as_secs() / 60);
            let is_repeated =
                is_of_slot && !(state.seen.slots.insert(format!("{key:?}")) && state.seen.slots.insert(minute));
            is_repeated.then(|| format!("Backup {name} is the second of its slot"))
        } else if is_operators && altered(change, "/status/state").is_some_and(|state| state == "Succeeded") {
            let due = state.seen.owed.get(&key).map(|earlier| earlier.shared_with(&owed)).unwrap_or_default();
            match state.storage.backups.get(text(field(&change.after, "/status/destination"))) {
                None => Some(format!("Backup {name} has succeeded with no whole copy")),
                Some(stored) => (due.missing_from(&stored.content.writes) > 0)
                    .then(|| format!("Backup {name} lacks earlier writes")),
            }
        } else if is_operators && begins_deletion(change) {
            state
                .seen
                .reason_to_spare(&key, &change.before)
                .map(|why| format!("retention deleted Backup {name}, which {why}"))
        } else {
            None
        };
        state.seen.backups.insert(key, change.after.clone());
        disaster
    }
}

impl Seen {
    fn reason_to_spare(
        &self,
        (namespace, name): &(String, String),
        backup: &Option<Arc<Value>>,
    ) -> Option<&'static str> {
        let others = self.backups.iter().filter(|((of, other), it)| of == namespace && other != name && it.is_some());
        let newer = others.map(|(_, it)| it).filter(|it| {
            field(it, "/metadata/deletionTimestamp").is_null()
                && field(it, "/status/state") == "Succeeded"
                && text(field(it, "/status/completed")) >= text(field(backup, "/status/completed"))
        });
        let is_read = self.restores.iter().any(|((of, _), restore)| {
            of == namespace
                && field(restore, "/spec/backupName") == name
                && field(restore, "/status/completed").is_null()
        });
        if field(backup, "/metadata/labels/quorate.dev~1backup-cluster").is_null() {
            Some("was made by hand")
        } else if field(backup, "/status/state") != "Succeeded" {
            None
        } else if newer.clone().all(|it| field(it, "/status/history") != field(backup, "/status/history")) {
            Some("is the newest of its history")
        } else if condition(backup, "Verified").is_some() && newer.clone().all(|it| condition(it, "Verified").is_none())
        {
            Some("is the newest verified one")
        } else {
            is_read.then_some("a Restore reads")
        }
    }
}

impl State {
    fn judge_window(&self, change: &Change, window: &Value) -> Option<String> {
        let (from, to) = (window["from"].as_str()?.parse().ok()?, window["to"].as_str()?.parse().ok()?);
        let history = text(field(&change.after, "/status/galera/uuid"));
        let folders = self.storage.archives.keys().filter(|folder| folder.ends_with(history));
        let reaches = folders.map(|folder| self.storage.spans(folder)).any(|spans| {
            let mut own =
                self.storage.backups.values().map(|backup| &backup.summary).filter(|it| it.history == history);
            own.any(|backup| {
                [from, to].into_iter().all(|date| Target::Date(date).select(backup, &spans, false).is_ok())
            })
        });
        (!reaches).then(|| format!("{} reports a recovery window that cannot be restored: {window}", change.name))
    }

    fn find_leak(&self, change: &Change) -> Option<String> {
        let json =
            change.after.as_ref().filter(|_| change.kind != "Secret" && !self.seen.credentials.is_empty())?.to_string();
        let has_leaked = self.seen.credentials.iter().any(|credential| json.contains(credential));
        has_leaked.then(|| format!("{} {} holds a credential of the storage", change.kind, change.name))
    }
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
