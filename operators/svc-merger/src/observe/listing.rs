//! Finds out which sources each merge of a namespace lists.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use futures::lock::Mutex;
use kube::ResourceExt;
use quorate_common::{Error, Writer};

use super::Merge;

/// The sources that one merge lists.
#[derive(Debug, PartialEq)]
pub(crate) struct Listing {
    pub uid: String,
    /// The sources' names. It is empty once the merge is being deleted.
    pub services: Vec<String>,
}

impl Listing {
    pub(super) fn of(merge: &Merge) -> Arc<Self> {
        let spec = merge.spec.as_ref().ok().filter(|_| !merge.is_terminating());
        let services = spec.map(|it| it.services.clone()).unwrap_or_default();
        Arc::new(Self { uid: merge.uid().unwrap_or_default(), services })
    }
}

/// Lists merges from the API server, one request at a time. All callers that were waiting when a request began share
/// its result, so that a thousand merges in a namespace do not send a thousand requests.
#[derive(Default)]
pub(crate) struct Lister {
    begun: AtomicU64,
    last: Mutex<List>,
}

#[derive(Default)]
struct List {
    /// The sequence number of the request that returned this list.
    number: u64,
    namespace: Option<String>,
    listings: Vec<Arc<Listing>>,
}

impl Lister {
    /// Returns the listings in the namespace of `merge`, from a request that began after this call did.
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
