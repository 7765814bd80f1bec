//! What the server knows about a kind.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::{Resource, core::ApiResource};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Object, Propagation, Record, Result, Store,
    custom::{self, Schema},
    fields::Shape,
    json::JsonExt,
    names::Syntax,
    normalize,
    problems::Problems,
};

const VERBS: [&str; 8] = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];

pub(crate) struct Kind {
    /// The plural with its group, such as `statefulsets.apps`.
    pub(crate) id: String,
    pub(crate) resource: ApiResource,
    pub(crate) namespaced: bool,
    pub(crate) short_names: Vec<String>,
    pub(crate) name_syntax: Syntax,
    /// What may be done with it, as discovery lists it.
    pub(crate) verbs: Vec<&'static str>,
    /// What a client is told when it writes an object that the simulator will not act on as a cluster does.
    pub(crate) warning: Option<&'static str>,
    pub(crate) is_served: bool,
    /// Whether objects are stored in this version.
    pub(crate) is_storage: bool,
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
    /// By the schema that Kubernetes publishes for a built-in kind.
    Published(Arc<Schema>),
    /// As a CRD. Its k8s-openapi type would rewrite the schema in it, whose field names are the user's.
    Definition,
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

    /// Converts a valid object to the version that is stored.
    fn as_stored(&self, object: Object) -> Object {
        object
    }

    /// Converts a stored object to this version, with today's defaults.
    fn as_read(&self, stored: &Object) -> Object {
        stored.clone()
    }

    /// A finalizer that the server adds when the object's deletion begins.
    fn deletion_finalizer(&self, _object: &Object, _store: &Store) -> Option<&'static str> {
        None
    }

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
            verbs: VERBS.into(),
            warning: None,
            is_served: true,
            is_storage: true,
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

    /// Whether a schema, and not a Rust type, says what its objects may hold.
    pub(crate) fn has_schema(&self) -> bool {
        matches!(self.format, Format::Custom(_) | Format::Published(_))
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
            Format::Published(schema) => {
                normalize::canonicalize_quantities(&mut decoded)?;
                schema.prune_object(&mut decoded);
            }
            Format::Definition => return custom::decode_definition(decoded),
        }
        decoded.set("metadata", round_trip::<ObjectMeta>(&body["metadata"]).map_err(|error| error.to_string())?);
        Ok(decoded)
    }

    /// Gives a decoded object the form in which it would be stored.
    pub(crate) fn normalize(&self, object: &mut Value) {
        match self.format {
            Format::Typed(_) | Format::Published(_) => normalize::omit_empty(object),
            Format::Custom(_) | Format::Definition => normalize::omit_empty(object.child("metadata")),
        }
        self.rules.default(object);
    }
}

pub(super) fn round_trip<K: Serialize + DeserializeOwned>(value: &Value) -> serde_json::Result<Value> {
    serde_json::to_value(K::deserialize(value)?)
}

pub(crate) fn id(group: &str, plural: &str) -> String {
    if group.is_empty() { plural.to_owned() } else { format!("{plural}.{group}") }
}
