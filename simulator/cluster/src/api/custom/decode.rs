//! Reading a CRD from a request: the types of its fields are checked, and those that it does not have are dropped.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use serde_json::{Map, Value};

use crate::api::{json::JsonExt, kind::round_trip};

/// The keywords that the API server reads in a schema, including those that it then refuses.
const KEYWORDS: &str = "$ref $schema additionalItems additionalProperties allOf anyOf default definitions dependencies \
    description enum example exclusiveMaximum exclusiveMinimum externalDocs format id items maxItems maxLength \
    maxProperties maximum minItems minLength minProperties minimum multipleOf not nullable oneOf pattern \
    patternProperties properties required title type uniqueItems x-kubernetes-embedded-resource \
    x-kubernetes-int-or-string x-kubernetes-list-map-keys x-kubernetes-list-type x-kubernetes-map-type \
    x-kubernetes-preserve-unknown-fields x-kubernetes-validations";

pub(crate) fn decode_definition(mut definition: Value) -> Result<Value, String> {
    // The schemas stay JSON, since their k8s-openapi type would change their numbers and takes long to build.
    let versions = definition.child("spec").items_mut("versions").iter_mut();
    let schemas: Vec<_> = versions.map(|it| it.get_mut("schema").and_then(|it| it.unset("openAPIV3Schema"))).collect();
    let mut decoded = round_trip::<CustomResourceDefinition>(&definition).map_err(|error| error.to_string())?;
    let keywords: Vec<_> = KEYWORDS.split(' ').collect();
    for (version, schema) in decoded.child("spec").items_mut("versions").iter_mut().zip(schemas) {
        if !matches!(version["subresources"]["status"], Value::Null | Value::Object(_)) {
            return Err("subresources.status must be an object; write `status: {}`".to_owned());
        }
        if let Some(mut schema) = schema {
            prune(&mut schema, &keywords)?;
            version.child("schema").set("openAPIV3Schema", schema);
        }
    }
    Ok(decoded)
}

/// `keywords` are sorted.
fn prune(schema: &mut Value, keywords: &[&str]) -> Result<(), String> {
    let fields = match schema {
        Value::Object(fields) => fields,
        Value::Null => {
            *schema = Map::new().into();
            return Ok(());
        }
        other => return Err(format!("a schema must be an object, not {other}")),
    };
    fields.retain(|keyword, value| keywords.binary_search(&keyword.as_str()).is_ok() && !value.is_null());
    fields.iter_mut().try_for_each(|(keyword, value)| match (keyword.as_str(), value) {
        ("properties", Value::Object(below)) => below.values_mut().try_for_each(|it| prune(it, keywords)),
        ("allOf" | "anyOf" | "oneOf", Value::Array(below)) => below.iter_mut().try_for_each(|it| prune(it, keywords)),
        ("additionalProperties", Value::Bool(_)) | ("description" | "title", Value::String(_)) => Ok(()),
        ("description" | "title", other) => Err(format!("a {keyword} must be a string, not {other}")),
        ("additionalProperties" | "items" | "not", below) => prune(below, keywords),
        _ => Ok(()),
    })
}
