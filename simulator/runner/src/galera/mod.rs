//! A model of what runs in the pods of a `PerconaXtraDBCluster`: Galera nodes under their agents, HAProxy, and a client
//! that writes through it. It fails the run when the operator splits the cluster, loses data or locks a pod out.

mod agents;
mod backup_guard;
mod client;
mod database;
mod guard;
mod host;
mod jobs;
mod network;
mod node;
mod pod;
mod restore;
#[cfg(test)]
mod tests;
mod volume;

use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use parking_lot::Mutex;
use quorate_backup::logs::Progress;
use quorate_simulator::{Change, Cluster, Model, PodContext, Process};
use serde_json::Value;
use tokio::{sync::Notify, time::timeout_at};

use database::Database;

use crate::{
    backups::{Job, Store},
    blind_time::BlindTime,
    model_faults::ModelFaults,
    operators::operator_name,
    scenario::Fault,
    timeline::{Timeline, altered, begins_deletion, condition, field, text},
};

pub(crate) const KIND: &str = "PerconaXtraDBCluster";
/// What a `slow-action` can keep from ending here.
pub(crate) const STEPS: [&str; 2] = [BOOTSTRAP, STATE_TRANSFER];
const BOOTSTRAP: &str = "bootstrap";
const STATE_TRANSFER: &str = "state-transfer";
const FORCE: &str = "/metadata/annotations/percona.com~1force-bootstrap";

/// A resource's namespace and name.
type Key = (String, String);

/// Every Galera cluster in one Kubernetes.
#[derive(Clone)]
pub(crate) struct Galera {
    state: Arc<Mutex<State>>,
    store: Arc<Mutex<Store<volume::Data>>>,
    /// Tells the clock that the next event has moved.
    rescheduled: Arc<Notify>,
    /// Tells the operator's watches that a report may have changed.
    changed: Arc<Notify>,
    timeline: Timeline,
    blind_time: BlindTime,
    faults: ModelFaults,
}

#[derive(Default)]
struct State {
    /// A database outlives its resource, as its volumes do.
    databases: BTreeMap<Key, Database>,
    /// Known from the first pod on.
    cluster: Option<Cluster>,
    /// What each collector answers, by its address.
    collectors: BTreeMap<IpAddr, Progress>,
    /// The writes that had been acknowledged when each Backup was created.
    owed: BTreeMap<Key, volume::Writes>,
}

impl Galera {
    pub(crate) fn new(timeline: Timeline, blind_time: BlindTime, faults: ModelFaults) -> Self {
        Self {
            state: Arc::default(),
            store: Arc::new(Mutex::new(Store::new(faults.clone()))),
            rescheduled: Arc::default(),
            changed: Arc::default(),
            timeline,
            blind_time,
            faults,
        }
    }

    /// The cluster as Galera and its client see it, for `expect: galera/NAME`.
    pub(crate) fn describe(&self, namespace: &str, name: &str) -> Option<Value> {
        let state = self.state.lock();
        let mut description = state.databases.get(&(namespace.to_owned(), name.to_owned()))?.describe();
        description["storage"] = self.store.lock().storage.describe();
        Some(description)
    }

    pub(crate) fn notice_faults(&self) {
        self.change_all(None, |_| {});
    }

    pub(crate) fn purge_logs(&self) {
        self.change_all(None, Database::purge_logs);
    }

    fn has_fault(&self, fault: Fault, name: &str) -> bool {
        self.faults.strikes(fault, name)
    }

    /// Follows what the pods would notice of the cluster, and what a person has asked for.
    pub(crate) fn observe(&self, change: &Change) {
        let Change { kind, name, before, after, namespace: Some(namespace), .. } = change else { return };
        let uid = text(field(before, "/metadata/uid"));
        self.judge_backups(change);
        if operator_name(&change.actor).is_some() {
            self.judge_stop(change, namespace);
        }
        if kind == "PersistentVolumeClaim" && begins_deletion(change) {
            self.change_all(Some(namespace), |database| {
                if operator_name(&change.actor).is_some() {
                    database.guard_last_copy(uid);
                }
                database.volumes.get_mut(uid).into_iter().for_each(|volume| volume.is_doomed = true);
            });
        }
        match (kind.as_str(), after) {
            (KIND, Some(_)) => self.change(&(namespace.clone(), name.clone()), |database| follow(database, change)),
            ("Pod" | "PersistentVolumeClaim", None) => self.change_all(Some(namespace), |database| {
                database.volumes.get_mut(uid).into_iter().for_each(|volume| volume.is_gone = true);
                database.hosts_mut().filter(|host| host.uid == uid).for_each(|host| host.is_ready = false);
            }),
            ("Pod", Some(_)) => self.change_all(Some(namespace), |database| {
                let is_ready =
                    condition(after, "Ready").is_some() && field(after, "/metadata/deletionTimestamp").is_null();
                database.hosts_mut().filter(|host| host.uid == uid).for_each(|host| host.is_ready = is_ready);
            }),
            ("Secret", Some(_)) if altered(change, "/data").is_some() => {
                let Some(cluster) = self.state.lock().cluster.clone() else { return };
                let files = host::files(&cluster, namespace, name);
                self.change_all(Some(namespace), |database| {
                    database.hosts_mut().for_each(|host| host.await_secret(name, || files.clone()));
                });
            }
            _ => {}
        }
    }

