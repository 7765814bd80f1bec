//! Remembers for a while what the API server refused, so that each pass does not send it again. The state is only in
//! memory: after a restart, each write is simply tried once more.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;
use smart_default::SmartDefault;
use tokio::time::Instant;

use crate::Key;

/// The requests that were lately refused, each with the problem `P` that came of it.
#[derive(SmartDefault)]
pub(super) struct Refusals<P>(Mutex<BTreeMap<Key, Vec<Refusal<P>>>>);

struct Refusal<P> {
    request: String,
    problem: P,
    expires: Instant,
}

impl<P: Clone> Refusals<P> {
    /// Remembers a refusal. `request` is any text that is equal exactly when the same thing is asked again.
    pub(super) fn note(&self, resource: &Key, request: String, problem: P, lasting: Duration) {
        let refusal = Refusal { request, problem, expires: Instant::now() + lasting };
        self.0.lock().entry(resource.clone()).or_default().push(refusal);
    }

    /// Returns the problem that came of a request, if it was lately refused.
    pub(super) fn recall(&self, resource: &Key, request: impl FnOnce() -> Option<String>) -> Option<P> {
        let mut all = self.0.lock();
        let refusals = all.get_mut(resource)?;
        refusals.retain(|refusal| Instant::now() < refusal.expires);
        let request = (!refusals.is_empty()).then(request)??;
        refusals.iter().find(|refusal| refusal.request == request).map(|refusal| refusal.problem.clone())
    }

    pub(super) fn forget(&self, resource: &Key) {
        self.0.lock().remove(resource);
    }
}
