//! What a reconciler asks for when it is built: its caches, and a way to wake its resources.

use std::{fmt::Debug, marker::PhantomData, sync::Arc};

use futures::channel::mpsc::{self, UnboundedReceiver};
use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope};
use kube::{
    Api, Resource,
    api::{ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta},
    runtime::watcher::{Config, Event},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::watch;

use super::watches::{Object, Watches};
use crate::{
    Cache, CustomResource, Key, References, Runtime, SelectorCache,
    cache::{Dictionary, EVERYONE, Feed},
    child::{Kind, Live},
};

/// A typed, namespaced kind of object.
pub trait Watchable:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + 'static
{
}

impl<W> Watchable for W where
    W: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + 'static
{
}

/// Sets up the caches of the controller of `K`. A change in any of them reconciles the resources that it concerns.
pub struct Controller<'a, K> {
    pub(super) runtime: &'a Runtime,
    pub(super) field_manager: &'static str,
    /// How many caches still lack their first listing.
    pub(super) unsynced: watch::Sender<usize>,
    pub(super) delete_hooks: Vec<DeleteHook>,
    watches: &'a mut Watches,
    waker: Waker,
    kind: PhantomData<K>,
}

pub(super) type DeleteHook = Box<dyn Fn(&Key) + Send + Sync>;

/// Asks for a reconcile from outside any watch.
#[derive(Clone)]
pub struct Waker(mpsc::UnboundedSender<Key>);

impl Waker {
    /// Queues a reconcile of `key`, unless the controller has stopped.
    pub fn wake(&self, key: Key) {
        let _ = self.0.unbounded_send(key);
    }
}

impl<'a, K: CustomResource> Controller<'a, K> {
    /// Returns the stream of resources to reconcile, and the controller that feeds it.
    pub(super) fn new(
        runtime: &'a Runtime,
        field_manager: &'static str,
        watches: &'a mut Watches,
    ) -> (UnboundedReceiver<Key>, Self) {
        let ((sender, triggers), unsynced) = (mpsc::unbounded(), watch::Sender::new(0));
        let (waker, delete_hooks) = (Waker(sender), Vec::new());
        (triggers, Self { runtime, field_manager, unsynced, delete_hooks, watches, waker, kind: PhantomData })
    }

    /// Whether it watches one namespace only, and so may have no rights beyond it.
    pub fn is_namespaced(&self) -> bool {
        self.runtime.namespace.is_some()
    }

