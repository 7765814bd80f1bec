//! Deleting a namespace.

use kube::Api;
use quorate_simulator::{Cluster, Verb};
use serde_json::{Value, json};

use crate::support::*;

async fn cluster_with_shop(metadata: Value) -> Cluster {
    let cluster = Cluster::start();
    let metadata = with(json!({ "name": "shop" }), metadata);
    objects(&cluster, "ns").create(json!({ "metadata": metadata })).await.unwrap();
    cluster
}

fn in_shop(cluster: &Cluster, kind: &str) -> Objects {
    Objects(Api::namespaced_with(cluster.client(), "shop", &cluster.api_resource(kind).unwrap().0))
}

fn release() -> Value {
    json!({ "metadata": { "finalizers": null } })
}

#[tokio::test(start_paused = true)]
async fn pods_go_first_then_the_rest_and_the_namespace_last() {
    let cluster = cluster_with_shop(json!({})).await;
    create(&cluster, config_map("elsewhere", json!({}))).await;
    in_shop(&cluster, "deploy").create(workload("Deployment", json!({ "replicas": 2 }))).await.unwrap();
    in_shop(&cluster, "svc").create(service(json!({}))).await.unwrap();
    settle(&cluster).await;
    let from = cluster.changes(0).len();
    delete(&cluster, "ns", "shop").await;
    settle(&cluster).await;
    let gone = cluster.changes(from).into_iter().filter(|change| change.verb == Verb::Deleted);
    assert_eq!(
        gone.map(|change| change.kind).collect::<Vec<_>>(),
        ["Pod", "Pod", "Deployment", "EndpointSlice", "ReplicaSet", "Service", "Namespace"]
    );
    assert_eq!(objects(&cluster, "cm").names().await, ["elsewhere"]);
    assert_refused(in_shop(&cluster, "svc").create(service(json!({}))).await, 404, r#"namespaces "shop" not found"#);
}

#[tokio::test(start_paused = true)]
async fn a_custom_resource_with_a_finalizer_holds_the_namespace() {
    let cluster = cluster_with_shop(json!({})).await;
    create(&cluster, definition(json!({ "type": "object" }))).await;
    let widgets = in_shop(&cluster, "widgets");
    let metadata = json!({ "name": "w", "finalizers": ["example.com/hold"] });
    widgets.create(json!({ "apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata })).await.unwrap();
    delete(&cluster, "ns", "shop").await;
    settle(&cluster).await;
    assert!(widgets.get("w").await.unwrap()["metadata"]["deletionTimestamp"].is_string());

    // Neither a second deletion nor an edit gets it past its contents.
    delete(&cluster, "ns", "shop").await;
    merge(&cluster, "ns", "shop", json!({ "metadata": { "labels": { "a": "b" } }, "spec": { "finalizers": [] } }))
        .await;
    assert_eq!(get(&cluster, "ns", "shop").await["status"]["phase"], "Terminating");

    widgets.merge("w", release()).await.unwrap();
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "ns").names().await, ["default", "kube-node-lease", "kube-public", "kube-system"]);
}

#[tokio::test(start_paused = true)]
async fn an_empty_namespace_waits_for_its_own_finalizers() {
    let cluster = cluster_with_shop(json!({ "finalizers": ["example.com/hold"] })).await;
    delete(&cluster, "ns", "shop").await;
    settle(&cluster).await;
    assert_eq!(get(&cluster, "ns", "shop").await["spec"], json!({}));
    merge(&cluster, "ns", "shop", release()).await;
    assert_eq!(objects(&cluster, "ns").names().await, ["default", "kube-node-lease", "kube-public", "kube-system"]);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_created_in_a_terminating_namespace() {
    let cluster = cluster_with_shop(json!({})).await;
    delete(&cluster, "ns", "shop").await;
    let (services, unallocatable) = (in_shop(&cluster, "svc"), service(json!({ "clusterIP": "192.0.2.1" })));
    for reply in [services.create(unallocatable).await, services.apply("me", service(json!({}))).await] {
        assert_eq!(causes(&reply), [["NamespaceTerminating", "metadata.namespace"]]);
        assert_refused(reply, 403, "unable to create new content in namespace shop because it is being terminated");
    }
}

#[tokio::test(start_paused = true)]
async fn the_default_namespace_is_permanent() {
    let reply = objects(&Cluster::api_only(), "ns").delete("default", Default::default()).await;
    assert_refused(reply, 403, "this namespace may not be deleted");
}
