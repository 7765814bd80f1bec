//! The reconcile loop: watches, waiting for caches, deadlines and per-object back-off.

use std::{collections::BTreeMap, fmt::Debug, sync::Arc, time::Duration};

use futures::{
    StreamExt,
    channel::mpsc,
    stream::{self, BoxStream},
};
use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope};
use kube::{
    Api, Resource,
    api::{ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta},
    runtime::{
        self, WatchStreamExt,
        controller::{self, Action},
        reflector::{self, ObjectRef, Store},
        watcher,
    },
};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{sync::watch, time::Instant};
use tracing::Instrument;

use crate::{
    Cache, CustomResource, Error, Key, Readiness, References, Runtime, Stored, Surroundings,
    cache::{EVERYONE, Feed},
    child::{Kind, Live},
    writer::PAGE_SIZE,
};

/// kube's client has no read timeout, so the deadline of every API call is that of its reconcile.
const RECONCILE_DEADLINE: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const CONCURRENCY: u16 = 32;

/// A typed, namespaced kind of object.
pub trait Watchable:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + 'static
{
}

impl<W> Watchable for W where
    W: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + 'static
{
}

/// Reconciles every resource of kind `K` whenever it, or something filed under it in a [`Cache`], changes.
pub struct Controller<K: CustomResource> {
    runtime: Runtime,
    manager: &'static str,
    triggers: Vec<BoxStream<'static, Key>>,
    /// How many caches still lack their first listing.
    unsynced: watch::Sender<usize>,
    farewells: Vec<Farewell>,
    readiness: fn(&Stored<K>) -> Readiness,
}

type Farewell = Box<dyn Fn(&Key) + Send + Sync>;

/// Asks for a reconcile from outside any watch.
#[derive(Clone)]
pub struct Waker(mpsc::UnboundedSender<Key>);

impl Waker {
    /// Queues a reconcile of `key`, unless the controller has stopped.
    pub fn wake(&self, key: Key) {
        let _ = self.0.unbounded_send(key);
    }
}

impl<K: CustomResource> Controller<K> {
    /// A controller whose writes carry the field manager `manager`. `readiness` is for the metrics.
    pub fn new(runtime: &Runtime, manager: &'static str, readiness: fn(&Stored<K>) -> Readiness) -> Self {
        let unsynced = watch::Sender::new(0);
        Self { runtime: runtime.clone(), manager, triggers: Vec::new(), unsynced, farewells: Vec::new(), readiness }
    }

    /// Watches the objects that `selection` picks. `project` gives the name of the resource that one concerns and the
    /// little that is worth keeping of it, or nothing if it is of no interest.
    pub fn cache<W, T>(
        &mut self,
        selection: watcher::Config,
        project: impl Fn(W) -> Option<(String, T)> + Send + 'static,
    ) -> Cache<T>
    where
        W: Watchable,
        T: PartialEq + Send + Sync + 'static,
    {
        self.feed(self.api(), selection, project)
    }

    /// Watches the objects of `kind` that `selection` picks and that a `K` controls.
    pub fn children(&mut self, kind: Kind, selection: watcher::Config) -> Cache<Arc<Live>> {
        self.descendants(kind, selection, |metadata| {
            Some(crate::child::controller(metadata).filter(|owner| owner.kind == K::kind(&()))?.name.clone())
        })
    }

    /// As [`Self::children`], where `ancestor` gives the name of the resource that an object belongs to.
    pub fn descendants(
        &mut self,
        kind: Kind,
        selection: watcher::Config,
        ancestor: impl Fn(&ObjectMeta) -> Option<String> + Send + 'static,
    ) -> Cache<Arc<Live>> {
        let manager = self.manager;
        self.feed(self.dynamic_api(kind), selection, move |object: DynamicObject| {
            Some((ancestor(&object.metadata)?, Arc::new(Live::new(kind, object, manager))))
        })
    }

    /// Watches the objects of a kind that resources refer to by name.
    pub fn references<W: Watchable + Serialize + Sync>(&mut self) -> References<W> {
        let references = References::new();
        let (watched, kept) = (references.clone(), references.clone());
        self.watch(self.api::<PartialObjectMeta<W>>(), watcher::Config::default(), move |event| watched.take(event));
        self.when_gone(move |resource| kept.forget(resource));
        references
    }

    /// Calls `forget` when a resource no longer exists. A watch that has to list again misses deletions, so an operator
    /// that keeps anything in memory for each resource must always ask to look again.
    pub fn when_gone(&mut self, forget: impl Fn(&Key) + Send + Sync + 'static) {
        self.farewells.push(Box::new(forget));
    }

