//! What Kubernetes publishes about its API, from the files in `published/`, and the built-in kinds that need no more
//! than that. Each file is read when it is first needed.

use std::{
    collections::BTreeMap,
    io::Read,
    sync::{Arc, LazyLock, OnceLock},
};

use kube::core::{ApiResource, GroupVersion};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    Kind, Object, Store,
    custom::Schema,
    json::JsonExt,
    kind::{self, Format, Rules},
    names::Syntax,
    problems::Problems,
};

/// Events are stored once, in the core group.
const SECOND_EVENTS_API: &str = "events.events.k8s.io";

/// A line of `resources.json`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Resource {
    #[serde(skip)]
    pub(crate) id: String,
    api_version: &'static str,
    name: &'static str,
    kind: &'static str,
    namespaced: bool,
    verbs: Vec<&'static str>,
    #[serde(default)]
    short_names: Vec<String>,
    #[serde(default)]
    pub(crate) categories: Vec<&'static str>,
    #[serde(skip)]
    has_status: bool,
    #[serde(skip)]
    built: OnceLock<Option<Arc<Kind>>>,
}

/// The built-in resources.
pub(crate) fn resources() -> &'static [Resource] {
    static RESOURCES: LazyLock<Vec<Resource>> = LazyLock::new(|| {
        let all: Vec<Resource> =
            serde_json::from_str(include_str!("../../published/resources.json")).unwrap_or_default();
        let (statuses, mut resources): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.name.ends_with("/status"));
        for resource in &mut resources {
            resource.id = kind::id(resource.api_version.rsplit_once('/').unwrap_or_default().0, resource.name);
            resource.has_status = statuses.iter().any(|status| status.kind == resource.kind);
        }
        resources.retain(|resource| resource.id != SECOND_EVENTS_API);
        resources
    });
    &RESOURCES
}

pub(crate) fn resource(id: &str) -> Option<&'static Resource> {
    resources().iter().find(|resource| resource.id == id)
}

/// The roles and bindings that a cluster starts with.
pub(super) fn rbac() -> &'static [Value] {
    static RBAC: LazyLock<Vec<Value>> =
        LazyLock::new(|| serde_json::from_str(include_str!("../../published/rbac.json")).unwrap_or_default());
    &RBAC
}

/// Checks each field of a built-in object that has a fixed set of values.
pub(super) fn check_enums(kind: &Kind, object: &Value, problems: &mut Problems) {
    /// A kind, the path of a field in it, and the field's values.
    type Enum = (&'static str, &'static str, Vec<&'static str>);
    static ENUMS: LazyLock<Vec<Enum>> =
        LazyLock::new(|| serde_json::from_str(include_str!("../../published/enums.json")).unwrap_or_default());
    fn check(value: &Value, steps: &[&str], path: &str, allowed: &[&str], problems: &mut Problems) {
        match (value, steps) {
            (Value::Array(items), _) => items.iter().for_each(|item| check(item, steps, path, allowed, problems)),
            (Value::Object(_), [step, rest @ ..]) => check(&value[step], rest, path, allowed, problems),
            (Value::String(text), []) => problems.one_of(path, text.as_str(), allowed),
            _ => {}
        }
    }
    for (_, path, allowed) in ENUMS.iter().filter(|(of, ..)| *of == kind.resource.kind) {
        check(object, &Vec::from_iter(path.split('.')), path, allowed, problems);
    }
}

pub(crate) fn gunzip(file: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).map(|_| bytes).unwrap_or_default()
}

/// The OpenAPI schemas of the built-in types, by names such as `io.k8s.api.core.v1.Pod`.
pub(crate) fn definitions() -> &'static BTreeMap<String, Value> {
    static DEFINITIONS: LazyLock<BTreeMap<String, Value>> = LazyLock::new(|| {
        serde_json::from_slice(&gunzip(include_bytes!("../../published/definitions.json.gz"))).unwrap_or_default()
    });
    &DEFINITIONS
}

/// The name of a kind's schema among the [`definitions`].
pub(crate) fn definition_name(api_version: &str, kind: &str) -> Option<&'static str> {
    let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
    let wanted = json!({ "group": group, "version": version, "kind": kind });
    let mut all = definitions().iter();
    all.find(|(_, schema)| schema["x-kubernetes-group-version-kind"].items().contains(&wanted)).map(|it| it.0.as_str())
}

