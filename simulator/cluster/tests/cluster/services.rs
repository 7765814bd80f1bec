//! Services: their allocated numbers and their EndpointSlices.

use quorate_simulator::Cluster;
use serde_json::{Value, json};

use crate::support::*;

/// Each endpoint's pod, port and readiness.
async fn endpoints(cluster: &Cluster) -> Value {
    settle(cluster).await;
    let mut found = json!({});
    for slice in objects(cluster, "endpointslices").list().await {
        for endpoint in slice["endpoints"].as_array().unwrap() {
            found[endpoint["targetRef"]["name"].as_str().unwrap()] =
                json!([slice["ports"][0]["port"], endpoint["conditions"]["ready"]]);
        }
    }
    found
}

#[tokio::test(start_paused = true)]
async fn allocated_numbers_are_kept_exclusive_and_given_up() {
    let cluster = Cluster::api_only();
    let services = objects(&cluster, "svc");
    let first = create(&cluster, service(json!({ "type": "NodePort" }))).await["spec"].clone();
    assert_eq!(services.replace(service(json!({ "type": "NodePort" }))).await.unwrap()["spec"], first);

    let rival = |spec| with(service(spec), json!({ "metadata": { "name": "rival" } }));
    assert_refused(
        services.create(rival(json!({ "clusterIP": first["clusterIP"] }))).await,
        422,
        "IP is already allocated",
    );
    let same_port = rival(json!({ "type": "NodePort", "ports": first["ports"] }));
    assert_refused(services.create(same_port.clone()).await, 422, "port is already allocated");
    services.merge("db", json!({ "spec": { "type": "ClusterIP" } })).await.unwrap();
    assert_ne!(services.create(same_port).await.unwrap()["spec"]["clusterIP"], first["clusterIP"]);
}

#[tokio::test(start_paused = true)]
async fn endpoints_follow_labels_ports_and_readiness() {
    let cluster = Cluster::start();
    create(&cluster, service(json!({ "ports": [{ "port": 80, "targetPort": "web" }] }))).await;
    for (name, port) in [("a", 1), ("b", 2)] {
        create(&cluster, pod(name, json!({ "ports": [{ "name": "web", "containerPort": port }] }))).await;
    }
    assert_eq!(endpoints(&cluster).await, json!({ "a": [1, true], "b": [2, true] }));
    merge(&cluster, "po", "b", json!({ "metadata": { "labels": { "app": null } } })).await;
    cluster.stop_node("node-1").unwrap();
    assert_eq!(endpoints(&cluster).await, json!({ "a": [1, false] }));
    merge(&cluster, "svc", "db", json!({ "spec": { "publishNotReadyAddresses": true } })).await;
    assert_eq!(endpoints(&cluster).await, json!({ "a": [1, true] }));
    delete(&cluster, "svc", "db").await;
    assert_eq!(endpoints(&cluster).await, json!({}));
}
