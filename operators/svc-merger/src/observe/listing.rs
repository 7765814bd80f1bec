//! Which sources the merges of a namespace lay claim to.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use futures::lock::Mutex;
use kube::ResourceExt;
use quorate_common::{Error, Writer};

use super::Merge;

/// The sources that a merge lays claim to.
#[derive(Debug, PartialEq)]
pub(crate) struct Listing {
    pub uid: String,
    /// None once it is being deleted.
    pub services: Vec<String>,
}

impl Listing {
    pub(super) fn of(merge: &Merge) -> Arc<Self> {
        let spec = merge.spec.as_ref().ok().filter(|_| !merge.is_terminating());
        Arc::new(Self {
            uid: merge.uid().unwrap_or_default(),
            services: spec.map(|it| it.services.clone()).unwrap_or_default(),
        })
    }
}

/// Reads listings from the API server, one list at a time. All who were waiting when a list began share it, so that a
/// thousand merges in a namespace do not each list the thousand.
#[derive(Default)]
pub(crate) struct Lister {
    begun: AtomicU64,
    last: Mutex<List>,
}

#[derive(Default)]
struct List {
    /// How many had begun, with this one.
    number: u64,
    namespace: Option<String>,
    listings: Vec<Arc<Listing>>,
}

impl Lister {
    /// Those of the namespace of `merge`, as of this call or later.
    pub(crate) async fn live(&self, writer: &Writer, merge: &Merge) -> Result<Vec<Arc<Listing>>, Error> {
        let (begun_earlier, namespace) = (self.begun.load(Ordering::Relaxed), merge.namespace());
        let mut last = self.last.lock().await;
        if last.number <= begun_earlier || last.namespace != namespace {
            let number = self.begun.fetch_add(1, Ordering::Relaxed) + 1;
            *last = List { number, namespace, listings: writer.list(Listing::of).await? };
        }
        Ok(last.listings.clone())
    }
}
