//! The disasters of backups that fail a run, whatever the engine.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use quorate_simulator::Change;
use serde_json::Value;

use super::{Engine, Storage};
use crate::{
    operators::operator_name,
    timeline::{altered, begins_deletion, condition, field, text},
};

/// What the guards remember of the API's objects. Each key is a namespace and a name.
#[derive(Default)]
pub(super) struct Seen {
    backups: BTreeMap<(String, String), Option<Arc<Value>>>,
    restores: BTreeMap<(String, String), Option<Arc<Value>>>,
    /// The names of the scheduled Backups so far, and their schedules with the minutes of their creation.
    slots: BTreeSet<String>,
    /// The credentials that Jobs have used.
    pub credentials: BTreeSet<String>,
}

impl Seen {
    pub(super) fn judge<E: Engine>(&mut self, change: &Change, storage: &Storage<E::Data>) -> Option<String> {
        let key = || (change.namespace.clone().unwrap_or_default(), change.name.clone());
        if change.kind == E::RESTORE_KIND {
            self.restores.insert(key(), change.after.clone());
        }
        let disaster = (change.kind == E::BACKUP_KIND).then(|| self.judge_backup(change, key(), storage));
        disaster.flatten().or_else(|| self.find_leak(change))
    }

    fn judge_backup<T>(&mut self, change: &Change, key: (String, String), storage: &Storage<T>) -> Option<String> {
        self.backups.insert(key.clone(), change.after.clone());
        operator_name(&change.actor)?;
        let (name, labels) = (&change.name, field(&change.after, "/metadata/labels"));
        if change.before.is_none() {
            let (cluster, schedule) = (&labels["quorate.dev/backup-cluster"], &labels["quorate.dev/schedule"]);
            let minute = format!("{} {cluster} {schedule} {}", key.0, change.at.as_secs() / 60);
            let is_of_slot = labels["quorate.dev/logs-after"].is_null();
            let is_repeated = is_of_slot && !(self.slots.insert(format!("{key:?}")) && self.slots.insert(minute));
            is_repeated.then(|| format!("Backup {name} is the second of its slot"))
        } else if altered(change, "/status/state").is_some_and(|state| state == "Succeeded") {
            let is_stored = storage.backups.contains_key(text(field(&change.after, "/status/destination")));
            (!is_stored).then(|| format!("Backup {name} has succeeded with no whole copy"))
        } else {
            let why = begins_deletion(change).then(|| self.reason_to_spare(&key, &change.before))??;
            Some(format!("retention deleted Backup {name}, which {why}"))
        }
    }

    fn find_leak(&self, change: &Change) -> Option<String> {
        let json =
            change.after.as_ref().filter(|_| change.kind != "Secret" && !self.credentials.is_empty())?.to_string();
        let has_leaked = self.credentials.iter().any(|credential| json.contains(credential));
        has_leaked.then(|| format!("{} {} holds a credential of the storage", change.kind, change.name))
    }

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