    /// Watches objects that may concern any resource in their namespace. `project` gives the little that is worth keeping.
    pub fn surroundings<W: Watchable, T: Clone + PartialEq + Send + 'static>(
        &mut self,
        selection: watcher::Config,
        project: impl Fn(W) -> Option<T> + Send + 'static,
    ) -> Surroundings<T> {
        self.surround(self.api(), selection, project)
    }

    /// As [`Self::surroundings`], for every object of `kind`, untyped so that no field is lost.
    pub fn surroundings_of_kind<T: Clone + PartialEq + Send + 'static>(
        &mut self,
        kind: Kind,
        project: impl Fn(DynamicObject) -> T + Send + 'static,
    ) -> Surroundings<T> {
        self.surround(self.dynamic_api(kind), watcher::Config::default(), move |object| Some(project(object)))
    }

    /// Watches the names of the objects that `selection` picks, of a kind that has no namespace. They concern every
    /// resource; see [`Cache::all`]. They are only advice, so reconciles do not wait for the first listing.
    pub fn cluster_wide_names<W>(&mut self, selection: watcher::Config) -> Cache<String>
    where
        W: Resource<DynamicType = (), Scope = ClusterResourceScope> + Clone + Debug + Send + 'static,
    {
        let (mut feed, cache) = Feed::new();
        let name = |object: PartialObjectMeta<W>| Some((EVERYONE.to_owned(), object.metadata.name?));
        self.follow(Api::all(self.runtime.client()), selection, None, move |event| feed.take(event, name));
        cache
    }

    /// A handle for background work to announce its results with.
    pub fn waker(&mut self) -> Waker {
        let (sender, receiver) = mpsc::unbounded();
        self.triggers.push(receiver.boxed());
        Waker(sender)
    }

    /// Runs until dropped. `reconcile` returns how soon to look again if no watch fires first.
    pub async fn run<F>(mut self, reconcile: impl Fn(Arc<Stored<K>>) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<Option<Duration>, Error>> + Send + 'static,
    {
        let ((store, writer), waker) = (reflector::store(), self.waker());
        let resources = watcher(self.api::<Stored<K>>(), watcher::Config::default().page_size(PAGE_SIZE));
        // A listing shows in the store only when it is whole, so its resources cannot be reconciled as they arrive.
        let resources = resources.default_backoff().reflect(writer).filter(move |event| {
            if matches!(event, Ok(watcher::Event::InitDone)) {
                waker.wake(Key::everyone());
            }
            std::future::ready(!matches!(event, Ok(watcher::Event::InitApply(_))))
        });
        let (counted, readiness) = (store.clone(), self.readiness);
        self.runtime.health.metrics.lead(&K::kind(&()), move || {
            counted.state().iter().map(|resource| (Key::of(resource.as_ref()), readiness(resource))).collect()
        });
        let triggers = stream::select_all(self.triggers).flat_map({
            let store = store.clone();
            move |key| stream::iter(concerned(&store, key))
        });
        let shared = Arc::new(Shared { runtime: self.runtime, unsynced: self.unsynced, failures: Mutex::default() });

        let announce_readiness = async {
            shared.synced().await;
            if store.wait_until_ready().await.is_ok() {
                shared.runtime.health.set_ready(true);
            }
        };
        let mut reconciles = runtime::Controller::for_stream(resources.touched_objects(), store.clone())
            .reconcile_on(triggers)
            .with_config(controller::Config::default().concurrency(CONCURRENCY))
            .run(
                |resource, shared: Arc<Shared>| shared.attempt(Key::of(resource.as_ref()), reconcile(resource)),
                |resource, _, shared| Action::requeue(shared.back_off(Key::of(resource.as_ref()))),
                shared.clone(),
            )
            .boxed();
        let drive = async {
            while let Some(outcome) = reconciles.next().await {
                match outcome {
                    Err(controller::Error::QueueError(error)) => {
                        tracing::warn!(kind = %K::kind(&()), %error, "watch failed");
                    }
                    Err(controller::Error::ObjectNotFound(gone)) => {
                        let namespace = gone.namespace.clone().unwrap_or_default();
                        let key = Key { namespace, name: gone.name.clone() };
                        shared.failures.lock().remove(&key);
                        self.farewells.iter().for_each(|forget| forget(&key));
                    }
                    _ => {}
                }
            }
        };
        tokio::join!(announce_readiness, drive);
    }

    fn api<W: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<W> {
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

    fn feed<W, T>(
        &mut self,
        api: Api<W>,
        selection: watcher::Config,
        project: impl Fn(W) -> Option<(String, T)> + Send + 'static,
    ) -> Cache<T>
    where
        W: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
        T: PartialEq + Send + Sync + 'static,
    {
        let (mut feed, cache) = Feed::new();
        self.watch(api, selection, move |event| feed.take(event, &project));
        cache
    }

    fn surround<W, T>(
        &mut self,
        api: Api<W>,
        selection: watcher::Config,
        project: impl Fn(W) -> Option<T> + Send + 'static,
    ) -> Surroundings<T>
    where
        W: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
        T: Clone + PartialEq + Send + 'static,
    {
        let surroundings = Surroundings::new();
        let (watched, kept) = (surroundings.clone(), surroundings.clone());
        self.watch(api, selection, move |event| watched.take(event, &project));
        self.when_gone(move |resource| kept.forget(resource));
        surroundings
    }

    /// `take` says which resources an event concerns.
    fn watch<W: Resource + Clone + Debug + DeserializeOwned + Send + 'static>(
        &mut self,
        api: Api<W>,
        selection: watcher::Config,
        take: impl FnMut(watcher::Event<W>) -> Vec<Key> + Send + 'static,
    ) {
        self.unsynced.send_modify(|count| *count += 1);
        self.follow(api, selection, Some(self.unsynced.clone()), take);
    }

    /// `unsynced` is counted down at the first listing.
    fn follow<W: Resource + Clone + Debug + DeserializeOwned + Send + 'static>(
        &mut self,
        api: Api<W>,
        selection: watcher::Config,
        mut unsynced: Option<watch::Sender<usize>>,
        mut take: impl FnMut(watcher::Event<W>) -> Vec<Key> + Send + 'static,
    ) {
        let url = api.resource_url().to_owned();
        let owners = watcher(api, selection.page_size(PAGE_SIZE)).default_backoff().flat_map(move |event| {
            let event = event.inspect_err(|error| tracing::warn!(%url, %error, "watch failed")).ok();
            let listed = matches!(event, Some(watcher::Event::InitDone));
            let owners = event.map(&mut take).unwrap_or_default();
            if let Some(unsynced) = unsynced.take_if(|_| listed) {
                unsynced.send_modify(|count| *count -= 1);
            }
            stream::iter(owners)
        });
        self.triggers.push(owners.boxed());
    }
}

