//! Runs the controllers of one process.

mod controller;
mod queue;
mod store;
#[cfg(test)]
mod tests;
mod watches;

use futures::future::{BoxFuture, join_all};

pub use controller::{Controller, Waker, Watchable};
use watches::Watches;

use crate::{Runtime, reconcile::Reconciler};

/// A set of controllers that share their watches, a client and a field manager.
pub struct Manager {
    runtime: Runtime,
    field_manager: &'static str,
    watches: Watches,
    queues: Vec<BoxFuture<'static, ()>>,
    /// One future for each controller, which ends when its caches are filled.
    startups: Vec<BoxFuture<'static, ()>>,
}

impl Manager {
    /// A manager whose controllers write under the name `field_manager`.
    pub fn new(runtime: Runtime, field_manager: &'static str) -> Self {
        Self { runtime, field_manager, watches: Watches::default(), queues: Vec::new(), startups: Vec::new() }
    }

    /// Adds a controller. `build` asks the [`Controller`] for the caches that the reconciler needs.
    #[must_use]
    pub fn with<R: Reconciler>(mut self, build: impl FnOnce(&mut Controller<'_, R::Resource>) -> R) -> Self {
        let (triggers, mut controller) = Controller::new(&self.runtime, self.field_manager, &mut self.watches);
        let reconciler = build(&mut controller);
        let (startup, queue) = queue::start(controller, triggers, reconciler);
        self.startups.push(startup);
        self.queues.push(queue);
        self
    }

    /// Runs until the future is dropped. The process is ready once every controller's caches are filled.
    pub async fn run(self) {
        let Self { runtime, watches, queues, startups, .. } = self;
        let announce_readiness = async {
            join_all(startups).await;
            runtime.health.set_ready(true);
        };
        tokio::join!(biased; watches.run(), join_all(queues), announce_readiness);
    }
}
