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
mod json;
mod kind;
mod kinds;
mod limits;
mod metadata;
mod names;
mod normalize;
mod object;
mod patch;
mod portion;
mod problems;
mod quantity;
mod rbac;
mod scale;
mod selector;
mod store;
mod topology;
mod write;

use std::sync::Arc;

use k8s_openapi::api::core::v1::Namespace;
use kube::Resource;
use parking_lot::Mutex;
use serde_json::json;

pub(crate) use self::{
    delete::{DeleteOptions, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation},
    error::{ApiError, Result},
    http::Session,
    kind::Kind,
    kinds::{CLAIM_PROTECTION_FINALIZER, REVISION_ANNOTATION},
    object::{Key, Object},
    patch::Patch,
    portion::Portion,
    selector::selects,
    store::{Record, Store},
    topology::{HOSTNAME_LABEL, Topology, ZONE_LABEL},
    write::{Part, Write},
};
use crate::{Actor, Change, clock::Clock, explore::Countdown, sync::Signal};

type Observer = Arc<dyn Fn(&Change) + Send + Sync>;

pub(crate) struct ApiServer {
    pub(crate) clock: Clock,
    pub(crate) countdown: Signal<Countdown>,
    store: Mutex<Store>,
    observers: Mutex<Observers>,
}

#[derive(Default)]
struct Observers {
    /// Each with the journal index from which it listens.
    all: Vec<(usize, Observer)>,
    /// The journal index of the next change to hand out.
    next: usize,
    /// Set while a change is being handed out. Whoever set it also hands out the later ones, which keeps the order.
    busy: bool,
}

impl ApiServer {
    pub(crate) fn start(clock: Clock) -> Arc<Self> {
        let server = Self {
            clock,
            countdown: Signal::default(),
            store: Mutex::new(Store::new(clock)),
            observers: Mutex::default(),
        };
        let created = server.write(|store| {
            let write = Write::new(store.kinds().of::<Namespace>()?, "", Actor::Kubernetes, "kube-apiserver");
            store.create(&write, json!({ "metadata": { "name": "default" } }))
        });
        if let Err(error) = created {
            tracing::error!(%error, "could not create the default namespace");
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
                let change = record.to_change();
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
        let index = observers.next;
        let record = self.read(|store| store.journal().get(index).cloned())?;
        observers.next += 1;
        observers.busy = true;
        let listening = observers.all.iter().filter(|(from, _)| *from <= index);
        Some((record, listening.map(|(_, observer)| observer.clone()).collect()))
    }

    pub(crate) fn observe(&self, observer: Observer) {
        let from = self.read(|store| store.journal().len());
        self.observers.lock().all.push((from, observer));
    }

    pub(crate) fn forget_observers(&self) {
        // Bound to a name, so that the users' destructors run after the lock is released.
        let _observers = std::mem::take(&mut self.observers.lock().all);
    }

    pub(crate) fn object<K: Resource<DynamicType = ()>>(&self, namespace: &str, name: &str) -> Option<Object> {
        self.read(|store| store.get(store.kinds().of::<K>().ok()?.as_ref(), namespace, name).cloned())
    }

    pub(crate) fn objects<K: Resource<DynamicType = ()>>(&self, namespace: &str) -> Vec<Object> {
        self.read(|store| store.list_of::<K>(namespace).cloned().collect())
    }
}

/// Clears [`Observers::busy`], even when an observer's assertion panics.
struct Release<'a>(&'a Mutex<Observers>);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.lock().busy = false;
    }
}
