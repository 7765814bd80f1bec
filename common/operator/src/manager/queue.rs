//! Schedules the passes of one controller: when a resource is due, how many run at once, deadlines and backoff.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt, channel::mpsc::UnboundedReceiver, future::BoxFuture, stream};
use kube::{
    Resource,
    runtime::{
        self,
        controller::{self, Action},
        reflector::{self, ObjectRef, Store},
        watcher::{self, Event},
    },
};
use parking_lot::Mutex;
use quorate_core::Backoff;
use tokio::{sync::watch, time::Instant};
use tracing::Instrument;

use super::Controller;
use crate::{
    CustomResource, Error, Key, Runtime, Stored, Writer,
    cache::EVERYONE,
    reconcile::{Context, Driver, Ending, Failures, Reconciler},
};

/// kube's client has no read timeout, so the deadline of every API call is that of its pass.
const PASS_DEADLINE: Duration = Duration::from_secs(60);
const RETRIES: Backoff = Backoff { first: Duration::from_millis(100), longest: Duration::from_secs(60) };
/// How soon a pass that ended early is followed by another, should no watch fire.
const EARLY_END_RETRY: Duration = Duration::from_secs(15);
const CONCURRENCY: u16 = 32;

struct Queue<R: Reconciler> {
    driver: Driver<R>,
    runtime: Runtime,
    field_manager: &'static str,
    unsynced: watch::Sender<usize>,
    failures: Mutex<BTreeMap<Key, Failures>>,
}

/// Returns a future that ends when the controller's caches are filled, and one that runs its passes.
pub(super) fn start<R: Reconciler>(
    mut controller: Controller<'_, R::Resource>,
    triggers: UnboundedReceiver<Key>,
    reconciler: R,
) -> (BoxFuture<'static, ()>, BoxFuture<'static, ()>) {
    let (store, mut writer) = reflector::store::<Stored<R::Resource>>();
    controller.watch(controller.api(), watcher::Config::default(), move |event| {
        writer.apply_watcher_event(&event);
        match event {
            Event::Apply(resource) | Event::Delete(resource) => vec![Key::of(&resource)],
            // A listing shows in the store only when it is whole, so its resources cannot be reconciled as they arrive.
            Event::Init | Event::InitApply(_) => Vec::new(),
            Event::InitDone => vec![Key::everyone()],
        }
    });
    let Controller { runtime, field_manager, unsynced, delete_hooks, .. } = controller;
    let counted = store.clone();
    runtime.health.metrics.lead(&R::Resource::kind(&()), move || {
        counted.state().iter().map(|resource| (Key::of(resource.as_ref()), R::readiness(resource))).collect()
    });
    let driver = Driver::new(reconciler);
    let queue =
        Arc::new(Queue { driver, runtime: runtime.clone(), field_manager, unsynced, failures: Mutex::default() });

    let passes = runtime::Controller::for_stream(stream::pending(), store.clone())
        .reconcile_on(triggers.flat_map(move |key| stream::iter(concerned(&store, key))))
        .with_config(controller::Config::default().concurrency(CONCURRENCY))
        .run(
            |resource, queue| Queue::attempt(queue, resource).map(Ok),
            |_, never: &Infallible, _| match *never {},
            queue.clone(),
        );
    let starting = queue.clone();
    let passes = passes.for_each(move |outcome| {
        if let Err(controller::Error::ObjectNotFound(gone)) = outcome {
            let key = Key { namespace: gone.namespace.clone().unwrap_or_default(), name: gone.name.clone() };
            queue.failures.lock().remove(&key);
            queue.driver.forget(&key);
            delete_hooks.iter().for_each(|forget| forget(&key));
        }
        std::future::ready(())
    });
    (async move { starting.synced().await }.boxed(), passes.boxed())
}

/// Returns the resources that a change filed under `key` concerns.
fn concerned<K: CustomResource>(store: &Store<Stored<K>>, key: Key) -> Vec<ObjectRef<Stored<K>>> {
    let mut keys = vec![key.clone()];
    if key.name == EVERYONE {
        keys = store.state().iter().map(|resource| Key::of(resource.as_ref())).collect();
        // A store's order is random, and a simulated run must repeat.
        keys.sort();
    }
    keys.iter().map(|key| ObjectRef::new(&key.name).within(&key.namespace)).collect()
}

impl<R: Reconciler> Queue<R> {
    async fn synced(&self) {
        // This cannot fail while `self` holds the sender.
        let _ = self.unsynced.subscribe().wait_for(|count| *count == 0).await;
    }

    async fn attempt(self: Arc<Self>, resource: Arc<Stored<R::Resource>>) -> Action {
        self.synced().await;
        let (key, started) = (Key::of(resource.as_ref()), Instant::now());
        let span = tracing::info_span!(parent: None, "reconcile", namespace = key.namespace, name = key.name);
        let failures = self.failures.lock().get(&key).copied().unwrap_or_default();
        let writer = Writer::new(&self.runtime, self.field_manager, resource.as_ref());
        let cx = Context { key: key.clone(), resource, writer, runtime: self.runtime.clone(), failures };
        let pass = tokio::time::timeout(PASS_DEADLINE, self.driver.reconcile(cx).instrument(span.clone()));
        let outcome = pass.await.unwrap_or(Err(Error::TimedOut(PASS_DEADLINE)));

        let has_failed = outcome.as_ref().is_err_and(|error| !failures.is_routine(error));
        self.runtime.health.metrics.count_reconcile(started.elapsed(), has_failed);
        match outcome {
            Ok(Ending::Early) => Action::requeue(EARLY_END_RETRY),
            Ok(Ending::Complete(next)) => {
                self.failures.lock().remove(&key);
                next.map_or_else(Action::await_change, Action::requeue)
            }
            Err(error) => {
                match has_failed {
                    true => tracing::warn!(parent: &span, %error, "reconcile failed"),
                    false => tracing::debug!(parent: &span, %error, "the view was stale"),
                }
                self.failures.lock().insert(key, failures.and(&error));
                Action::requeue(RETRIES.after(failures.and(&error).count))
            }
        }
    }
}
