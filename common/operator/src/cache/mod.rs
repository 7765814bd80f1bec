//! Caches of watched objects, trimmed to the fields that an operator reads and indexed by the resource that they belong
//! to.

mod references;
mod selector;
mod text;

use std::{collections::BTreeMap, sync::Arc};

use kube::{Resource, ResourceExt, runtime::watcher::Event};
use parking_lot::RwLock;
use smart_default::SmartDefault;
use smol_str::SmolStr;

pub use references::{ReadFrom, References};
pub use selector::SelectorCache;
pub(crate) use text::{Dictionary, Text};

/// A name that stands for every resource. No real object can have it.
pub(crate) const EVERYONE: &str = "*";

/// The namespace and name of an object. Cloning it allocates nothing, which matters because the caches hold many.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub(crate) namespace: SmolStr,
    pub(crate) name: SmolStr,
}

impl Key {
    pub(crate) fn everyone() -> Self {
        Self { namespace: SmolStr::default(), name: EVERYONE.into() }
    }

    /// Returns the key of `object`.
    pub fn of(object: &impl Resource) -> Self {
        Self { namespace: object.namespace().unwrap_or_default().into(), name: object.name_any().into() }
    }

    /// Returns the key of the object with this name in the same namespace.
    fn beside(&self, name: impl Into<SmolStr>) -> Self {
        Self { namespace: self.namespace.clone(), name: name.into() }
    }
}

/// The latest known state of the objects of one kind. It can lag behind the API server.
pub struct Cache<T>(Arc<RwLock<Index<T>>>);

impl<T> Clone for Cache<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone> Cache<T> {
    /// Returns the objects that belong to the resource `owner`, sorted by name.
    pub fn of(&self, owner: &Key) -> Vec<T> {
        let index = self.0.read();
        let from_first = index.objects.range((owner.clone(), SmolStr::default())..);
        from_first.take_while(|((it, _), _)| it == owner).map(|(_, object)| object.clone()).collect()
    }

    /// Returns the object with this name, if it belongs to `owner`.
    pub(crate) fn get(&self, owner: &Key, name: &str) -> Option<T> {
        self.0.read().objects.get(&(owner.clone(), name.into())).cloned()
    }

    /// Returns every object and its owner, sorted by owner.
    pub(crate) fn all(&self) -> Vec<(Key, T)> {
        self.0.read().objects.iter().map(|((owner, _), object)| (owner.clone(), object.clone())).collect()
    }

    /// Whether any object matches.
    pub(crate) fn any(&self, matches: impl Fn(&T) -> bool) -> bool {
        self.0.read().objects.values().any(matches)
    }
}

#[derive(SmartDefault)]
struct Index<T> {
    /// The objects, by owner and name. A map for each owner would be mostly empty, and larger than what it holds.
    objects: BTreeMap<(Key, SmolStr), T>,
    /// The name of each object's owner.
    owner_of: BTreeMap<Key, SmolStr>,
}

impl<T: PartialEq> Index<T> {
    /// Stores or removes an object, and returns the owners whose objects changed.
    fn set(&mut self, key: Key, entry: Option<(String, T)>) -> Vec<Key> {
        let place = |owner: &Key| (owner.clone(), key.name.clone());
        let old_owner = self.owner_of.get(&key).map(|name| key.beside(name.clone()));
        let entry = entry.map(|(name, object)| (key.beside(name), object));
        let known = old_owner.as_ref().and_then(|owner| Some((owner, self.objects.get(&place(owner))?)));
        let mut changed = Vec::new();
        if known == entry.as_ref().map(|(owner, object)| (owner, object)) {
            return changed;
        }
        if let Some(owner) = old_owner {
            self.owner_of.remove(&key);
            self.objects.remove(&place(&owner));
            changed.push(owner);
        }
        if let Some((owner, object)) = entry {
            self.objects.insert(place(&owner), object);
            self.owner_of.insert(key, owner.name.clone());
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
    fn an_owner_gets_only_its_own_objects() {
        let (mut feed, cache) = Feed::new();
        for (name, owner) in [("y", "db"), ("a", "db-2"), ("z", "d"), ("x", "db")] {
            feed.handle_event(Event::Apply(object(name, owner)), project);
        }
        assert_eq!(cache.of(&key("db")), ["x", "y"]);
        assert!(cache.of(&Key { namespace: "n".into(), ..key("db") }).is_empty());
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
