//! Helpers for the schemas of our CRDs.

use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSON, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool, ValidationRule,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::{CustomResource, FieldError};

/// The keyword with which a schema accepts fields that it does not list.
pub const KEEP_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// Returns the CRD of `K` with CEL rules added. Each is given as the path of its field, the rule and its error message.
///
/// A resource that has no status yet gets one with `observedGeneration: -1`. Helm and Flux would otherwise take it for
/// ready.
pub fn with_rules<K: CustomResource>(rules: &[(&[&str], &str, &str)]) -> CustomResourceDefinition {
    let mut crd = K::crd();
    for root in crd.spec.versions.iter_mut().filter_map(|it| it.schema.as_mut()?.open_api_v3_schema.as_mut()) {
        if let Some(status) = root.properties.as_mut().and_then(|fields| fields.get_mut("status")) {
            let mut unprocessed = json!(K::Status::default());
            unprocessed["observedGeneration"] = json!(-1);
            status.default = Some(JSON(unprocessed));
        }
        for (path, rule, remedy) in rules {
            let rule =
                ValidationRule { rule: rule.to_string(), message: Some(remedy.to_string()), ..Default::default() };
            let field = path.iter().try_fold(&mut *root, |schema, name| schema.properties.as_mut()?.get_mut(*name));
            debug_assert!(field.is_some(), "the CRD has no field {path:?}");
            if let Some(field) = field {
                field.x_kubernetes_validations.get_or_insert_default().push(rule);
            }
        }
    }
    crd
}

/// Returns the schema of a Kubernetes type inside a CRD, for `#[schemars(schema_with)]`. Descriptions are dropped,
/// because the CRD would otherwise be too large for the annotation that `kubectl apply` stores it in. `metadata` is
/// made optional, as users expect.
pub fn embedded<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = T::json_schema(generator);
    slim(&mut schema);
    schema
}

/// Makes a schema preserve unknown fields, such as those of an original operator's later releases. Also removes its
/// defaults, which the API server would write into specs.
pub fn open(schema: &mut Schema) {
    schema.insert(KEEP_UNKNOWN.to_owned(), true.into());
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for field in fields.filter_map(|(_, field)| field.as_object_mut()) {
        field.remove("default");
    }
}

/// Returns the schema of a PVC spec. `resources` preserves unknown fields, because Percona's CRD dates from when it had
/// one more field.
pub fn claim(generator: &mut SchemaGenerator) -> Schema {
    let mut claim = embedded::<PersistentVolumeClaimSpec>(generator);
    if let Some(Value::Object(resources)) = claim.pointer_mut("/properties/resources") {
        resources.insert(KEEP_UNKNOWN.to_owned(), true.into());
    }
    claim
}

/// Returns the schema of an object whose fields are not checked.
pub fn opaque(_: &mut SchemaGenerator) -> Schema {
    schemars::json_schema!({"type": "object", KEEP_UNKNOWN: true})
}

/// Returns the schema of a list of arbitrary objects. Their full schema would make the CRD too large for `kubectl
/// apply`.
pub fn objects(_: &mut SchemaGenerator) -> Schema {
    schemars::json_schema!({"type": "array", "maxItems": 100, "items": {"type": "object", KEEP_UNKNOWN: true}})
}

fn slim(schema: &mut Schema) {
    schema.remove("description");
    // Kubernetes allows a reference with no name, although k8s-openapi marks the name as required.
    let name = schema.pointer("/properties/name/description").and_then(Value::as_str);
    let is_reference = name.is_some_and(|description| description.starts_with("Name of the referent"));
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|field| field != "metadata" && !(is_reference && field == "name"));
    }
    for (field, definition) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        // These fields have large schemas and no effect in a template, so they are left unvalidated.
        let opaque = json!({"type": "object", KEEP_UNKNOWN: true});
        match field.as_str() {
            "ephemeralContainers" | "managedFields" => *definition = json!({"type": "array", "items": opaque}),
            "status" => *definition = opaque,
            _ => {}
        }
    }
    schemars::transform::transform_subschemas(&mut slim, schema);
}

/// Returns an error for each field of `value` that is not in `schema`. kubectl would refuse such a field, but serde
/// would silently skip it.
pub(crate) fn unknown_fields(schema: &JSONSchemaProps, value: &Value, path: &str) -> Vec<FieldError> {
    match (value, &schema.items, &schema.additional_properties, &schema.properties) {
        (Value::Array(items), Some(JSONSchemaPropsOrArray::Schema(item)), ..) => items
            .iter()
            .enumerate()
            .flat_map(|(i, value)| unknown_fields(item, value, &format!("{path}[{i}]")))
            .collect(),
        (Value::Object(fields), _, Some(JSONSchemaPropsOrBool::Schema(entry)), _) => {
            fields.iter().flat_map(|(key, value)| unknown_fields(entry, value, &format!("{path}.{key}"))).collect()
        }
        (Value::Object(fields), _, None, Some(known)) => fields
            .iter()
            .flat_map(|(key, value)| match known.get(key) {
                Some(field) => unknown_fields(field, value, &format!("{path}.{key}")),
                None if schema.x_kubernetes_preserve_unknown_fields == Some(true) => Vec::new(),
                None => {
                    vec![FieldError::new(format!("{path}.{key}"), "unknown field; check its spelling and indentation")]
                }
            })
            .collect(),
        _ => Vec::new(),
    }
}
