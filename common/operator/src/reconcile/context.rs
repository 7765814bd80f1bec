//! What one pass knows about the resource that it reconciles.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Failures, Reconciler};
use crate::{Error, Key, NewEvent, Runtime, Stored, Writer};

/// The resource of one pass, and the means to read and write on its behalf.
pub struct Context<R: Reconciler> {
    /// The resource's namespace and name.
    pub key: Key,
    /// The resource, as of the driver's last read or write of it.
    pub resource: Arc<Stored<R::Resource>>,
    /// Reads and writes in the resource's namespace.
    pub writer: Writer,
    /// The client and the clock.
    pub runtime: Runtime,
    pub(crate) failures: Failures,
}

impl<R: Reconciler> Context<R> {
    /// The current time.
    pub fn now(&self) -> Timestamp {
        self.runtime.now()
    }

    /// Whether the last pass failed. A cache that lags may have been the cause, and would cause it again.
    pub fn distrusts_caches(&self) -> bool {
        self.failures.count > 0
    }

    /// Records an Event on the resource.
    pub async fn publish(&self, event: NewEvent) {
        self.writer.publish(&self.resource, event).await;
    }

    /// Reads the resource again, and returns whether it still exists.
    pub(super) async fn reread(&mut self) -> Result<bool, Error> {
        let live = self.writer.reread(&self.resource).await?;
        Ok(live.map(|live| self.resource = Arc::new(live)).is_some())
    }
}
