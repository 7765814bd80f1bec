//! Objects that no resource owns and any may need, such as the pods that a selector picks. A resource says which it wants
//! each time that it looks, and a change wakes only those that want the object as it was or as it is.

use std::{collections::BTreeMap, sync::Arc};

use kube::{Resource, runtime::watcher::Event};
use parking_lot::Mutex;

use crate::Key;

/// The latest known state of the objects of one kind. It can lag behind the API server.
pub struct Surroundings<T>(Arc<Mutex<Index<T>>>);

type Wish<T> = Box<dyn Fn(&T) -> bool + Send>;

struct Index<T> {
    objects: BTreeMap<Key, T>,
    /// A listing in progress. Readers keep the old one until it is whole, as half a list looks like deletions.
    listing: BTreeMap<Key, T>,
    wishes: BTreeMap<Key, Wish<T>>,
}

impl<T> Clone for Surroundings<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone + PartialEq> Surroundings<T> {
    pub(crate) fn new() -> Self {
        let index = Index { objects: BTreeMap::new(), listing: BTreeMap::new(), wishes: BTreeMap::new() };
        Self(Arc::new(Mutex::new(index)))
    }

    /// The objects in the namespace of `asker` that it `wants`, by name. Until it asks again, a change to any such wakes it.
    pub fn matching(&self, asker: &Key, wants: impl Fn(&T) -> bool + Send + 'static) -> Vec<T> {
        let mut index = self.0.lock();
        let found = beside(&index.objects, asker).map(|(_, object)| object).filter(|it| wants(it)).cloned().collect();
        index.wishes.insert(asker.clone(), Box::new(wants));
        found
    }

    pub(crate) fn forget(&self, asker: &Key) {
        self.0.lock().wishes.remove(asker);
    }

    /// Takes in one watch event, and returns the resources to reconcile.
    pub(crate) fn take<K: Resource>(&self, event: Event<K>, project: impl Fn(K) -> Option<T>) -> Vec<Key> {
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
                // Comparing the listings would not do: an object that came and went between them is in neither.
                return index.wishes.keys().cloned().collect();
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
        let concerned = beside(&self.wishes, &key).filter(|(_, wants)| versions.into_iter().flatten().any(wants));
        concerned.map(|(asker, _)| asker.clone()).collect()
    }
}

/// The entries in the namespace of `key`.
fn beside<'a, V>(map: &'a BTreeMap<Key, V>, key: &Key) -> impl Iterator<Item = (&'a Key, &'a V)> + use<'a, V> {
    let start = |namespace| Key { namespace, name: String::new() };
    map.range(start(key.namespace.clone())..start(format!("{}\0", key.namespace)))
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

    fn with_askers() -> Surroundings<String> {
        let surroundings = Surroundings::<String>::new();
        for wanted in ["blue", "green", "red"] {
            surroundings.matching(&key(wanted), move |it| it == wanted);
        }
        surroundings
    }

    #[test]
    fn a_change_wakes_those_that_want_either_version() {
        let surroundings = with_askers();
        assert_eq!(surroundings.take(Event::Apply(object("ns-2", "blue")), colour), []);
        assert_eq!(surroundings.take(Event::Apply(object("ns", "blue")), colour), [key("blue")]);
        assert_eq!(surroundings.take(Event::Apply(object("ns", "blue")), colour), []);
        assert_eq!(surroundings.take(Event::Apply(object("ns", "red")), colour), [key("blue"), key("red")]);
        assert_eq!(surroundings.matching(&key("green"), |_| true), ["red"]);
        surroundings.forget(&key("red"));
        assert_eq!(surroundings.take(Event::Delete(object("ns", "red")), colour), [key("green")]);
    }

    #[test]
    fn a_relisting_shows_only_when_whole_and_wakes_everyone() {
        let surroundings = with_askers();
        surroundings.take(Event::Apply(object("ns", "blue")), colour);
        surroundings.take(Event::Init, colour);
        surroundings.take(Event::InitApply(object("ns", "red")), colour);
        assert_eq!(surroundings.matching(&key("blue"), |_| true), ["blue"]);
        assert_eq!(surroundings.take(Event::InitDone, colour).len(), 3);
        assert_eq!(surroundings.matching(&key("blue"), |_| true), ["red"]);
    }
}
