//! EndpointSlices: those that a client writes, and what the controller leaves alone.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn slice(patch: Value) -> Value {
    let labels = json!({ "kubernetes.io/service-name": "db", "endpointslice.kubernetes.io/managed-by": "me" });
    let base = json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": { "name": "mine", "labels": labels },
        "addressType": "IPv4",
        "endpoints": [{ "addresses": ["10.244.9.1"] }],
        "ports": [{ "name": "web", "port": 80, "protocol": "TCP" }],
    });
    with(base, patch)
}

#[tokio::test(start_paused = true)]
async fn an_apply_owns_each_list_as_a_whole() {
    let slices = objects(&Cluster::api_only(), "endpointslices");
    slices.apply("me", slice(json!({}))).await.unwrap();
    let other =
        slice(json!({ "endpoints": [{ "addresses": ["10.244.9.2"], "conditions": {} }], "ports": [{ "port": 1 }] }));
    assert_refused(slices.apply("you", other.clone()).await, 409, ".endpoints");
    let forced = slices.force("you", other.clone()).await.unwrap();
    assert_eq!(forced["endpoints"], other["endpoints"]);
    assert_eq!(forced["ports"], json!([{ "name": "", "port": 1, "protocol": "TCP" }]));
    assert_eq!(slices.apply("you", other).await.unwrap(), forced);
}

#[rstest]
#[case::other_family(json!({ "endpoints": [{ "addresses": ["fd00::1"] }] }), "must be an IPv4 address")]
#[case::no_address(json!({ "endpoints": [{ "addresses": [] }] }), "at least 1 address")]
#[tokio::test(start_paused = true)]
async fn mistakes_are_refused(#[case] patch: Value, #[case] message: &str) {
    let slices = objects(&Cluster::api_only(), "endpointslices");
    slices.apply("me", slice(json!({}))).await.unwrap();
    assert_refused(slices.apply("me", slice(patch)).await, 422, message);
}

#[rstest]
#[case::with_a_selector(json!({}), 2)]
#[case::without(json!({ "selector": null }), 1)]
#[tokio::test(start_paused = true)]
async fn another_managers_slice_is_left_alone(#[case] spec: Value, #[case] slices: usize) {
    let cluster = Cluster::start();
    let uid = create(&cluster, service(spec)).await["metadata"]["uid"].clone();
    let owner = json!({ "apiVersion": "v1", "kind": "Service", "name": "db", "uid": uid, "controller": true });
    let mine = create(&cluster, slice(json!({ "metadata": { "ownerReferences": [owner] } }))).await;
    create(&cluster, pod("a", json!({}))).await;
    settle(&cluster).await;
    assert_eq!(get(&cluster, "endpointslices", "mine").await, mine);
    assert_eq!(objects(&cluster, "endpointslices").names().await.len(), slices);
}

#[tokio::test(start_paused = true)]
async fn slices_carry_the_services_labels_until_it_loses_its_selector() {
    let cluster = Cluster::start();
    create(&cluster, service(json!({}))).await;
    create(&cluster, pod("a", json!({}))).await;
    merge(&cluster, "svc", "db", json!({ "metadata": { "labels": { "team": "x" } } })).await;
    settle(&cluster).await;
    let before = objects(&cluster, "endpointslices").list().await;
    assert_eq!(before[0]["metadata"]["labels"]["team"], "x");
    merge(&cluster, "svc", "db", json!({ "spec": { "selector": null } })).await;
    delete(&cluster, "po", "a").await;
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "endpointslices").list().await, before);
}

#[tokio::test(start_paused = true)]
async fn a_pod_keeps_serving_through_its_pre_stop_sleep() {
    let cluster = Cluster::start();
    let sleeper = |seconds| pod("a", json!({ "lifecycle": { "preStop": { "sleep": { "seconds": seconds } } } }));
    assert_refused(objects(&cluster, "po").create(sleeper(31)).await, 422, "terminationGracePeriodSeconds (30)");
    create(&cluster, service(json!({}))).await;
    create(&cluster, sleeper(10)).await;
    settle(&cluster).await;
    delete(&cluster, "po", "a").await;
    wait(9).await;
    let endpoints = objects(&cluster, "endpointslices").list().await[0]["endpoints"].clone();
    assert_eq!(endpoints[0]["conditions"], json!({ "ready": false, "serving": true, "terminating": true }));
    wait(2).await;
    assert_refused(objects(&cluster, "po").get("a").await, 404, "not found");
}
