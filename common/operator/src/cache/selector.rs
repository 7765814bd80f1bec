//! A cache of objects that no resource owns but any may need, such as the pods that a selector matches.
//!
//! A resource passes a predicate with each lookup. A change to an object triggers a reconcile only of the resources
//! whose predicate matches its old or new version.

use std::{collections::BTreeMap, sync::Arc};

use kube::{Resource, runtime::watcher::Event};
use parking_lot::Mutex;
use smol_str::{SmolStr, format_smolstr};

use crate::Key;

/// The latest known state of the objects of one kind. It can lag behind the API server.
pub struct SelectorCache<T>(Arc<Mutex<Index<T>>>);

type Predicate<T> = Box<dyn Fn(&T) -> bool + Send>;

struct Index<T> {
    objects: BTreeMap<Key, T>,
    /// A relist in progress. Readers see the old objects until it is complete, because a partial list would look like
    /// deletions.
    listing: BTreeMap<Key, T>,
    predicates: BTreeMap<Key, Predicate<T>>,
}

impl<T> Clone for SelectorCache<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone + PartialEq> SelectorCache<T> {
    pub(crate) fn new() -> Self {
        let index = Index { objects: BTreeMap::new(), listing: BTreeMap::new(), predicates: BTreeMap::new() };
        Self(Arc::new(Mutex::new(index)))
    }

    /// Returns the objects in the namespace of `asker` that match `wants`, sorted by name. Until its next call, a
    /// change to any matching object triggers a reconcile of `asker`.
    pub fn matching(&self, asker: &Key, wants: impl Fn(&T) -> bool + Send + 'static) -> Vec<T> {
        let mut index = self.0.lock();
        let found = beside(&index.objects, asker).map(|(_, object)| object).filter(|it| wants(it)).cloned().collect();
        index.predicates.insert(asker.clone(), Box::new(wants));
        found
    }

    pub(crate) fn forget(&self, asker: &Key) {
        self.0.lock().predicates.remove(asker);
    }

    /// Handles one watch event, and returns the resources to reconcile.
    pub(crate) fn handle_event<K: Resource>(&self, event: Event<K>, project: impl Fn(K) -> Option<T>) -> Vec<Key> {
        let index = &mut *self.0.lock();
        match event {
            Event::Apply(object) => return index.set(Key::of(&object), project(object)),
            Event::Delete(object) => return index.set(Key::of(&object), None),
            Event::Init => index.listing.clear(),
            Event::InitApply(object) => {
                let key = Key::of(&object);
                index.listing.extend(project(object).map(|item| (key, item)));
            }
            Event::InitDone => {
                index.objects = std::mem::take(&mut index.listing);
                // Reconcile every resource that has a predicate. Comparing the two lists would miss an object that was
                // created and deleted between them.
                return index.predicates.keys().cloned().collect();
            }
        }
        Vec::new()
    }
}

impl<T: PartialEq> Index<T> {
    fn set(&mut self, key: Key, new: Option<T>) -> Vec<Key> {
        let old = match new {
            Some(new) => self.objects.insert(key.clone(), new),
            None => self.objects.remove(&key),
        };
        let versions = [old.as_ref(), self.objects.get(&key)];
        if versions[0] == versions[1] {
            return Vec::new();
        }
        let concerned = beside(&self.predicates, &key).filter(|(_, wants)| versions.into_iter().flatten().any(wants));
        concerned.map(|(asker, _)| asker.clone()).collect()
    }
}

/// Returns the entries in the namespace of `key`.
fn beside<'a, V>(map: &'a BTreeMap<Key, V>, key: &Key) -> impl Iterator<Item = (&'a Key, &'a V)> + use<'a, V> {
    let start = |namespace| Key { namespace, name: SmolStr::default() };
    map.range(start(key.namespace.clone())..start(format_smolstr!("{}\0", key.namespace)))
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;
    use serde_json::json;

    use super::*;

    fn object(namespace: &str, colour: &str) -> ConfigMap {
        let object = json!({"metadata": {"namespace": namespace, "name": "x"}, "data": {"colour": colour}});
        serde_json::from_value(object).unwrap()
    }

    fn colour(object: ConfigMap) -> Option<String> {
        object.data?.remove("colour")
    }

    fn key(name: &str) -> Key {
        Key { namespace: "ns".into(), name: name.into() }
    }

    fn with_askers() -> SelectorCache<String> {
        let cache = SelectorCache::<String>::new();
        for wanted in ["blue", "green", "red"] {
            cache.matching(&key(wanted), move |it| it == wanted);
        }
        cache
    }

    #[test]
    fn a_change_wakes_those_that_want_either_version() {
        let cache = with_askers();
        assert_eq!(cache.handle_event(Event::Apply(object("ns-2", "blue")), colour), []);
        assert_eq!(cache.handle_event(Event::Apply(object("ns", "blue")), colour), [key("blue")]);
        assert_eq!(cache.handle_event(Event::Apply(object("ns", "blue")), colour), []);
        assert_eq!(cache.handle_event(Event::Apply(object("ns", "red")), colour), [key("blue"), key("red")]);
        assert_eq!(cache.matching(&key("green"), |_| true), ["red"]);
        cache.forget(&key("red"));
        assert_eq!(cache.handle_event(Event::Delete(object("ns", "red")), colour), [key("green")]);
    }

    #[test]
    fn a_relisting_shows_only_when_whole_and_wakes_everyone() {
        let cache = with_askers();
        cache.handle_event(Event::Apply(object("ns", "blue")), colour);
        cache.handle_event(Event::Init, colour);
        cache.handle_event(Event::InitApply(object("ns", "red")), colour);
        assert_eq!(cache.matching(&key("blue"), |_| true), ["blue"]);
        assert_eq!(cache.handle_event(Event::InitDone, colour).len(), 3);
        assert_eq!(cache.matching(&key("blue"), |_| true), ["red"]);
    }
}
