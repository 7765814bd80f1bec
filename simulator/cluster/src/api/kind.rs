//! What the server knows about a kind, and the registry of those that it serves.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::{Resource, core::ApiResource};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    ApiError, Object, Propagation, Record, Result, Store, custom::Schema, fields::Shape, json::JsonExt, kinds,
    names::Syntax, normalize, problems::Problems,
};

pub(crate) struct Kind {
    /// The plural with its group, such as `statefulsets.apps`.
    pub(crate) id: String,
    pub(crate) resource: ApiResource,
    pub(crate) namespaced: bool,
    pub(crate) short_names: Vec<String>,
    pub(crate) name_syntax: Syntax,
    pub(crate) has_status: bool,
    pub(crate) has_generation: bool,
    /// Whether an update must say which `resourceVersion` it replaces.
    pub(crate) requires_version: bool,
    /// Whether a completed deletion answers with the object instead of a Status.
    pub(crate) returns_deleted: bool,
    pub(crate) default_propagation: Propagation,
    /// The paths that field selectors may name, besides the name and the namespace.
    pub(crate) selectable: Vec<String>,
    pub(crate) shape: Shape,
    pub(crate) format: Format,
    /// Defines the OpenAPI schema of a kind that has a k8s-openapi type, and returns a reference to it.
    pub(crate) schema: Option<fn(&mut SchemaGenerator) -> schemars::Schema>,
    pub(crate) rules: Box<dyn Rules>,
}

/// How a request's JSON becomes an object.
pub(crate) enum Format {
    /// By a round trip through a k8s-openapi type.
    Typed(fn(&Value) -> serde_json::Result<Value>),
    /// By a CRD's schema.
    Custom(Arc<Schema>),
    Verbatim,
}

/// The behaviour that is particular to a kind. A write calls these in the order in which they are listed.
pub(crate) trait Rules: Send + Sync {
    /// Fills in absent fields. The writer comes to own them, unless it writes by apply.
    fn default(&self, _object: &mut Value) {}

    /// Sets the fields that are the server's to decide, or refuses what the simulator cannot do.
    fn prepare(&self, _object: &mut Value, _old: Option<&Object>, _store: &Store) -> Result<()> {
        Ok(())
    }

    fn validate(&self, _new: &Object, _old: Option<&Object>, _store: &Store, _problems: &mut Problems) {}

    /// Admits a deletion, and says for how many seconds the object lingers.
    fn grace_period(&self, _object: &Object, _requested: Option<i64>, _store: &Store) -> Result<i64> {
        Ok(0)
    }

    /// Whether something other than its `metadata.finalizers` keeps a deleted object.
    fn is_held(&self, _object: &Object) -> bool {
        false
    }

    /// Notes a deletion that has to wait, where the kind shows that outside the metadata.
    fn mark_terminating(&self, _object: &mut Value) {}

    /// Reacts to a change that has just been stored.
    fn stored(&self, _record: &Record, _store: &mut Store) {}
}

/// The rules of a kind that has none of its own.
pub(crate) struct Plain;

impl Rules for Plain {}

impl Kind {
    pub(crate) fn new(resource: ApiResource, format: Format, rules: impl Rules + 'static) -> Self {
        Self {
            id: id(&resource.group, &resource.plural),
            resource,
            namespaced: true,
            short_names: Vec::new(),
            name_syntax: Syntax::Subdomain,
            has_status: false,
            has_generation: false,
            requires_version: false,
            returns_deleted: false,
            default_propagation: Propagation::Background,
            selectable: Vec::new(),
            shape: Shape::object([]),
            format,
            schema: None,
            rules: Box::new(rules),
        }
    }

    pub(crate) fn typed<K>(rules: impl Rules + 'static) -> Self
    where
        K: Resource<DynamicType = ()> + Serialize + DeserializeOwned + JsonSchema,
    {
        let kind = Self::new(ApiResource::erase::<K>(&()), Format::Typed(round_trip::<K>), rules);
        Self { schema: Some(SchemaGenerator::subschema_for::<K>), ..kind }
    }

    pub(crate) fn is<K: k8s_openapi::Resource>(&self) -> bool {
        self.resource.kind == K::KIND && self.resource.group == K::GROUP
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.format, Format::Custom(_))
    }

    /// The namespace under which this kind is stored when `namespace` is asked for.
    pub(crate) fn scope<'a>(&self, namespace: &'a str) -> &'a str {
        if self.namespaced { namespace } else { "" }
    }

    /// Checks the types in `body` and drops what the kind does not declare.
    pub(crate) fn decode(&self, body: &Value) -> Result<Value, String> {
        let mut decoded = body.clone();
        match &self.format {
            Format::Typed(round_trip) => {
                normalize::canonicalize_quantities(&mut decoded)?;
                return round_trip(&decoded).map_err(|error| error.to_string());
            }
            Format::Custom(schema) => schema.prune_object(&mut decoded),
            Format::Verbatim => {}
        }
        decoded.set("metadata", round_trip::<ObjectMeta>(&body["metadata"]).map_err(|error| error.to_string())?);
        Ok(decoded)
    }

    /// Gives a decoded object the form in which it would be stored.
    pub(crate) fn normalize(&self, object: &mut Value) {
        match self.format {
            Format::Typed(_) => normalize::omit_empty(object),
            Format::Custom(_) | Format::Verbatim => normalize::omit_empty(object.child("metadata")),
        }
        self.rules.default(object);
    }
}

fn round_trip<K: Serialize + DeserializeOwned>(value: &Value) -> serde_json::Result<Value> {
    serde_json::to_value(K::deserialize(value)?)
}

pub(crate) fn id(group: &str, plural: &str) -> String {
    if group.is_empty() { plural.to_owned() } else { format!("{plural}.{group}") }
}

pub(crate) struct Registry(BTreeMap<String, Arc<Kind>>);

impl Registry {
    pub(crate) fn built_in() -> Self {
        Self(kinds::all().into_iter().map(|kind| (kind.id.clone(), Arc::new(kind))).collect())
    }

    pub(crate) fn add(&mut self, kind: Kind) {
        self.0.insert(kind.id.clone(), Arc::new(kind));
    }

    pub(crate) fn remove(&mut self, id: &str) {
        self.0.remove(id);
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Kind>> {
        self.0.values()
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Arc<Kind>> {
        self.0.get(id)
    }

    pub(crate) fn of<K: Resource<DynamicType = ()>>(&self) -> Result<Arc<Kind>> {
        let id = id(&K::group(&()), &K::plural(&()));
        self.get(&id).cloned().ok_or_else(|| ApiError::not_served(id))
    }

    /// Looks a kind up as kubectl would: a built-in one wins over a custom one of the same name.
    pub(crate) fn named(&self, name: &str) -> Option<Arc<Kind>> {
        let is_named = |kind: &&Arc<Kind>| {
            let names = [&kind.id, &kind.resource.kind, &kind.resource.plural];
            names.into_iter().chain(&kind.short_names).any(|known| known.eq_ignore_ascii_case(name))
        };
        self.all().filter(is_named).min_by_key(|kind| kind.is_custom()).cloned()
    }
}
