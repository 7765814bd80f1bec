//! The HTTP face, driven by raw requests so that each test controls its path and headers.

mod discovery;
mod eviction;
mod payloads;
mod required;
mod scale;
mod tables;

use http::header::{ACCEPT, CONTENT_TYPE};
use serde_json::{Value, json};

use crate::Cluster;

const JSON: &str = "application/json";
const MERGE: &str = "application/merge-patch+json";
const STRATEGIC: &str = "application/strategic-merge-patch+json";
const JSON_PATCH: &str = "application/json-patch+json";
const APPLY: &str = "application/apply-patch+yaml";

const PODS: &str = "/api/v1/namespaces/default/pods";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";

struct Server(Cluster);

impl Server {
    fn start() -> Self {
        Self(Cluster::api_only())
    }

    /// With a CRD whose objects may hold anything.
    async fn with_widgets() -> Self {
        let server = Self::start();
        server.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", widget_definition()).await;
        server
    }

    async fn exchange(&self, request: http::request::Builder, body: impl Into<Vec<u8>>) -> (u16, Value) {
        let response = self.0.client().send(request.body(body.into().into()).unwrap()).await.unwrap();
        let code = response.status().as_u16();
        (code, serde_json::from_slice(&response.into_body().collect_bytes().await.unwrap()).unwrap())
    }

    async fn send(&self, method: &str, path: &str, media_type: &str, body: impl ToString) -> (u16, Value) {
        let request = http::Request::builder().method(method).uri(path).header(CONTENT_TYPE, media_type);
        self.exchange(request, body.to_string()).await
    }

    async fn get_as(&self, path: &str, accept: &str) -> Value {
        let (code, reply) = self.exchange(http::Request::get(path).header(ACCEPT, accept), String::new()).await;
        assert_eq!(code, 200, "{reply}");
        reply
    }

    async fn get(&self, path: &str) -> Value {
        self.get_as(path, JSON).await
    }

    async fn create(&self, path: &str, object: Value) {
        let (code, reply) = self.send("POST", path, JSON, object).await;
        assert_eq!(code, 201, "{reply}");
    }

    async fn set_status(&self, path: &str, status: Value) {
        let (code, reply) = self.send("PATCH", &format!("{path}/status"), MERGE, json!({ "status": status })).await;
        assert_eq!(code, 200, "{reply}");
    }
}

fn widget_definition() -> Value {
    let scale = json!({
        "specReplicasPath": ".spec.size.wanted",
        "statusReplicasPath": ".status.size",
        "labelSelectorPath": ".status.selector",
    });
    json!({
        "metadata": { "name": "widgets.example.com" },
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": { "kind": "Widget", "plural": "widgets", "shortNames": ["wd"], "categories": ["toys"] },
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": { "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } },
                "subresources": { "status": {}, "scale": scale },
                "additionalPrinterColumns": [
                    { "name": "Size", "type": "integer", "jsonPath": ".spec.size.wanted" },
                    { "name": "Colour", "type": "string", "jsonPath": ".spec.colour", "priority": 1 },
                    { "name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp" },
                ],
            }],
        },
    })
}

fn pod(name: &str) -> Value {
    json!({
        "metadata": { "name": name, "labels": { "app": "web" } },
        "spec": { "nodeName": "node-1", "containers": [{ "name": "web", "image": "web:1" }] },
    })
}

fn deployment() -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": { "name": "web" },
        "spec": { "replicas": 2, "selector": { "matchLabels": { "app": "web" } }, "template": pod("web") },
    })
}