/// A kind's schema in the form that a CRD has, with every reference replaced by its target. A CRD has none, since the
/// type of its schemas refers to itself.
pub(crate) fn schema(resource: &ApiResource) -> Option<Value> {
    let name = definition_name(&resource.api_version, &resource.kind);
    name.filter(|_| resource.group != "apiextensions.k8s.io").map(resolved)
}

fn resolved(name: &str) -> Value {
    match name.rsplit('.').next() {
        Some("IntOrString") => json!({ "x-kubernetes-int-or-string": true }),
        Some("Quantity" | "RawExtension" | "FieldsV1") => json!({ "x-kubernetes-preserve-unknown-fields": true }),
        _ => definitions().get(name).map(inlined).unwrap_or_default(),
    }
}

fn inlined(schema: &Value) -> Value {
    let mut result = schema["$ref"].text().rsplit_once('/').map_or_else(|| json!({}), |(_, name)| resolved(name));
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let value = match (keyword.as_str(), value) {
            ("$ref", _) => continue,
            ("items" | "additionalProperties", _) => inlined(value),
            ("properties", Value::Object(fields)) => {
                fields.iter().map(|(name, field)| (name.clone(), inlined(field))).collect::<Map<_, _>>().into()
            }
            _ => value.clone(),
        };
        result.set(keyword, value);
    }
    result
}

/// A built-in kind whose objects are checked against its schema and stored. Nothing acts on them.
pub(crate) fn kind(id: &str) -> Option<&'static Arc<Kind>> {
    let resource = resource(id)?;
    resource.built.get_or_init(|| resource.build().map(Arc::new)).as_ref()
}

impl Resource {
    fn build(&self) -> Option<Kind> {
        let gvk = self.api_version.parse::<GroupVersion>().ok()?.with_kind(self.kind);
        let resource = ApiResource::from_gvk_with_plural(&gvk, self.name);
        let mut source = schema(&resource)?;
        if let Some(status) = source.pointer_mut("/properties/status") {
            require_nothing(status);
        }
        let schema = Arc::new(Schema::deserialize(source).ok()?);
        let has_free_names =
            matches!(self.kind, "APIService" | "CertificateSigningRequest" | "CSIDriver" | "IPAddress");
        let has_generation = matches!(self.kind, "CronJob" | "Ingress" | "IngressClass" | "ReplicationController")
            || matches!(gvk.group.as_str(), "admissionregistration.k8s.io" | "flowcontrol.apiserver.k8s.io");
        Some(Kind {
            namespaced: self.namespaced,
            short_names: self.short_names.clone(),
            name_syntax: if has_free_names { Syntax::PathSegment } else { Syntax::Subdomain },
            verbs: self.verbs.clone(),
            warning: self.warning(),
            has_status: self.has_status,
            has_generation,
            shape: schema.shape().with_metadata(),
            ..Kind::new(resource, Format::Published(schema.clone()), SchemaRules(schema))
        })
    }

    /// A test that counts on one of these would pass here without proving anything.
    fn warning(&self) -> Option<&'static str> {
        Some(match self.kind {
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
                "the simulator stores this object, but calls no webhook"
            }
            "ValidatingAdmissionPolicy" | "ValidatingAdmissionPolicyBinding" => {
                "the simulator stores this object, but enforces no admission policy"
            }
            "LimitRange" => {
                "the simulator stores this object, but neither applies its defaults nor enforces its limits"
            }
            "APIService" => "the simulator stores this object, but does not serve the API that it names",
            _ => return None,
        })
    }
}

/// The API server fills in a zero for a field of a status that is missing.
fn require_nothing(schema: &mut Value) {
    if let Value::Object(keywords) = schema {
        keywords.retain(|keyword, value| keyword != "required" || !value.is_array());
        keywords.values_mut().for_each(require_nothing);
    }
}

struct SchemaRules(Arc<Schema>);

impl Rules for SchemaRules {
    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        self.0.check("", new.body(), old.map(Object::body), problems);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::registry::Registry;

    #[test]
    fn every_published_resource_is_served() {
        let registry = Registry::built_in();
        let missing: Vec<_> = resources().iter().map(|it| &it.id).filter(|id| registry.get(id).is_none()).collect();
        assert_eq!((resources().len(), missing), (64, vec![]));
    }
}