    /// Looks for an operator's change that stops a node which serves.
    fn judge_stop(&self, change: &Change, namespace: &str) {
        let replicas = |object| field(object, "/spec/replicas").as_u64();
        let has_shrunk = change.kind == "StatefulSet"
            && change.after.is_some()
            && replicas(&change.after) < replicas(&change.before);
        // Under a seed, the operator may not know yet that a node has joined whose pod is still not Ready.
        let seems_to_serve = || !self.blind_time.is_of_seed() || condition(&change.before, "Ready").is_some();
        let deleted = (change.kind == "Pod" && begins_deletion(change) && seems_to_serve()).then_some(&change.name);
        if (has_shrunk || deleted.is_some()) && !self.blind_time.has_old_leader() {
            self.change_all(Some(namespace), |database| {
                let serves = database.members().any(|(_, node)| Some(&node.host.name) == deleted && node.replicates());
                if serves || (has_shrunk && change.name == format!("{}-pxc", database.name)) {
                    database.guard_stop();
                }
            });
        }
    }

    fn change<T>(&self, key: &Key, change: impl FnOnce(&mut Database) -> T) -> T {
        let State { databases, cluster, .. } = &mut *self.state.lock();
        let new = || Database::new(&key.0, &key.1, self.faults.clone(), self.timeline.clone());
        let database = databases.entry(key.clone()).or_insert_with(new);
        if let Some(cluster) = cluster.clone() {
            database.network = Arc::new(move |a, b| cluster.reaches(a, b));
        }
        let planned = database.next_event;
        let result = database.change(change);
        self.changed.notify_waiters();
        if database.next_event != planned {
            self.rescheduled.notify_one();
        }
        if let (Some(disaster), Some(cluster)) = (database.disaster.take(), cluster) {
            cluster.fail(disaster);
        }
        result
    }

    fn change_all(&self, namespace: Option<&str>, change: impl Fn(&mut Database)) {
        let keys = Vec::from_iter(self.state.lock().databases.keys().cloned());
        keys.iter().filter(|key| namespace.is_none_or(|it| it == key.0)).for_each(|key| self.change(key, &change));
    }

    /// Starts the clock at the first pod, so that other operators' runs do not pay for it.
    fn attach(&self, cluster: Cluster) {
        if self.state.lock().cluster.replace(cluster.clone()).is_none() {
            tokio::spawn(self.clone().keep_time());
            tokio::spawn(self.clone().follow_network(cluster));
        }
    }

    async fn follow_network(self, cluster: Cluster) {
        loop {
            let changed = cluster.network_changed();
            self.change_all(None, |_| {});
            changed.await;
        }
    }

    async fn keep_time(self) {
        loop {
            let next = self.state.lock().databases.values().filter_map(|database| database.next_event).min();
            match next {
                None => self.rescheduled.notified().await,
                Some(at) if timeout_at(at, self.rescheduled.notified()).await.is_ok() => {}
                Some(_) => self.change_all(None, |_| {}),
            }
        }
    }
}

fn follow(database: &mut Database, change: &Change) {
    database.client.is_proxied = field(&change.after, "/spec/haproxy/enabled") == true;
    database.is_deleted = !field(&change.after, "/metadata/deletionTimestamp").is_null();
    database.is_paused = field(&change.after, "/spec/pause") == true;
    let (holder, committed) =
        (field(&change.after, "/status/backup/active"), field(&change.after, "/status/backup/restore/uid"));
    database.note_commit(committed.as_str());
    let is_held = holder["uid"] != *committed && holder.is_object() && !database.restores.awaits_copy;
    database.holder = is_held.then(|| format!("{} {}", text(&holder["kind"]), text(&holder["name"])));
    match altered(change, FORCE).map(Value::as_str) {
        Some(Some(pod)) if operator_name(&change.actor).is_none() => database.forced = Some(pod.to_owned()),
        // It was refused, and excuses nothing later. Otherwise it may go before the bootstrap that it ordered is over.
        Some(None) if database.data().is_some() => database.forced = None,
        _ => {}
    }
}

impl Model for Galera {
    fn start(&self, pod: &PodContext) -> Option<Arc<dyn Process>> {
        Job::start(self, pod).or_else(|| Some(Arc::new(pod::Containers::start(self, pod)?)))
    }
}
