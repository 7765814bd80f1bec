//! Objects and changes that the server refuses.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn containers(containers: Value) -> Value {
    stateful_set(json!({ "template": { "spec": { "containers": containers } } }))
}

#[rstest]
#[case::name(config_map("A", json!({})), r#"ConfigMap "A" is invalid: metadata.name: Invalid value: "A": a lowercase RFC 1123"#)]
#[case::data_key(config_map("a", json!({ "a b": "" })), r#"data[a b]: Invalid value: "a b""#)]
#[case::label(with(pod("a", json!({})), json!({ "metadata": { "labels": { "a": "-" } } })), "metadata.labels: Invalid value")]
#[case::image(pod("a", json!({ "image": null })), "spec.containers[0].image: Required value")]
#[case::mount(pod("a", json!({ "volumeMounts": [{ "name": "v", "mountPath": "/v" }] })), r#"volumeMounts[0].name: Not found: "v""#)]
#[case::probe(pod("a", json!({ "readinessProbe": {} })), "must specify a handler type")]
#[case::port_name(pod("a", json!({ "ports": [{ "name": "far-too-long-a-name", "containerPort": 1 }] })), "no more than 15")]
#[case::container_names(
    containers(json!([{ "name": "a", "image": "a" }, { "name": "a", "image": "a" }])),
    r#"StatefulSet.apps "db" is invalid: spec.template.spec.containers[1].name: Duplicate value: "a""#
)]
#[case::selector(stateful_set(json!({ "selector": { "matchLabels": { "app": "x" } } })), "`selector` does not match template `labels`")]
#[case::replicas(stateful_set(json!({ "replicas": -1 })), "spec.replicas: Invalid value: -1: must be greater than or equal to 0")]
#[case::no_ports(service(json!({ "ports": null })), "spec.ports: Required value")]
#[case::unnamed_ports(service(json!({ "ports": [{ "port": 1 }, { "port": 2 }] })), "spec.ports[0].name: Required value")]
#[case::same_port(service(json!({ "ports": [{ "name": "a", "port": 1 }, { "name": "b", "port": 1 }] })), "spec.ports[1]: Duplicate value")]
#[case::traffic_policy(service(json!({ "externalTrafficPolicy": "Local" })), "externally-accessible")]
#[case::restart_policy(job("Always", json!({})), r#"restartPolicy: Required value: valid values: "OnFailure", "Never""#)]
#[case::job_name(with(job("Never", json!({})), json!({ "metadata": { "name": "j".repeat(64) } })), "no more than 63")]
#[tokio::test(start_paused = true)]
async fn invalid_objects(#[case] object: Value, #[case] message: &str) {
    let cluster = Cluster::api_only();
    assert_refused(objects(&cluster, object["kind"].as_str().unwrap()).create(object).await, 422, message);
}

#[rstest]
#[case::service_name(stateful_set(json!({})), json!({ "spec": { "serviceName": "x" } }), "updates to statefulset spec")]
#[case::cluster_ip(service(json!({})), json!({ "spec": { "clusterIP": "None" } }), "may not change once set")]
#[case::job_template(job("Never", json!({})), running(json!({ "image": "db:2" })), "field is immutable")]
#[case::pod_spec(pod("a", json!({})), json!({ "spec": { "hostname": "x" } }), "pod updates may not change")]
#[case::sealed(with(config_map("a", json!({})), json!({ "immutable": true })), json!({ "data": { "a": "" } }), "immutable")]
#[tokio::test(start_paused = true)]
async fn immutable_fields(#[case] object: Value, #[case] patch: Value, #[case] message: &str) {
    let cluster = Cluster::api_only();
    let created = create(&cluster, object).await;
    let objects = objects(&cluster, created["kind"].as_str().unwrap());
    assert_refused(objects.merge(created["metadata"]["name"].as_str().unwrap(), patch).await, 422, message);
}
