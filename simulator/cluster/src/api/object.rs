//! One immutable version of a stored object.

use std::{
    any::Any,
    fmt,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use serde::{Deserialize, Serialize, Serializer, de::DeserializeOwned, ser::SerializeMap};
use serde_json::{Value, json};

use super::{fields::Managers, json::JsonExt};

/// Where an object is, within its kind. A cluster-scoped object has the empty namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl Key {
    pub(crate) fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace.is_empty() { f.write_str(&self.name) } else { write!(f, "{}/{}", self.namespace, self.name) }
    }
}

/// Cheap to clone. Its other forms are worked out once, when first asked for.
#[derive(Clone)]
pub(crate) struct Object(Arc<Inner>);

struct Inner {
    body: Arc<Value>,
    managers: Managers,
    meta: ObjectMeta,
    json: OnceLock<Arc<Value>>,
    text: OnceLock<Bytes>,
    typed: OnceLock<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Object {
    /// `body` has been through its kind's decoder, so its metadata is well formed and without `managedFields`.
    pub(crate) fn new(body: Value, managers: Managers) -> Self {
        let meta = ObjectMeta::deserialize(&body["metadata"]).unwrap_or_default();
        Self(Arc::new(Inner {
            body: Arc::new(body),
            managers,
            meta,
            json: OnceLock::new(),
            text: OnceLock::new(),
            typed: OnceLock::new(),
        }))
    }

    /// The object without its `managedFields`.
    pub(crate) fn body(&self) -> &Value {
        &self.0.body
    }

    /// [`Self::json`], or else [`Self::body`], which costs nothing.
    pub(crate) fn shared(&self, with_managers: bool) -> &Arc<Value> {
        if with_managers { self.json() } else { &self.0.body }
    }

    pub(crate) fn managers(&self) -> &Managers {
        &self.0.managers
    }

    /// The object as clients see it.
    pub(crate) fn json(&self) -> &Arc<Value> {
        self.0.json.get_or_init(|| Arc::new(json!(self.shown())))
    }

    /// [`Self::json`], written out.
    pub(crate) fn text(&self) -> &Bytes {
        self.0.text.get_or_init(|| serde_json::to_vec(&self.shown()).unwrap_or_default().into())
    }

    fn shown(&self) -> impl Serialize {
        let managers = self.managers().entries(self.body()["apiVersion"].text());
        let metadata = WithField { fields: &self.body()["metadata"], name: "managedFields", value: managers };
        WithField { fields: self.body(), name: "metadata", value: Some(metadata) }
    }

    /// The body as its kind's k8s-openapi type, which is the only `K` that may be asked for.
    pub(crate) fn typed<K: DeserializeOwned + Send + Sync + 'static>(&self) -> Option<Arc<K>> {
        let typed = self.0.typed.get_or_init(|| Some(Arc::new(K::deserialize(self.body()).ok()?)));
        typed.clone()?.downcast().ok()
    }

    pub(crate) fn with_revision(&self, revision: u64) -> Self {
        let mut body = self.body().clone();
        body.child("metadata").set("resourceVersion", revision.to_string());
        Self::new(body, self.managers().clone())
    }

    pub(crate) fn meta(&self) -> &ObjectMeta {
        &self.0.meta
    }

    pub(crate) fn name(&self) -> &str {
        self.meta().name.as_deref().unwrap_or_default()
    }

    pub(crate) fn namespace(&self) -> &str {
        self.meta().namespace.as_deref().unwrap_or_default()
    }

    pub(crate) fn key(&self) -> Key {
        Key::new(self.namespace(), self.name())
    }

    pub(crate) fn uid(&self) -> &str {
        self.meta().uid.as_deref().unwrap_or_default()
    }

    pub(crate) fn resource_version(&self) -> &str {
        self.meta().resource_version.as_deref().unwrap_or_default()
    }

    pub(crate) fn finalizers(&self) -> &[String] {
        self.meta().finalizers.as_deref().unwrap_or_default()
    }

    pub(crate) fn owners(&self) -> &[OwnerReference] {
        self.meta().owner_references.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.meta().deletion_timestamp.is_some()
    }
}

/// A JSON object in which one field is set or left out, without a copy of the others.
struct WithField<'a, T> {
    fields: &'a Value,
    name: &'a str,
    value: Option<T>,
}

impl<T: Serialize> Serialize for WithField<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut map, fields) = (serializer.serialize_map(None)?, self.fields.as_object().into_iter().flatten());
        let mut earlier = fields.clone().filter(|(name, _)| name.as_str() < self.name);
        earlier.try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        self.value.iter().try_for_each(|value| map.serialize_entry(self.name, value))?;
        let mut later = fields.filter(|(name, _)| name.as_str() > self.name);
        later.try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        map.end()
    }
}