    /// Returns a handle with which background work announces its results.
    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// Watches the objects that `selection` picks. `project` returns the name of the resource that an object concerns
    /// and the part of it to keep, or nothing if it is of no interest.
    pub fn cache<W: Watchable, T: PartialEq + Send + Sync + 'static>(
        &mut self,
        selection: Config,
        project: impl Fn(W) -> Option<(String, T)> + Send + 'static,
    ) -> Cache<T> {
        self.feed(self.api(), selection, project)
    }

    /// Watches the objects of `kind` that `selection` picks and that a `K` controls.
    pub fn children(&mut self, kind: Kind, selection: Config) -> Cache<Arc<Live>> {
        self.descendants(kind, selection, |metadata| {
            Some(crate::child::controller(metadata).filter(|owner| owner.kind == K::kind(&()))?.name.clone())
        })
    }

    /// Works as [`Self::children`] does, but `ancestor` returns the name of the resource that an object belongs to.
    pub fn descendants(
        &mut self,
        kind: Kind,
        selection: Config,
        ancestor: impl Fn(&ObjectMeta) -> Option<String> + Send + 'static,
    ) -> Cache<Arc<Live>> {
        let (manager, dictionary) = (self.field_manager, Dictionary::default());
        self.feed(self.dynamic_api(kind), selection, move |object: DynamicObject| {
            Some((ancestor(&object.metadata)?, Arc::new(Live::new(kind, object, manager).compressed(&dictionary))))
        })
    }

    /// Watches the objects of a kind that resources refer to by name.
    pub fn references<W: Watchable + Serialize + Sync>(&mut self) -> References<W> {
        let references = References::new();
        let (watched, kept) = (references.clone(), references.clone());
        self.watch(self.api::<PartialObjectMeta<W>>(), Config::default(), move |event| watched.handle_event(event));
        self.delete_hooks.push(Box::new(move |resource| kept.forget(resource)));
        references
    }

    /// Watches objects that may concern any resource in their namespace. `project` returns the part to keep.
    pub fn selector_cache<W: Watchable, T: Clone + PartialEq + Send + 'static>(
        &mut self,
        selection: Config,
        project: impl Fn(W) -> Option<T> + Send + 'static,
    ) -> SelectorCache<T> {
        self.select(self.api(), selection, project)
    }

    /// Works as [`Self::selector_cache`] does, for every object of `kind`. They are untyped, so that no field is lost.
    pub fn untyped_selector_cache<T: Clone + PartialEq + Send + 'static>(
        &mut self,
        kind: Kind,
        project: impl Fn(DynamicObject) -> T + Send + 'static,
    ) -> SelectorCache<T> {
        self.select(self.dynamic_api(kind), Config::default(), move |object| Some(project(object)))
    }

    /// Watches every object of a kind that has no namespace. `project` returns the part to keep. They concern every
    /// resource, and are only advice, so reconciles do not wait for the first listing.
    pub(crate) fn cluster_wide<W, T>(&mut self, project: impl Fn(W) -> T + Send + 'static) -> Cache<T>
    where
        W: Object + Resource<DynamicType = (), Scope = ClusterResourceScope>,
        T: PartialEq + Send + Sync + 'static,
    {
        let ((mut feed, cache), waker) = (Feed::new(), self.waker());
        let entry = move |object| Some((EVERYONE.to_owned(), project(object)));
        let handler = move |event| feed.handle_event(event, &entry).into_iter().for_each(|key| waker.wake(key));
        self.watches.subscribe(Api::all(self.runtime.client()), Config::default(), Box::new(handler));
        cache
    }

    pub(super) fn api<W: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<W> {
        match &self.runtime.namespace {
            Some(namespace) => Api::namespaced(self.runtime.client(), namespace),
            None => Api::all(self.runtime.client()),
        }
    }

    fn dynamic_api(&self, kind: Kind) -> Api<DynamicObject> {
        let resource = ApiResource::from(kind);
        match &self.runtime.namespace {
            Some(namespace) => Api::namespaced_with(self.runtime.client(), namespace, &resource),
            None => Api::all_with(self.runtime.client(), &resource),
        }
    }

    fn feed<W: Object, T: PartialEq + Send + Sync + 'static>(
        &mut self,
        api: Api<W>,
        selection: Config,
        project: impl Fn(W) -> Option<(String, T)> + Send + 'static,
    ) -> Cache<T> {
        let (mut feed, cache) = Feed::new();
        self.watch(api, selection, move |event| feed.handle_event(event, &project));
        cache
    }

    fn select<W: Object, T: Clone + PartialEq + Send + 'static>(
        &mut self,
        api: Api<W>,
        selection: Config,
        project: impl Fn(W) -> Option<T> + Send + 'static,
    ) -> SelectorCache<T> {
        let cache = SelectorCache::new();
        let (watched, kept) = (cache.clone(), cache.clone());
        self.watch(api, selection, move |event| watched.handle_event(event, &project));
        self.delete_hooks.push(Box::new(move |resource| kept.forget(resource)));
        cache
    }

    /// Adds a watch whose first listing the reconciles wait for. `handle` returns the resources that an event concerns.
    pub(super) fn watch<W: Object>(
        &mut self,
        api: Api<W>,
        selection: Config,
        mut handle: impl FnMut(Event<W>) -> Vec<Key> + Send + 'static,
    ) {
        self.unsynced.send_modify(|count| *count += 1);
        let (mut unsynced, waker) = (Some(self.unsynced.clone()), self.waker());
        let handler = move |event| {
            let is_listed = matches!(event, Event::InitDone);
            handle(event).into_iter().for_each(|key| waker.wake(key));
            if let Some(unsynced) = unsynced.take_if(|_| is_listed) {
                unsynced.send_modify(|count| *count -= 1);
            }
        };
        self.watches.subscribe(api, selection, Box::new(handler));
    }
}
