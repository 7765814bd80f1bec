//! Schedules the passes of one controller: when a resource is due, how many run at once, deadlines and backoff.
//!
//! kube's `Controller` is not used, because it starts every pass from a timer. That adds about two milliseconds to the
//! writes that traffic waits on.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use futures::{FutureExt, StreamExt, channel::mpsc::UnboundedReceiver, future::BoxFuture, stream::FuturesUnordered};
use kube::Resource;
use quorate_core::Backoff;
use tokio::{
    sync::{Notify, Semaphore, watch},
    time::{Instant, timeout},
};
use tracing::Instrument;

use super::{Controller, controller::DeleteHook, store::Store};
use crate::{
    Error, Key, Runtime, Stored, Writer,
    cache::EVERYONE,
    reconcile::{Context, Driver, Ending, Failures, Reconciler},
};

/// kube's client has no read timeout, so the deadline of every API call is that of its pass.
const PASS_DEADLINE: Duration = Duration::from_secs(60);
const RETRIES: Backoff = Backoff { first: Duration::from_millis(100), longest: Duration::from_secs(60) };
/// How soon a pass that ended early is followed by another, should no watch fire.
const EARLY_END_RETRY: Duration = Duration::from_secs(15);
const CONCURRENCY: usize = 32;

struct Queue<R: Reconciler> {
    driver: Driver<R>,
    runtime: Runtime,
    field_manager: &'static str,
    store: Store<R>,
    delete_hooks: Vec<DeleteHook>,
    /// A pass holds one permit while it runs.
    permits: Semaphore,
}

/// Returns a future that ends when the controller's caches are filled, and one that runs its passes.
pub(super) fn start<R: Reconciler>(
    mut controller: Controller<'_, R::Resource>,
    triggers: UnboundedReceiver<Key>,
    reconciler: R,
) -> (BoxFuture<'static, ()>, BoxFuture<'static, ()>) {
    let store = Store::<R>::new(&mut controller);
    let Controller { runtime, field_manager, unsynced, delete_hooks, .. } = controller;
    let (driver, permits) = (Driver::new(reconciler), Semaphore::new(CONCURRENCY));
    let (stored_readings, measurements) = (store.readings(), driver.measurements.clone());
    runtime.health.metrics.lead(&R::Resource::kind(&()), move || {
        let mut all = stored_readings();
        all.iter_mut().for_each(|(key, readings)| readings.extend(measurements.of(key)));
        all
    });
    let queue = Queue { driver, runtime: runtime.clone(), field_manager, store, delete_hooks, permits };
    (synced(unsynced.clone()).boxed(), synced(unsynced).then(|()| queue.run(triggers)).boxed())
}

async fn synced(unsynced: watch::Sender<usize>) {
    // This cannot fail while the sender is held.
    let _ = unsynced.subscribe().wait_for(|count| *count == 0).await;
}

impl<R: Reconciler> Queue<R> {
    /// Keeps one worker for each resource, and hands it the triggers that concern it.
    async fn run(self, mut triggers: UnboundedReceiver<Key>) {
        let (mut workers, mut signals) = (FuturesUnordered::new(), BTreeMap::<Key, Arc<Notify>>::new());
        loop {
            tokio::select! {
                biased;
                Some(trigger) = triggers.next() => for key in self.concerned(trigger, signals.keys()) {
                    let signal = signals.entry(key).or_insert_with_key(|key| {
                        let signal = Arc::<Notify>::default();
                        workers.push(self.work(key.clone(), signal.clone()));
                        signal
                    });
                    signal.notify_one();
                },
                Some(gone) = workers.next() => {
                    signals.remove(&gone);
                    self.driver.forget(&gone);
                    self.delete_hooks.iter().for_each(|forget| forget(&gone));
                }
                else => return,
            }
        }
    }

    /// Returns the resources that a trigger concerns. They are sorted, because a simulated run must repeat.
    fn concerned<'a>(&self, trigger: Key, with_worker: impl Iterator<Item = &'a Key>) -> BTreeSet<Key> {
        if trigger.name != EVERYONE {
            return BTreeSet::from([trigger]);
        }
        // A watch that lists again misses deletions, so the resources that have left the store are included.
        self.store.keys().chain(with_worker.cloned()).collect()
    }

    /// Reconciles one resource whenever it is due or `signal` is notified. Returns its key once it no longer exists.
    async fn work(&self, key: Key, signal: Arc<Notify>) -> Key {
        let mut failures = Failures::default();
        loop {
            let permit = self.permits.acquire().await;
            // This pass covers every trigger so far.
            signal.notified().now_or_never();
            let Some(resource) = self.store.get(&key) else { return key };
            // Boxed, so that a waiting worker is small.
            let next = Box::pin(self.attempt(&key, resource, &mut failures)).await;
            drop(permit);
            match next {
                Some(wait) => drop(timeout(wait, signal.notified()).await),
                None => signal.notified().await,
            }
        }
    }

    /// Runs one pass, and returns how soon the next is due if nothing triggers it.
    async fn attempt(
        &self,
        key: &Key,
        resource: serde_json::Result<Arc<Stored<R::Resource>>>,
        failures: &mut Failures,
    ) -> Option<Duration> {
        let started = Instant::now();
        let span = tracing::info_span!(parent: None, "reconcile", namespace = &*key.namespace, name = &*key.name);
        let reconcile = async {
            let resource = resource?;
            let writer = Writer::new(&self.runtime, self.field_manager, resource.as_ref());
            let cx = Context { key: key.clone(), resource, writer, runtime: self.runtime.clone(), failures: *failures };
            self.driver.reconcile(cx).await
        };
        let outcome = timeout(PASS_DEADLINE, reconcile.instrument(span.clone())).await;
        let outcome = outcome.unwrap_or(Err(Error::TimedOut(PASS_DEADLINE)));

        let has_failed = outcome.as_ref().is_err_and(|error| !failures.is_routine(error));
        self.runtime.health.metrics.count_reconcile(started.elapsed(), has_failed);
        match outcome {
            Ok(Ending::Early) => Some(EARLY_END_RETRY),
            Ok(Ending::Complete(next)) => {
                *failures = Failures::default();
                next
            }
            Err(error) => {
                match has_failed {
                    true => tracing::warn!(parent: &span, %error, "reconcile failed"),
                    false => tracing::debug!(parent: &span, %error, "the view was stale"),
                }
                *failures = failures.and(&error);
                Some(RETRIES.after(failures.count))
            }
        }
    }
}
