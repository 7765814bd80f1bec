//! Children as the operator wants them ([`Desired`]) and as they exist ([`Live`]), and how the two are compared.

mod children;
mod drift;
mod kind;
pub mod kinds;

use std::sync::{Arc, OnceLock};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{
    Resource,
    api::{DynamicObject, ObjectMeta, TypeMeta},
};
use quorate_core::text::digest;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use smol_str::SmolStr;

pub use children::{ChildCaches, Children};
pub use drift::contains;
pub use kind::Kind;

use crate::{
    cache::{Dictionary, Text},
    reconcile::Step,
};

/// Holds the hash of the object as last applied, which is how the removal of a field is noticed.
const HASH: &str = "quorate.dev/applied-hash";

/// The reference to the object that controls this one.
pub fn controller(metadata: &ObjectMeta) -> Option<&OwnerReference> {
    metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

/// A child as the operator wants it.
#[derive(Clone, Debug, PartialEq)]
pub struct Desired {
    kind: Kind,
    body: Arc<Value>,
    hash: String,
    hash_key: &'static str,
    exclusive: &'static [&'static str],
}

impl Desired {
    /// Wraps `object`. Fields that other field managers add to it are kept.
    pub fn new<K: Resource<DynamicType = ()> + Serialize>(object: &K) -> Self {
        let body = json!(object);
        Self {
            kind: Kind::of::<K>(),
            hash: digest(body.to_string().as_bytes(), 16),
            hash_key: HASH,
            body: Arc::new(body),
            exclusive: &[],
        }
    }

    /// Names, as JSON pointers, the parts from which fields added by other field managers are removed.
    #[must_use]
    pub fn exclusive(self, exclusive: &'static [&'static str]) -> Self {
        Self { exclusive, ..self }
    }

    /// Keeps the hash in another annotation, whose name must end in `-hash`.
    #[must_use]
    pub fn hashed_in(self, hash_key: &'static str) -> Self {
        Self { hash_key, ..self }
    }

    /// The object's kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The object's name.
    pub fn name(&self) -> &str {
        self.body["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// The whole object.
    pub fn body(&self) -> &Value {
        &self.body
    }

    /// Whether this very object was the last one applied to `live`, whatever happened to it since.
    pub fn was_applied_to(&self, live: &Live) -> bool {
        live.hashes.iter().any(|(key, hash)| **key == *self.hash_key && *hash == self.hash)
    }

    /// Whether applying this to `live` would change nothing.
    pub fn is_met_by(&self, live: &Live) -> bool {
        self.was_applied_to(live)
            && self.foreign_fields(live).next().is_none()
            && *live.is_intact.0.get_or_init(|| contains(&live.decode().unwrap_or_default(), &self.body))
    }

    /// Returns a key that identifies the write of this object to `live`.
    pub(crate) fn request(&self, live: Option<&Live>) -> String {
        format!("{} {} {}", self.kind, self.hash, live.map_or("", Live::uid))
    }

    /// Returns the object as it is sent, with the annotation that holds its hash.
    pub fn stamped(&self) -> Value {
        let mut body = Value::clone(&self.body);
        body["metadata"]["annotations"][self.hash_key] = self.hash.as_str().into();
        body
    }

    /// The JSON patch that resets the exclusive parts that others have added to.
    pub(crate) fn foreign_field_patch(&self, live: &Live) -> Option<Value> {
        let resets = self.foreign_fields(live).map(|path| {
            json!({"op": "add", "path": path, "value": self.body.pointer(path).cloned().unwrap_or_else(|| json!({}))})
        });
        let mut operations: Vec<_> = resets.collect();
        if operations.is_empty() {
            return None;
        }
        operations.push(json!({"op": "test", "path": "/metadata/uid", "value": live.uid}));
        Some(operations.into())
    }

    fn foreign_fields(&self, live: &Live) -> impl Iterator<Item = &'static str> {
        self.exclusive.iter().copied().filter(|path| {
            let field = path.replace('/', "/f:");
            live.set_by_others.iter().filter_map(|fields| fields.pointer(&field)?.as_object()).any(|fields| {
                // "." alone means that they own the enclosing map or list, but nothing in it.
                fields.keys().any(|key| key != ".")
            })
        })
    }
}

/// An object as the API server holds it, in a form that is cheap to cache.
#[derive(Clone, Debug, PartialEq)]
pub struct Live {
    kind: Kind,
    name: SmolStr,
    uid: String,
    version: SmolStr,
    controller_uid: Option<String>,
    terminating: bool,
    /// The annotations that may hold the hash of what was last applied.
    hashes: Box<[(Box<str>, SmolStr)]>,
    ours: bool,
    /// The field sets of other managers of the main resource. Usually there are none.
    set_by_others: Box<[Value]>,
    /// The object as JSON text, which takes a tenth of the memory of a parsed tree.
    json: Text,
    /// Whether it still has the values that were last applied. This is cached, because every pass asks.
    is_intact: Memo,
}

/// A result that is computed once, and is ignored when its holder is compared.
#[derive(Clone, Debug, Default)]
struct Memo(OnceLock<bool>);

