//! A model of what runs in the pods of an `NdbCluster`: management nodes, data nodes and servers, under their agents. It
//! fails the run when the operator takes a node group down, wipes its last copy or restarts a node at the wrong time.
//!
//! Each pod is a task that reads from top to bottom. It waits for changes of the shared [`Database`], and never polls.

mod backups;
mod calls;
mod config;
mod data;
mod database;
mod groups;
mod guard;
mod host;
mod management;
mod network;
mod pod;
mod schema;
mod server;
mod shared;
#[cfg(test)]
mod tests;
mod view;

use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use parking_lot::Mutex;
use quorate_simulator::{Change, Cluster, Model, PodContext, Process};
use serde_json::Value;

use database::Database;
use shared::Shared;

use crate::{
    backups::{Engine, Job, Store},
    blind_time::BlindTime,
    model_faults::ModelFaults,
    operators::operator_name,
    timeline::{Timeline, altered, begins_deletion, condition, field, text},
};

pub(crate) const KIND: &str = "NdbCluster";
/// On everything that is made for a resource, with its name as the value.
pub(crate) const CLUSTER_LABEL: &str = "mysql.oracle.com/v1";
const DELETE_CLAIMS: &str = "quorate.dev/delete-pvc";
/// What a `slow-action` can keep from ending here.
pub(crate) const STEPS: [&str; 2] = [ID_RELEASE, REORGANISE];
const ID_RELEASE: &str = "id-release";
const REORGANISE: &str = "reorganise";

/// Every NDB cluster in one Kubernetes.
#[derive(Clone)]
pub(crate) struct Ndb {
    state: Arc<Mutex<State>>,
    store: Arc<Mutex<Store<String>>>,
    timeline: Timeline,
    is_hurried: bool,
    blind_time: BlindTime,
    faults: ModelFaults,
}

#[derive(Default)]
struct State {
    /// By namespace and name. A database outlives its resource, as orphaned pods do.
    databases: BTreeMap<(String, String), Shared>,
    /// The machine of each address that a pod has had.
    machines: BTreeMap<IpAddr, (Cluster, String)>,
}

impl Ndb {
    /// In a hurry, every step takes a tenth of its time.
    pub(crate) fn new(timeline: Timeline, is_hurried: bool, blind_time: BlindTime, faults: ModelFaults) -> Self {
        let store = Arc::new(Mutex::new(Store::new(faults.clone())));
        Self { state: Arc::default(), store, timeline, is_hurried, blind_time, faults }
    }

    /// The cluster as NDB sees it, for `expect: ndb-engine/NAME`.
    pub(crate) fn describe(&self, namespace: &str, name: &str) -> Option<Value> {
        let shared = self.state.lock().databases.get(&(namespace.to_owned(), name.to_owned()))?.clone();
        let mut description = shared.read(Database::describe);
        description["storage"] = self.store.lock().storage.describe();
        Some(description)
    }

    pub(crate) fn notice_faults(&self) {
        self.state.lock().databases.values().for_each(|shared| shared.change(Database::notice_faults));
    }

    /// Follows what is deleted, and judges the operator's part in it.
    pub(crate) fn observe(&self, change: &Change) {
        let Change { kind, name, before, actor, namespace: Some(namespace), .. } = change else { return };
        let (disaster, state) = (self.observe_backups(change), self.state.lock());
        disaster.into_iter().zip(state.databases.values()).for_each(|(disaster, shared)| shared.cluster.fail(disaster));
        let is_operators = operator_name(actor).is_some();
        for (_, shared) in state.databases.iter().filter(|((of, _), _)| of == namespace) {
            match kind.as_str() {
                "Pod" | "PersistentVolumeClaim" if begins_deletion(change) => shared.change(|database| {
                    let uid = text(field(before, "/metadata/uid"));
                    if is_operators {
                        database.guard_deletion(uid, condition(before, "Ready").is_some(), &self.blind_time);
                    }
                    database.doom(uid);
                }),
                "StatefulSet" if is_operators => {
                    if let Some(replicas) = altered(change, "/spec/replicas") {
                        shared.change(|database| database.guard_scaling(name, replicas.as_u64().unwrap_or_default()));
                    }
                }
                KIND => shared.change(|database| {
                    let finalizers = field(&change.after, "/metadata/finalizers").as_array();
                    if database.name == *name {
                        database.backup_status = field(&change.after, "/status/backup").clone();
                        database.may_be_wiped = !field(&change.after, "/metadata/deletionTimestamp").is_null()
                            && finalizers.is_some_and(|all| all.iter().any(|it| it == DELETE_CLAIMS));
                    }
                }),
                // An agent that waits for the right password reads it again.
                "Secret" => shared.change(|_| {}),
                _ => {}
            }
        }
    }
}

impl Model for Ndb {
    fn start(&self, context: &PodContext) -> Option<Arc<dyn Process>> {
        let metadata = &context.pod().metadata;
        let Some(name) = metadata.labels.as_ref()?.get(CLUSTER_LABEL) else { return Job::start(self, context) };
        let State { databases, machines } = &mut *self.state.lock();
        machines.extend(host::Host::read(context).ok().map(|host| (host.address, (context.cluster(), host.machine))));
        let shared = databases.entry((metadata.namespace.clone()?, name.clone())).or_insert_with(|| {
            let database = Database::new(name, self.faults.clone(), self.timeline.clone());
            Shared::new(database, context.cluster(), self.is_hurried)
        });
        Some(Arc::new(pod::Containers::new(shared.clone(), context.clone())))
    }
}
