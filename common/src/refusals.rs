//! Remembers for a while what the API server refused, so that each reconcile does not ask again. It is safe to lose.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::Key;

/// A quota or a storage class may change, and no watch of ours would tell.
const RETRY_AFTER: Duration = Duration::from_secs(120);

/// The requests that were lately refused, each with the problem `P` that came of it.
pub struct Refusals<P>(Mutex<BTreeMap<Key, Vec<Refusal<P>>>>);

struct Refusal<P> {
    request: String,
    problem: P,
    at: Instant,
}

impl<P> Default for Refusals<P> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<P: Clone> Refusals<P> {
    /// `request` is any text that is the same exactly when the same is asked again.
    pub fn note(&self, resource: &Key, request: String, problem: P) {
        self.0.lock().entry(resource.clone()).or_default().push(Refusal { request, problem, at: Instant::now() });
    }

    /// What came of a request, if it was lately refused. Its text is only worked out if anything was.
    pub fn recall(&self, resource: &Key, request: impl FnOnce() -> Option<String>) -> Option<P> {
        let mut all = self.0.lock();
        let refusals = all.get_mut(resource)?;
        refusals.retain(|refusal| refusal.at.elapsed() < RETRY_AFTER);
        let request = (!refusals.is_empty()).then(request)??;
        refusals.iter().find(|refusal| refusal.request == request).map(|refusal| refusal.problem.clone())
    }

    /// Drops all that is known of a resource.
    pub fn forget(&self, resource: &Key) {
        self.0.lock().remove(resource);
    }
}
