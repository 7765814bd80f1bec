//! The API server.
//!
//! A request is parsed and authorised in [`http`]. A write then passes through [`mod@write`] or [`delete`], which
//! consult the object's [`kind`] for defaults and validation and [`fields`] for ownership, and ends in the [`store`].
//! All of that is synchronous, under one lock. The store's journal feeds watches, the built-in controllers and
//! observers.

mod admission;
mod custom;
mod delete;
mod error;
mod eviction;
mod fields;
mod http;
mod journal;
mod json;
mod kind;
mod kinds;
mod limits;
mod metadata;
mod names;
mod normalize;
mod object;
mod patch;
mod pod_security;
mod portion;
mod problems;
mod published;
mod quantity;
mod quota;
mod rbac;
mod registry;
mod reviews;
mod scale;
mod selector;
mod store;
mod topology;
mod user;
mod write;

use std::sync::Arc;

use kube::Resource;
use parking_lot::Mutex;
use serde_json::json;

pub use self::http::ApiService;
pub(crate) use self::{
    delete::{DeleteOptions, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation},
    error::{ApiError, Result},
    http::{Session, Standing},
    journal::Record,
    kind::Kind,
    kinds::{CLAIM_PROTECTION_FINALIZER, REVISION_ANNOTATION},
    normalize::unify_numbers,
    object::{Key, Object},
    patch::Patch,
    portion::Portion,
    selector::selects,
    store::Store,
    topology::{HOSTNAME_LABEL, Topology, ZONE_LABEL},
    write::{Part, Write},
};
use crate::{Actor, Change, clock::Clock, explore::Countdown, pace::Pace, sync::Signal};

type Observer = Arc<dyn Fn(&Change) + Send + Sync>;

pub(crate) struct ApiServer {
    pub(crate) clock: Clock,
    pub(crate) countdown: Signal<Countdown>,
    pub(crate) pace: Arc<Pace>,
    store: Mutex<Store>,
    observers: Mutex<Observers>,
}

#[derive(Default)]
struct Observers {
    /// Each with the revision after which it listens.
    all: Vec<(u64, Observer)>,
    /// The revision up to which changes have been handed out.
    done: u64,
    /// Set while a change is being handed out. Whoever set it also hands out the later ones, which keeps the order.
    busy: bool,
}

impl ApiServer {
    pub(crate) fn start(clock: Clock) -> Arc<Self> {
        let server = Self {
            clock,
            countdown: Signal::default(),
            pace: Arc::new(Pace::new(clock)),
            store: Mutex::new(Store::new(clock)),
            observers: Mutex::default(),
        };
        if let Err(error) = server.write(create_first_objects) {
            tracing::error!(%error, "could not create the namespaces and roles that a cluster starts with");
        }
        Arc::new(server)
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&Store) -> T) -> T {
        read(&self.store.lock())
    }

    /// Changes the store, then tells the observers. The caller must hold no lock that an observer could need.
    pub(crate) fn write<T>(&self, write: impl FnOnce(&mut Store) -> T) -> T {
        let result = write(&mut self.store.lock());
        while let Some((record, observers)) = self.take_unobserved() {
            let _release = Release(&self.observers);
            if !observers.is_empty() {
                let change = record.to_change(self.read(|store| store.shows_managers));
                observers.iter().for_each(|observer| observer(&change));
            }
        }
        result
    }

    fn take_unobserved(&self) -> Option<(Arc<Record>, Vec<Observer>)> {
        let mut observers = self.observers.lock();
        if observers.busy {
            return None;
        }
        let mut store = self.store.lock();
        let Some(record) = store.journal.since(observers.done).next().cloned() else {
            store.journal.compact();
            return None;
        };
        observers.done = record.revision;
        observers.busy = true;
        let listening = observers.all.iter().filter(|(after, _)| *after < record.revision);
        let listening = listening.map(|(_, observer)| observer.clone()).collect();
        Some((record, listening))
    }

    pub(crate) fn observe(&self, observer: Observer) {
        let from = self.read(Store::revision);
        self.observers.lock().all.push((from, observer));
    }

    pub(crate) fn forget_observers(&self) {
        // Bound to a name, so that the users' destructors run after the lock is released.
        let _observers = std::mem::take(&mut self.observers.lock().all);
    }

    pub(crate) fn object<K: Resource<DynamicType = ()>>(&self, namespace: &str, name: &str) -> Option<Object> {
        self.read(|store| {
            let kind = store.kinds().of::<K>().ok()?;
            store.get(&kind, namespace, name).map(|stored| kind.rules.as_read(stored))
        })
    }

    pub(crate) fn objects<K: Resource<DynamicType = ()>>(&self, namespace: &str) -> Vec<Object> {
        self.read(|store| {
            let Ok(kind) = store.kinds().of::<K>() else { return Vec::new() };
            store.list(&kind, namespace).map(|stored| kind.rules.as_read(stored)).collect()
        })
    }
}

fn create_first_objects(store: &mut Store) -> Result<()> {
    let namespace = |name| json!({ "kind": "Namespace", "metadata": { "name": name } });
    let namespaces = ["default", "kube-node-lease", "kube-public", "kube-system"].map(namespace);
    for object in namespaces.into_iter().chain(published::rbac().iter().cloned()) {
        let name = object["kind"].as_str().unwrap_or_default();
        let kind = store.kinds().named(name).ok_or_else(|| ApiError::not_served(name))?;
        store.create(&Write::new(kind, "", Actor::Kubernetes, "kube-apiserver"), object)?;
    }
    Ok(())
}

/// Clears [`Observers::busy`], even when an observer's assertion panics.
struct Release<'a>(&'a Mutex<Observers>);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.lock().busy = false;
    }
}
