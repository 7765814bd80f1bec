//! The cluster IPs and node ports of Services.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn node_port(number: i32) -> Value {
    json!({ "type": "NodePort", "ports": [{ "name": "a", "port": 80 }, { "name": "b", "port": 81, "nodePort": number }] })
}

fn health_check(number: i32) -> Value {
    json!({ "type": "LoadBalancer", "externalTrafficPolicy": "Local", "healthCheckNodePort": number })
}

#[rstest]
#[case::taken_ip(json!({ "clusterIP": "10.96.9.9" }), "spec.clusterIPs", "provided IP is already allocated")]
#[case::foreign_ip(json!({ "clusterIP": "192.0.2.1" }), "spec.clusterIPs", "does not match the current range")]
#[case::plural_alone(json!({ "clusterIPs": ["10.96.9.8"] }), "spec.clusterIPs", "must be empty when")]
#[case::two_minds(json!({ "clusterIP": "10.96.9.7", "clusterIPs": ["10.96.9.8"] }), "spec.clusterIPs", "must match")]
#[case::taken_port(node_port(31000), "spec.ports[1].nodePort", "provided port is already allocated")]
#[case::low_port(node_port(80), "spec.ports[1].nodePort", "provided port is not in the valid range")]
#[case::the_ip_comes_first(with(node_port(31000), json!({ "clusterIP": "10.96.9.9" })), "spec.clusterIPs", "allocated")]
#[tokio::test(start_paused = true)]
async fn one_refusal_is_reported_before_the_name_is_checked(
    #[case] spec: Value,
    #[case] field: &str,
    #[case] message: &str,
) {
    let cluster = Cluster::api_only();
    create(&cluster, service(with(node_port(31000), json!({ "clusterIP": "10.96.9.9" })))).await;
    let reply = objects(&cluster, "svc").create(service(spec)).await;
    assert_eq!(causes(&reply), [["FieldValueInvalid", field]]);
    assert_refused(reply, 422, message);
}

#[tokio::test(start_paused = true)]
async fn a_health_check_port_is_exclusive_too() {
    let cluster = Cluster::api_only();
    let services = objects(&cluster, "svc");
    create(&cluster, service(health_check(31000))).await;
    assert_refused(services.create(service(node_port(31000))).await, 422, "already allocated");
    assert_refused(services.create(service(health_check(31000))).await, 500, "already allocated");
    assert_refused(services.replace(service(health_check(31001))).await, 422, "field is immutable");
}

#[tokio::test(start_paused = true)]
async fn a_deleted_service_can_have_its_numbers_back() {
    let cluster = Cluster::api_only();
    let spec = create(&cluster, service(health_check(31000))).await["spec"].clone();
    assert_refused(objects(&cluster, "svc").create(service(json!({}))).await, 409, "already exists");
    delete(&cluster, "svc", "db").await;
    assert_eq!(create(&cluster, service(spec.clone())).await["spec"], spec);
}

#[tokio::test(start_paused = true)]
async fn an_update_may_move_a_node_port_to_another_port() {
    let cluster = Cluster::api_only();
    create(&cluster, service(node_port(31000))).await;
    let ports = json!([{ "name": "a", "port": 80, "nodePort": 31000 }, { "name": "b", "port": 81 }]);
    let moved = merge(&cluster, "svc", "db", json!({ "spec": { "ports": ports } })).await;
    assert_eq!(moved["spec"]["ports"][0]["nodePort"], 31000);
    assert!(moved["spec"]["ports"][1]["nodePort"].as_i64().is_some_and(|number| number != 31000));
}

#[tokio::test(start_paused = true)]
async fn the_protocols_of_a_port_share_a_node_port() {
    let ports = json!([{ "name": "a", "port": 53 }, { "name": "b", "port": 53, "protocol": "UDP" }]);
    let created = create(&Cluster::api_only(), service(json!({ "type": "NodePort", "ports": ports }))).await;
    let [tcp, udp] = [0, 1].map(|index| created["spec"]["ports"][index]["nodePort"].as_i64().unwrap());
    assert_eq!(tcp, udp);
}

#[rstest]
#[case::cluster_ip(json!({ "type": "ClusterIP", "clusterIP": "10.96.9.9" }))]
#[case::external_name(json!({ "type": "ExternalName", "externalName": "example.com" }))]
#[tokio::test(start_paused = true)]
async fn a_change_of_type_leaves_nothing_of_the_old_one(#[case] spec: Value) {
    let cluster = Cluster::api_only();
    create(&cluster, service(with(health_check(31000), json!({ "clusterIP": "10.96.9.9" })))).await;
    let changed = merge(&cluster, "svc", "db", json!({ "spec": spec })).await;
    assert_eq!(changed["spec"], create(&Cluster::api_only(), service(spec)).await["spec"]);
}

#[tokio::test(start_paused = true)]
async fn allocated_numbers_are_kept_exclusive_and_given_up() {
    let cluster = Cluster::api_only();
    let services = objects(&cluster, "svc");
    let first = create(&cluster, service(json!({ "type": "NodePort" }))).await["spec"].clone();
    assert_eq!(services.replace(service(json!({ "type": "NodePort" }))).await.unwrap()["spec"], first);

    let rival = |spec| renamed(service(spec), "rival");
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