impl PartialEq for Memo {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Live {
    /// Converts `object`. `manager` is our field manager, which tells our fields from those of others.
    pub fn new(kind: Kind, mut object: DynamicObject, manager: &str) -> Self {
        let entries = object.metadata.managed_fields.take().unwrap_or_default();
        let (ours, others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.manager.as_deref() == Some(manager));
        let others = others.into_iter().filter(|entry| entry.subresource.is_none());
        // The items of a list come without their type.
        object.types = Some(TypeMeta { api_version: kind.api_version().into(), kind: kind.name().into() });
        let metadata = &object.metadata;
        let hashes = metadata.annotations.iter().flatten().filter(|(key, _)| key.ends_with("-hash"));
        let hashes: Box<[(Box<str>, _)]> = hashes.map(|(key, hash)| (key.as_str().into(), hash.into())).collect();
        Self {
            kind,
            name: metadata.name.as_deref().unwrap_or_default().into(),
            uid: metadata.uid.clone().unwrap_or_default(),
            version: metadata.resource_version.as_deref().unwrap_or_default().into(),
            controller_uid: controller(metadata).map(|owner| owner.uid.clone()),
            terminating: metadata.deletion_timestamp.is_some(),
            ours: !ours.is_empty() || hashes.iter().any(|(key, _)| **key == *HASH),
            hashes,
            set_by_others: others.filter_map(|entry| Some(entry.fields_v1?.0)).collect(),
            json: Text::Plain(serde_json::to_string(&object).unwrap_or_default()),
            is_intact: Memo::default(),
        }
    }

    /// Makes it smaller, for a cache whose objects all share `dictionary`.
    pub(crate) fn compressed(self, dictionary: &Dictionary) -> Self {
        Self { json: self.json.compressed(dictionary), ..self }
    }

    /// The object's kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The object's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The object's UID.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    pub(crate) fn version(&self) -> &str {
        &self.version
    }

    /// Whether it is a later version of `earlier`, to which this operator has applied nothing else since.
    pub(crate) fn follows_without_apply(&self, earlier: &Self) -> bool {
        self.uid == earlier.uid && self.version != earlier.version && self.hashes == earlier.hashes
    }

    /// Whether it is the very version of the object that has this metadata.
    pub(crate) fn is_version(&self, metadata: &ObjectMeta) -> bool {
        metadata.uid.as_ref() == Some(&self.uid) && metadata.resource_version.as_deref() == Some(&self.version)
    }

    /// Whether its deletion has begun.
    pub fn is_terminating(&self) -> bool {
        self.terminating
    }

    /// Whether the resource with this UID is its controlling owner.
    pub fn is_controlled_by(&self, uid: &str) -> bool {
        self.controller_uid.as_deref() == Some(uid)
    }

    /// Whether this operator wrote it, rather than another one that serves the same resource.
    pub fn is_ours(&self) -> bool {
        self.ours
    }

    /// Whether this operator made it for the resource with this UID.
    pub fn belongs_to(&self, uid: &str) -> bool {
        self.ours && self.is_controlled_by(uid)
    }

    /// Returns the step that deletes it.
    pub fn delete<A>(&self, because: &'static str) -> Step<A> {
        Step::delete(self.kind, &self.name, &self.uid, because)
    }

    /// The whole object, less `managedFields`.
    pub fn decode<K: DeserializeOwned>(&self) -> serde_json::Result<K> {
        self.json.decode()
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;

    use super::*;

    fn desired(data: Value) -> Desired {
        let object: ConfigMap = serde_json::from_value(json!({"metadata": {"name": "env"}, "data": data})).unwrap();
        Desired::new(&object)
    }

    fn live(desired: &Desired, edit: impl FnOnce(&mut Value)) -> Live {
        let mut body = desired.stamped();
        edit(&mut body);
        Live::new(desired.kind(), serde_json::from_value(body).unwrap(), "us")
    }

    fn add_foreign_key(body: &mut Value) {
        body["data"]["extra"] = "1".into();
        body["metadata"]["managedFields"] = json!([{"manager": "kubectl", "fieldsV1": {"f:data": {"f:extra": {}}}}]);
    }

    #[test]
    fn drift_and_removals_are_both_seen() {
        let wanted = desired(json!({"a": "1", "b": "2"}));
        assert!(wanted.is_met_by(&live(&wanted, |_| {})));
        assert!(!wanted.is_met_by(&live(&wanted, |body| body["data"]["a"] = "9".into())));
        assert!(!desired(json!({"a": "1"})).is_met_by(&live(&wanted, |_| {})));
    }

    #[test]
    fn additions_survive_except_in_exclusive_parts() {
        let shared = desired(json!({"a": "1"}));
        let live = live(&shared, add_foreign_key);
        assert!(shared.is_met_by(&live));
        assert_eq!(shared.foreign_field_patch(&live), None);

        let exclusive = shared.exclusive(&["/data", "/binaryData"]);
        assert!(!exclusive.is_met_by(&live));
        let patch = exclusive.foreign_field_patch(&live).unwrap();
        assert_eq!(patch[0], json!({"op": "add", "path": "/data", "value": {"a": "1"}}));
        assert_eq!(patch[1]["op"], "test");
    }
}
