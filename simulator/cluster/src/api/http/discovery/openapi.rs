//! OpenAPI v3, as far as kubectl reads it: each kind's schema for `explain`, and the PATCH operation from which `apply`
//! learns that the server checks fields.

use k8s_openapi::{
    api::events, apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::core::ApiResource;
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::resources::{Catalog, Entry};
use crate::api::{json::JsonExt, published};

const KIND_KEY: &str = "x-kubernetes-group-version-kind";

fn root(resource: &ApiResource) -> String {
    format!("{}/{}", if resource.group.is_empty() { "api" } else { "apis" }, resource.api_version)
}

pub(super) fn index(catalog: &Catalog) -> Value {
    let roots = catalog.entries().iter().map(|entry| root(&entry.resource));
    let links = roots.map(|root| (root.clone(), json!({ "serverRelativeURL": format!("/openapi/v3/{root}") })));
    json!({ "paths": links.collect::<Map<_, _>>() })
}

pub(super) fn document(catalog: &Catalog, group: &str, version: &str) -> Option<Value> {
    let entries = Some(catalog.served_in(group, version)).filter(|entries| !entries.is_empty())?;
    let mut generator = SchemaSettings::openapi3().into_generator();
    let names: Vec<_> = entries.iter().map(|entry| define(entry, &mut generator)).collect();
    let mut schemas = Value::Object(generator.take_definitions(true));
    let mut paths = json!({});
    for (entry, name) in entries.into_iter().zip(names) {
        let resource = &entry.resource;
        let kind = json!({ "group": group, "version": version, "kind": resource.kind });
        let own = entry.definition.as_ref().map(|definition| definition.version()["schema"]["openAPIV3Schema"].clone());
        if let Some(mut schema) = own.or_else(|| entry.kind.has_schema().then(|| published::schema(resource)).flatten())
        {
            // Added late, because the generator would rewrite it.
            let common = &schemas[&name];
            for (field, value) in common["properties"].as_object().into_iter().flatten() {
                schema.child("properties").set(field, value.clone());
            }
            schemas.set(&name, schema);
        }
        schemas.child(&name).set(KIND_KEY, json!([kind]));
        let scope = if entry.kind.namespaced { "/namespaces/{namespace}" } else { "" };
        let path = format!("/{}{scope}/{}/{{name}}", root(resource), resource.plural);
        paths.set(&path, operations(entry, &name, &kind));
    }
    let mut document = json!({ "openapi": "3.0.0", "info": { "title": "Kubernetes", "version": "v1.34" } });
    document.set("paths", paths);
    document.child("components").set("schemas", schemas);
    Some(document)
}

/// Gives the generator the kind's schema (for one without a Rust type, the fields that every object has), and returns its name.
fn define(entry: &Entry, generator: &mut SchemaGenerator) -> String {
    let ApiResource { group, version, kind, .. } = &entry.resource;
    let reference = match entry.kind.schema {
        _ if entry.resource != entry.kind.resource => generator.subschema_for::<events::v1::Event>(),
        Some(schema) => schema(generator),
        None if !entry.kind.has_schema() => generator.subschema_for::<CustomResourceDefinition>(),
        None => {
            let name = format!("{}.{version}.{kind}", group.rsplit('.').collect::<Vec<_>>().join("."));
            let (text, metadata) = (json!({ "type": "string" }), generator.subschema_for::<ObjectMeta>());
            let common = json!({ "properties": { "apiVersion": text, "kind": text, "metadata": metadata } });
            generator.definitions_mut().insert(name.clone(), common);
            return name;
        }
    };
    reference.as_value()["$ref"].text().rsplit('/').next().unwrap_or_default().to_owned()
}

fn operations(entry: &Entry, schema: &str, kind: &Value) -> Value {
    fn parameter(name: &str, place: &str, type_: &str) -> Value {
        json!({ "name": name, "in": place, "required": place == "path", "schema": { "type": type_ } })
    }
    let in_path = ["name"].into_iter().chain(entry.kind.namespaced.then_some("namespace"));
    let options =
        [("dryRun", "string"), ("fieldManager", "string"), ("fieldValidation", "string"), ("force", "boolean")];
    let content = json!({ "application/json": { "schema": { "$ref": format!("#/components/schemas/{schema}") } } });
    let responses = json!({ "200": { "description": "OK", "content": content } });
    // Strategic merges are served but not listed. If they were, kubectl would look for merge keys in these schemas,
    // which have none, and not in its own types.
    let patches = ["application/apply-patch+yaml", "application/json-patch+json", "application/merge-patch+json"];
    json!({
        "parameters": in_path.map(|name| parameter(name, "path", "string")).collect::<Value>(),
        "get": { KIND_KEY: kind, "x-kubernetes-action": "get", "responses": responses },
        "patch": {
            KIND_KEY: kind,
            "x-kubernetes-action": "patch",
            "parameters": options.map(|(name, type_)| parameter(name, "query", type_)),
            "requestBody": { "content": Map::from_iter(patches.map(|name| (name.to_owned(), json!({})))) },
            "responses": responses,
        },
    })
}
