//! Objects that resources refer to by name, such as Secrets. A cluster may have thousands that none refers to, so only
//! their metadata is watched and none of it is kept. An object is read when asked for, and again after it has changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    marker::PhantomData,
    sync::Arc,
};

use futures::future::try_join_all;
use kube::{Resource, runtime::watcher::Event};
use parking_lot::Mutex;
use serde::Serialize;

use crate::{Error, Key, Tried, Watchable, Writer, names::is_dns_subdomain};

/// Where to look for an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadFrom {
    /// It is read only if it has changed. Like any cache, this can lag behind the API server.
    Cache,
    /// It is read now.
    ApiServer,
}

/// The objects of one kind that resources have asked for. A change to one wakes those that asked.
pub struct References<W>(Arc<Mutex<Index>>, PhantomData<fn() -> W>);

impl<W> Clone for References<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

struct Index(BTreeMap<Key, Entry>);

/// A resource may have a dozen of these, mostly for names that nothing holds.
#[derive(Default)]
struct Entry {
    /// The names of the resources that asked, all of the object's namespace. There is nearly always one.
    askers: Vec<Box<str>>,
    /// How often it has changed, so that a read which a change overtook is not kept.
    changes: u64,
    /// The outer `None` means that it must be read; the inner, that there is no such object. JSON takes half the memory.
    known: Option<Option<Arc<str>>>,
}

impl Entry {
    fn outdate(&mut self, key: &Key) -> Vec<Key> {
        self.changes += 1;
        self.known = None;
        self.askers.iter().map(|name| Key { namespace: key.namespace.clone(), name: name.to_string() }).collect()
    }
}

impl<W: Watchable + Serialize> References<W> {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Index(BTreeMap::new()))), PhantomData)
    }

    /// Those of the objects with these `names` that exist in the namespace of `asker`.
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
                Ok(known.map(|json| serde_json::from_str(&json).map(Arc::new)).transpose()?)
            }
            // Boxed, as nearly every call ends above and the futures of all names are alive at once.
            _ => Box::pin(self.read(writer, asker, name)).await,
        }
    }

    async fn read(&self, writer: &Writer, asker: &Key, name: &str) -> Result<Option<Arc<W>>, Error> {
        let changes = self.entry(asker, name, |entry| entry.changes);
        let object = writer.api::<W>().get_opt(name).await.tried(|| format!("read {} {name}", W::kind(&())))?;
        let object = object.map(|mut object| {
            object.meta_mut().managed_fields = None;
            Arc::new(object)
        });
        let json = object.as_deref().map(serde_json::to_string).transpose()?.map(Arc::from);
        self.entry(asker, name, |entry| entry.known = Some(json).filter(|_| entry.changes == changes));
        Ok(object)
    }

    fn entry<T>(&self, asker: &Key, name: &str, with: impl FnOnce(&mut Entry) -> T) -> T {
        let key = Key { namespace: asker.namespace.clone(), name: name.to_owned() };
        let mut index = self.0.lock();
        let entry = index.0.entry(key).or_default();
        if let Err(position) = entry.askers.binary_search_by(|other| (**other).cmp(&asker.name)) {
            entry.askers.reserve_exact(1);
            entry.askers.insert(position, asker.name.as_str().into());
        }
        with(entry)
    }

    pub(crate) fn forget(&self, asker: &Key) {
        self.0.lock().0.retain(|key, entry| {
            if key.namespace == asker.namespace {
                entry.askers.retain(|other| **other != *asker.name);
            }
            !entry.askers.is_empty()
        });
    }

    /// Takes in one watch event, and returns the resources to reconcile.
    pub(crate) fn take(&self, event: Event<impl Resource>) -> Vec<Key> {
        let mut index = self.0.lock();
        match event {
            Event::Apply(object) | Event::Delete(object) => {
                let key = Key::of(&object);
                index.0.get_mut(&key).map(|entry| entry.outdate(&key)).unwrap_or_default()
            }
            Event::InitDone => index.0.iter_mut().flat_map(|(key, entry)| entry.outdate(key)).collect(),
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
        assert_eq!(references.take(changed("unrelated")), []);
        assert_eq!(references.0.lock().0.len(), 1);

        assert_eq!(references.take(changed("users")), std::slice::from_ref(&asker));
        assert_eq!(references.entry(&asker, "users", |entry| entry.known.clone()), None);

        references.forget(&Key { namespace: "other".into(), ..asker.clone() });
        assert_eq!(references.0.lock().0.len(), 1);
        references.forget(&asker);
        assert!(references.0.lock().0.is_empty());
    }
}
