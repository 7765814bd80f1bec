//! Caches of watched objects, trimmed to the fields that an operator reads and indexed by the resource that they belong
//! to.

mod references;
mod selector;

use std::{collections::BTreeMap, sync::Arc};

use kube::{Resource, ResourceExt, runtime::watcher::Event};
use parking_lot::RwLock;
use smart_default::SmartDefault;

pub use references::{ReadFrom, References};
pub use selector::SelectorCache;

/// A name that stands for every resource. No real object can have it.
pub(crate) const EVERYONE: &str = "*";

/// The namespace and name of an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl Key {
    pub(crate) fn everyone() -> Self {
        Self { namespace: String::new(), name: EVERYONE.to_owned() }
    }

    /// Returns the key of `object`.
    pub fn of(object: &impl Resource) -> Self {
        Self { namespace: object.namespace().unwrap_or_default(), name: object.name_any() }
    }
}

/// The latest known state of the objects of one kind. It can lag behind the API server.
pub struct Cache<T>(Arc<RwLock<Index<T>>>);

impl<T: Clone> Cache<T> {
    /// Returns the objects that belong to the resource `owner`, sorted by name.
    pub fn of(&self, owner: &Key) -> Vec<T> {
        self.0.read().by_owner.get(owner).map(|items| items.values().cloned().collect()).unwrap_or_default()
    }

    /// Calls `look` with all objects in the cache, by name. This works only for cluster-scoped kinds.
    pub(crate) fn with_all<R>(&self, look: impl FnOnce(&BTreeMap<String, T>) -> R) -> R {
        look(self.0.read().by_owner.get(&Key::everyone()).unwrap_or(&BTreeMap::new()))
    }
}

#[derive(SmartDefault)]
struct Index<T> {
    by_owner: BTreeMap<Key, BTreeMap<String, T>>,
    owner_of: BTreeMap<Key, Key>,
}

impl<T: PartialEq> Index<T> {
    /// Stores or removes an object, and returns the owners whose objects changed.
    fn set(&mut self, key: Key, entry: Option<(String, T)>) -> Vec<Key> {
        let known =
            self.owner_of.get(&key).and_then(|owner| Some((&owner.name, self.by_owner.get(owner)?.get(&key.name)?)));
        let mut changed = Vec::new();
        if known == entry.as_ref().map(|(owner, item)| (owner, item)) {
            return changed;
        }
        if let Some(owner) = self.owner_of.remove(&key) {
            let siblings = self.by_owner.entry(owner.clone()).or_default();
            siblings.remove(&key.name);
            if siblings.is_empty() {
                self.by_owner.remove(&owner);
            }
            changed.push(owner);
        }
        if let Some((name, item)) = entry {
            let owner = Key { namespace: key.namespace.clone(), name };
            self.by_owner.entry(owner.clone()).or_default().insert(key.name.clone(), item);
            self.owner_of.insert(key, owner.clone());
            changed.push(owner);
        }
        changed.dedup();
        changed
    }
}

/// The writing end of a [`Cache`].
pub(crate) struct Feed<T> {
    shown: Arc<RwLock<Index<T>>>,
    /// A relist in progress. Readers see the old index until it is complete, because a partial list would look like
    /// deletions.
    listing: Index<T>,
}

impl<T: PartialEq> Feed<T> {
    pub(crate) fn new() -> (Self, Cache<T>) {
        let shown = Arc::<RwLock<Index<T>>>::default();
        (Self { shown: shown.clone(), listing: Index::default() }, Cache(shown))
    }

    /// Handles one watch event, and returns the owners to reconcile.
    pub(crate) fn handle_event<K: Resource>(
        &mut self,
        event: Event<K>,
        project: impl Fn(K) -> Option<(String, T)>,
    ) -> Vec<Key> {
        match event {
            Event::Apply(object) => self.shown.write().set(Key::of(&object), project(object)),
            Event::Delete(object) => self.shown.write().set(Key::of(&object), None),
            Event::Init => {
                self.listing = Index::default();
                Vec::new()
            }
            Event::InitApply(object) => {
                self.listing.set(Key::of(&object), project(object));
                Vec::new()
            }
            Event::InitDone => {
                *self.shown.write() = std::mem::take(&mut self.listing);
                // Reconcile every resource. Comparing the two lists would miss a child that was created and deleted
                // between them.
                vec![Key::everyone()]
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;
    use serde_json::json;

    use super::*;

    fn object(name: &str, owner: &str) -> ConfigMap {
        let metadata = json!({"namespace": "ns", "name": name, "labels": {"owner": owner}});
        serde_json::from_value(json!({"metadata": metadata})).unwrap()
    }

    fn project(object: ConfigMap) -> Option<(String, String)> {
        Some((object.labels().get("owner").filter(|owner| !owner.is_empty())?.clone(), object.name_any()))
    }

    fn key(name: &str) -> Key {
        Key { namespace: "ns".into(), name: name.into() }
    }

    #[test]
    fn a_change_of_owner_wakes_both() {
        let (mut feed, cache) = Feed::new();
        feed.handle_event(Event::Apply(object("x", "a")), project);
        assert_eq!(feed.handle_event(Event::Apply(object("x", "b")), project), [key("a"), key("b")]);
        assert!(cache.of(&key("a")).is_empty());
        assert_eq!(cache.of(&key("b")), ["x"]);
        assert_eq!(feed.handle_event(Event::Apply(object("x", "")), project), [key("b")]);
        assert!(cache.of(&key("b")).is_empty());
    }

    #[test]
    fn a_change_in_what_is_not_kept_wakes_nobody() {
        let (mut feed, _cache) = Feed::new();
        assert_eq!(feed.handle_event(Event::Apply(object("x", "a")), project), [key("a")]);
        assert_eq!(
            feed.handle_event(Event::Apply(ConfigMap { immutable: Some(true), ..object("x", "a") }), project),
            []
        );
    }

    #[test]
    fn a_relisting_shows_only_when_whole_and_wakes_everyone() {
        let (mut feed, cache) = Feed::new();
        feed.handle_event(Event::Apply(object("gone", "a")), project);
        feed.handle_event(Event::Init, project);
        feed.handle_event(Event::InitApply(object("new", "b")), project);
        assert_eq!(cache.of(&key("a")), ["gone"]);
        assert_eq!(feed.handle_event(Event::InitDone, project), [Key::everyone()]);
        assert!(cache.of(&key("a")).is_empty());
    }
}
