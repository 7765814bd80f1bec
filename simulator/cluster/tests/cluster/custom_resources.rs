//! CRDs and their objects.

use kube::discovery::Scope;
use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

pub(crate) fn definition(spec_schema: Value) -> Value {
    let status = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    let schema = json!({ "type": "object", "properties": { "spec": spec_schema, "status": status } });
    let version = json!({
        "name": "v1", "served": true, "storage": true,
        "subresources": { "status": {} },
        "schema": { "openAPIV3Schema": schema },
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": "widgets.example.com" },
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": { "kind": "Widget", "plural": "widgets", "shortNames": ["wd"] },
            "versions": [version],
        },
    })
}

async fn cluster_with_widgets() -> (Cluster, Objects) {
    let part = json!({ "type": "object", "required": ["name"], "properties": { "name": { "type": "string" } } });
    let schema = json!({
        "type": "object",
        "properties": {
            "size": { "type": "integer", "minimum": 0, "default": 1 },
            "colour": {
                "type": "string",
                "enum": ["red", "blue"],
                "x-kubernetes-validations": [{ "rule": "self == oldSelf", "message": "is for life" }],
            },
            "parts": { "type": "array", "items": part, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] },
            "extra": { "type": "object", "x-kubernetes-preserve-unknown-fields": true },
        },
        "x-kubernetes-validations": [{ "rule": "self.size != 13", "message": "unlucky" }],
    });
    let cluster = Cluster::api_only();
    create(&cluster, definition(schema)).await;
    let widgets = objects(&cluster, "WD");
    (cluster, widgets)
}

fn widget(spec: Value) -> Value {
    json!({ "apiVersion": "example.com/v1", "kind": "Widget", "metadata": { "name": "w" }, "spec": spec })
}

#[rstest]
#[case::type_(json!({ "size": "big" }), r#"spec.size: Invalid value: "string": spec.size in body must be of type integer: "string""#)]
#[case::minimum(json!({ "size": -1 }), "spec.size in body should be greater than or equal to 0")]
#[case::enum_(json!({ "colour": "tan" }), r#"Unsupported value: "tan": supported values: "red", "blue""#)]
#[case::required(json!({ "parts": [{}] }), "spec.parts[0].name: Required value")]
#[case::list_keys(json!({ "parts": [{ "name": "a" }, { "name": "a" }] }), "spec.parts[1]: Duplicate value")]
#[case::cel(json!({ "size": 13 }), r#"Widget.example.com "w" is invalid: spec: Invalid value: "object": unlucky"#)]
#[tokio::test(start_paused = true)]
async fn invalid_objects(#[case] spec: Value, #[case] message: &str) {
    let (_cluster, widgets) = cluster_with_widgets().await;
    assert_refused(widgets.create(widget(spec)).await, 422, message);
}

#[tokio::test(start_paused = true)]
async fn a_kind_is_served_for_as_long_as_its_definition_exists() {
    let (cluster, widgets) = cluster_with_widgets().await;
    assert_eq!(condition(&get(&cluster, "crd", "widgets.example.com").await, "Established")["status"], "True");
    assert_eq!(cluster.api_resource("widget").unwrap().1, Scope::Namespaced);
    delete(&cluster, "crd", "widgets.example.com").await;
    assert_refused(widgets.create(widget(json!({}))).await, 404, "could not find the requested resource");
}

#[rstest]
#[case::untyped(json!({ "properties": {} }), "properties[spec].type: Required value")]
#[case::bad_rule(json!({ "type": "object", "x-kubernetes-validations": [{ "rule": "self ==" }] }), "compilation failed")]
#[case::bad_default(json!({ "type": "integer", "default": "one" }), "must be of type integer")]
#[tokio::test(start_paused = true)]
async fn invalid_definitions(#[case] schema: Value, #[case] message: &str) {
    assert_refused(objects(&Cluster::api_only(), "crd").create(definition(schema)).await, 422, message);
}
