//! The endpoints of a Service with a selector.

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