/// The resources that a change filed under `key` concerns.
fn concerned<K: CustomResource>(store: &Store<Stored<K>>, key: Key) -> Vec<ObjectRef<Stored<K>>> {
    let mut keys = vec![key.clone()];
    if key.name == EVERYONE {
        keys = store.state().iter().map(|resource| Key::of(resource.as_ref())).collect();
        // A store's order is random, and a simulated run must repeat.
        keys.sort();
    }
    keys.iter().map(|key| ObjectRef::new(&key.name).within(&key.namespace)).collect()
}

struct Shared {
    runtime: Runtime,
    unsynced: watch::Sender<usize>,
    /// How many reconciles of each resource have failed in a row.
    failures: Mutex<BTreeMap<Key, u32>>,
}

impl Shared {
    async fn synced(&self) {
        // This cannot fail while `self` holds the sender.
        let _ = self.unsynced.subscribe().wait_for(|count| *count == 0).await;
    }

    async fn attempt(
        self: Arc<Self>,
        key: Key,
        reconcile: impl Future<Output = Result<Option<Duration>, Error>>,
    ) -> Result<Action, Error> {
        self.synced().await;
        let span = tracing::info_span!(parent: None, "reconcile", namespace = key.namespace, name = key.name);
        let started = Instant::now();
        let outcome = tokio::time::timeout(RECONCILE_DEADLINE, reconcile.instrument(span.clone()))
            .await
            .unwrap_or(Err(Error::TimedOut(RECONCILE_DEADLINE)));
        self.runtime
            .health
            .metrics
            .count_reconcile(started.elapsed(), outcome.as_ref().is_err_and(|error| !error.is_stale()));
        match &outcome {
            Ok(_) => drop(self.failures.lock().remove(&key)),
            Err(error) if error.is_stale() => tracing::debug!(parent: &span, %error, "the view was stale"),
            Err(error) => tracing::warn!(parent: &span, %error, "reconcile failed"),
        }
        Ok(outcome?.map_or_else(Action::await_change, Action::requeue))
    }

    fn back_off(&self, key: Key) -> Duration {
        let mut failures = self.failures.lock();
        let count = failures.entry(key).or_default();
        *count = count.saturating_add(1);
        retry_delay(*count)
    }
}

fn retry_delay(failures: u32) -> Duration {
    FIRST_RETRY.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST_RETRY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_double_up_to_a_minute() {
        let delays = [1, 2, 5, 11, u32::MAX].map(|failures| retry_delay(failures).as_millis());
        assert_eq!(delays, [100, 200, 1600, 60_000, 60_000]);
    }
}
