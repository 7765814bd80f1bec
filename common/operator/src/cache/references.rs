//! A cache of the objects that resources refer to by name, such as Secrets.
//!
//! A cluster may have thousands that no resource refers to, so the watch receives only metadata and stores nothing. An
//! object is fetched when it is first requested, and again after it has changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    marker::PhantomData,
    sync::Arc,
};

use futures::future::try_join_all;
use kube::{Resource, runtime::watcher::Event};
use parking_lot::Mutex;
use serde::Serialize;
use smol_str::SmolStr;

use super::{Dictionary, Text};
use crate::{Error, Key, ResultExt, Watchable, Writer, names::is_dns_subdomain};

/// Where to read an object from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadFrom {
    /// Fetch the object only if it has changed. Like any cache, this can lag behind the API server.
    Cache,
    /// Always fetch the object.
    ApiServer,
}

/// The objects of one kind that resources have requested. A change to an object triggers a reconcile of the resources
/// that requested it.
pub struct References<W> {
    entries: Arc<Mutex<BTreeMap<Key, Entry>>>,
    dictionary: Arc<Dictionary>,
    kind: PhantomData<fn() -> W>,
}

impl<W> Clone for References<W> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), dictionary: self.dictionary.clone(), kind: PhantomData }
    }
}

/// The cached state of one name. It is kept small, because a resource may refer to a dozen names, most of which do not
/// exist.
#[derive(Default)]
struct Entry {
    /// The names of the resources that requested the object, which are in its namespace. There is nearly always just
    /// one.
    askers: Vec<SmolStr>,
    /// How often the object has changed. A fetch is not cached if the object changed while it was in flight.
    changes: u64,
    /// The outer `None` means that the object must be fetched, and the inner that it does not exist.
    known: Option<Option<Arc<Text>>>,
}

impl Entry {
    fn outdate(&mut self, key: &Key) -> Vec<Key> {
        self.changes += 1;
        self.known = None;
        self.askers.iter().map(|name| key.beside(name.clone())).collect()
    }
}

impl<W: Watchable + Serialize> References<W> {
    pub(crate) fn new() -> Self {
        Self { entries: Arc::default(), dictionary: Arc::default(), kind: PhantomData }
    }

    /// Returns the objects with these `names` in the namespace of `asker`, leaving out those that do not exist.
    pub async fn by_name(
        &self,
        writer: &Writer,
        asker: &Key,
        names: impl IntoIterator<Item = String>,
        source: ReadFrom,
    ) -> Result<BTreeMap<String, Arc<W>>, Error> {
        // An invalid spec may give a name that cannot be part of a URL.
        let names: BTreeSet<_> = names.into_iter().filter(|name| is_dns_subdomain(name)).collect();
        let objects = try_join_all(names.iter().map(|name| self.get(writer, asker, name, source))).await?;
        Ok(names.into_iter().zip(objects).filter_map(|(name, object)| Some((name, object?))).collect())
    }

    async fn get(&self, writer: &Writer, asker: &Key, name: &str, source: ReadFrom) -> Result<Option<Arc<W>>, Error> {
        match self.entry(asker, name, |entry| entry.known.clone()) {
            Some(known) if source == ReadFrom::Cache => {
                Ok(known.map(|json| json.decode().map(Arc::new)).transpose()?)
            }
            // The future is boxed to save memory: nearly every call hits the cache, and all names are awaited at once.
            _ => Box::pin(self.read(writer, asker, name)).await,
        }
    }

    async fn read(&self, writer: &Writer, asker: &Key, name: &str) -> Result<Option<Arc<W>>, Error> {
        let changes = self.entry(asker, name, |entry| entry.changes);
        let object = writer.api::<W>().get_opt(name).await.context(|| format!("read {} {name}", W::kind(&())))?;
        let object = object.map(|mut object| {
            object.meta_mut().managed_fields = None;
            Arc::new(object)
        });
        let json = object.as_deref().map(serde_json::to_string).transpose()?;
        let json = json.map(|json| Arc::new(Text::Plain(json).compressed(&self.dictionary)));
        self.entry(asker, name, |entry| entry.known = Some(json).filter(|_| entry.changes == changes));
        Ok(object)
    }

    fn entry<T>(&self, asker: &Key, name: &str, with: impl FnOnce(&mut Entry) -> T) -> T {
        let mut index = self.entries.lock();
        let entry = index.entry(asker.beside(name)).or_default();
        if let Err(position) = entry.askers.binary_search(&asker.name) {
            entry.askers.reserve_exact(1);
            entry.askers.insert(position, asker.name.clone());
        }
        with(entry)
    }

    pub(crate) fn forget(&self, asker: &Key) {
        self.entries.lock().retain(|key, entry| {
            if key.namespace == asker.namespace {
                entry.askers.retain(|other| *other != asker.name);
            }
            !entry.askers.is_empty()
        });
    }

    /// Handles one watch event, and returns the resources to reconcile.
    pub(crate) fn handle_event(&self, event: Event<impl Resource>) -> Vec<Key> {
        let mut index = self.entries.lock();
        match event {
            Event::Apply(object) | Event::Delete(object) => {
                let key = Key::of(&object);
                index.get_mut(&key).map(|entry| entry.outdate(&key)).unwrap_or_default()
            }
            Event::InitDone => index.iter_mut().flat_map(|(key, entry)| entry.outdate(key)).collect(),
            Event::Init | Event::InitApply(_) => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Secret;
    use serde_json::json;

    use super::*;

    fn changed(name: &str) -> Event<Secret> {
        Event::Apply(serde_json::from_value(json!({"metadata": {"namespace": "ns", "name": name}})).unwrap())
    }

    #[test]
    fn only_what_is_asked_for_takes_memory_or_wakes_anyone() {
        let (references, asker) = (References::<Secret>::new(), Key { namespace: "ns".into(), name: "db".into() });
        references.entry(&asker, "users", |entry| entry.known = Some(None));
        assert_eq!(references.handle_event(changed("unrelated")), []);
        assert_eq!(references.entries.lock().len(), 1);

        assert_eq!(references.handle_event(changed("users")), std::slice::from_ref(&asker));
        assert_eq!(references.entry(&asker, "users", |entry| entry.known.clone()), None);

        references.forget(&Key { namespace: "other".into(), ..asker.clone() });
        assert_eq!(references.entries.lock().len(), 1);
        references.forget(&asker);
        assert!(references.entries.lock().is_empty());
    }
}
