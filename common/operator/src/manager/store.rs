//! The resources of one controller. They are kept as compressed text, because a decoded one takes 15 to 25 KB.

use std::{num::NonZeroUsize, sync::Arc};

use kube::{ResourceExt, runtime::watcher};
use lru::LruCache;
use parking_lot::Mutex;

use super::Controller;
use crate::{
    Cache, Key, Stored,
    cache::{Dictionary, Text},
    metrics::Reading,
    reconcile::Reconciler,
};

/// How many recently used resources also stay decoded. This spares the many passes of a busy resource the decoding.
const RECENT: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// The latest known state of the resources that `R` reconciles. It can lag behind the API server.
pub(super) struct Store<R: Reconciler> {
    entries: Cache<Arc<Entry>>,
    recent: Arc<Mutex<LruCache<Key, Decoded<R>>>>,
}

#[derive(PartialEq)]
struct Entry {
    json: Text,
    /// The metrics that are computed from the resource. They are kept so that a scrape decodes nothing.
    readings: Box<[Reading]>,
}

/// An entry and its decoded resource. It is used only while the cache still holds that same entry.
type Decoded<R> = (Arc<Entry>, Arc<Stored<<R as Reconciler>::Resource>>);

impl<R: Reconciler> Store<R> {
    /// Watches the resources. A change to one triggers its reconcile.
    pub(super) fn new(controller: &mut Controller<'_, R::Resource>) -> Self {
        let (recent, dictionary) = (Arc::new(Mutex::new(LruCache::new(RECENT))), Dictionary::default());
        let seen = recent.clone();
        let entries = controller.cache(watcher::Config::default(), move |resource: Stored<R::Resource>| {
            let readings = [R::readiness(&resource).readings(), R::readings(&resource)].concat().into();
            let entry = Arc::new(Entry { json: resource.json.compressed(&dictionary), readings });
            let name = resource.name_any();
            seen.lock().put(Key::of(&resource), (entry.clone(), Arc::new(resource)));
            Some((name, entry))
        });
        Self { entries, recent }
    }

    /// Returns the resource, or nothing if it does not exist.
    pub(super) fn get(&self, key: &Key) -> Option<serde_json::Result<Arc<Stored<R::Resource>>>> {
        let entry = self.entries.get(key, &key.name)?;
        let mut recent = self.recent.lock();
        if let Some((_, resource)) = recent.get(key).filter(|(source, _)| Arc::ptr_eq(source, &entry)) {
            return Some(Ok(resource.clone()));
        }
        let decoded = entry.json.decode().map(Arc::new);
        Some(decoded.inspect(|resource| drop(recent.put(key.clone(), (entry, Arc::clone(resource))))))
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.entries.all().into_iter().map(|(key, _)| key)
    }

    /// Returns a function that gives the present readings of every resource.
    pub(super) fn readings(&self) -> impl Fn() -> Vec<(Key, Vec<Reading>)> + use<R> {
        let entries = self.entries.clone();
        move || entries.all().into_iter().map(|(key, entry)| (key, entry.readings.to_vec())).collect()
    }
}
