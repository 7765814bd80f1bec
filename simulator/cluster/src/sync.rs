//! Small concurrency tools that keep a run repeatable.

use parking_lot::Mutex;
use tokio::{sync::Notify, task::AbortHandle};

/// A value that tasks can wait on. Tokio's `watch` channel does the same job, but wakes its receivers in random order.
#[derive(Debug, Default)]
pub(crate) struct Signal<T> {
    value: Mutex<T>,
    changed: Notify,
}

impl<T> Signal<T> {
    pub(crate) fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.value.lock())
    }

    pub(crate) fn update<R>(&self, update: impl FnOnce(&mut T) -> R) -> R {
        let result = update(&mut self.value.lock());
        self.changed.notify_waiters();
        result
    }

    /// Waits until `find` finds something in the value.
    pub(crate) async fn find<R>(&self, find: impl Fn(&T) -> Option<R>) -> R {
        loop {
            // Made before the value is read, so that an update between the two is not missed.
            let changed = self.changed.notified();
            if let Some(found) = self.read(&find) {
                return found;
            }
            changed.await;
        }
    }

    pub(crate) async fn until(&self, holds: impl Fn(&T) -> bool) {
        self.find(move |value| holds(value).then_some(())).await;
    }
}

/// A spawned task that ends when this handle is dropped.
#[derive(Debug)]
pub(crate) struct Task(AbortHandle);

impl Task {
    pub(crate) fn spawn(future: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(future).abort_handle())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// The message of a panic that has been caught.
pub(crate) fn panic_text(panic: &(dyn std::any::Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("(no message)")
}
