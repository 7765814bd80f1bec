//! The scheduler's rules about taints and about other pods.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

/// Creates a pod with the label `app: db`, and returns its node, or why it has none.
async fn place(cluster: &Cluster, name: &str, spec: Value) -> Value {
    create(cluster, with(pod(name, json!({})), json!({ "spec": spec }))).await;
    placement(cluster, name).await
}

fn term(key: &str, app: &str) -> Value {
    json!({ "topologyKey": key, "labelSelector": { "matchLabels": { "app": app } } })
}

fn required(kind: &str, term: Value) -> Value {
    json!({ "affinity": { kind: { "requiredDuringSchedulingIgnoredDuringExecution": [term] } } })
}

fn preferred(kind: &str, preference: Value) -> Value {
    let preferences = json!([with(preference, json!({ "weight": 10 }))]);
    json!({ "affinity": { kind: { "preferredDuringSchedulingIgnoredDuringExecution": preferences } } })
}

fn spread(key: &str, patch: Value) -> Value {
    let constraint = with(term(key, "db"), json!({ "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule" }));
    json!({ "topologySpreadConstraints": [with(constraint, patch)] })
}

#[rstest]
#[case::untolerated("NoSchedule", json!(null), "node-2")]
#[case::disliked("PreferNoSchedule", json!(null), "node-2")]
#[case::tolerated("NoSchedule", json!([{ "key": "use", "value": "gpu" }]), "node-1")]
#[case::another_value("NoExecute", json!([{ "key": "use", "value": "web" }]), "node-2")]
#[case::another_effect("NoSchedule", json!([{ "operator": "Exists", "effect": "NoExecute" }]), "node-2")]
#[tokio::test(start_paused = true)]
async fn a_taint_keeps_pods_away(#[case] effect: &str, #[case] tolerations: Value, #[case] node: &str) {
    let cluster = Cluster::start();
    let taints = json!([{ "key": "use", "value": "gpu", "effect": effect }]);
    merge(&cluster, "no", "node-1", json!({ "spec": { "taints": taints } })).await;
    assert_eq!(place(&cluster, "a", json!({ "tolerations": tolerations })).await, node);
}

#[tokio::test(start_paused = true)]
async fn required_anti_affinity_binds_both_pods_until_one_goes() {
    let cluster = Cluster::start();
    cluster.add_node("node-4", "zone-1").unwrap();
    let apart = required("podAntiAffinity", term(ZONE, "db"));
    for (name, node) in [("a", "node-1"), ("b", "node-2"), ("c", "node-3")] {
        assert_eq!(place(&cluster, name, apart.clone()).await, node);
    }
    let refusal = "0/4 nodes are available: 4 node(s) didn't match pod anti-affinity rules.";
    assert_eq!(place(&cluster, "d", apart).await, refusal);
    let refusal = "0/4 nodes are available: 4 node(s) didn't satisfy existing pods anti-affinity rules.";
    assert_eq!(place(&cluster, "e", json!({})).await, refusal);
    delete(&cluster, "po", "b").await;
    assert_eq!(placement(&cluster, "d").await, "node-2");
}

#[rstest]
#[case::required(required("podAffinity", term(HOST, "db")), "node-2")]
#[case::preferred(preferred("podAffinity", json!({ "podAffinityTerm": term(HOST, "db") })), "node-2")]
#[case::by_node(preferred("nodeAffinity", json!({ "preference": { "matchExpressions": [{ "key": ZONE, "operator": "In", "values": ["zone-3"] }] } })), "node-3")]
#[case::unmet(
    required("podAffinity", term(HOST, "web")),
    "0/3 nodes are available: 3 node(s) didn't match pod affinity rules."
)]
#[case::elsewhere(required("podAffinity", with(term(HOST, "db"), json!({ "namespaces": ["other"] }))), "0/3 nodes are available: 3 node(s) didn't match pod affinity rules.")]
#[tokio::test(start_paused = true)]
async fn affinity_draws_a_pod(#[case] spec: Value, #[case] expected: &str) {
    let cluster = Cluster::start();
    create(&cluster, pod_on("a", "node-2")).await;
    assert_eq!(place(&cluster, "b", spec).await, expected);
}

#[tokio::test(start_paused = true)]
async fn the_first_pod_of_a_group_needs_no_company() {
    let cluster = Cluster::start();
    for name in ["a", "b"] {
        assert_eq!(place(&cluster, name, required("podAffinity", term(HOST, "db"))).await, "node-1");
    }
}

#[rstest]
#[case::required(spread(ZONE, json!({})))]
#[case::wished(spread(ZONE, json!({ "whenUnsatisfiable": "ScheduleAnyway" })))]
#[case::by_anti_affinity(preferred("podAntiAffinity", json!({ "podAffinityTerm": term(ZONE, "db") })))]
#[tokio::test(start_paused = true)]
async fn pods_spread_over_zones(#[case] spec: Value) {
    let cluster = Cluster::start();
    cluster.add_node("node-0", "zone-1").unwrap();
    create(&cluster, pod_on("a", "node-1")).await;
    assert_eq!(place(&cluster, "b", spec).await, "node-2");
}

const SKEWED: &str =
    "0/3 nodes are available: 1 node(s) were unschedulable, 2 node(s) didn't match pod topology spread constraints.";

#[rstest]
#[case::by_default(json!({}), SKEWED)]
#[case::unless_taints_count(json!({ "nodeTaintsPolicy": "Honor" }), "node-1")]
#[case::with_too_few_domains(json!({ "nodeTaintsPolicy": "Honor", "minDomains": 3 }), SKEWED)]
#[case::unless_more_skew_is_allowed(json!({ "maxSkew": 2 }), "node-1")]
#[case::unless_it_is_a_wish(json!({ "whenUnsatisfiable": "ScheduleAnyway" }), "node-1")]
#[tokio::test(start_paused = true)]
async fn an_empty_cordoned_node_limits_the_others(#[case] patch: Value, #[case] expected: &str) {
    let cluster = Cluster::start();
    merge(&cluster, "no", "node-3", json!({ "spec": { "unschedulable": true } })).await;
    for (name, node) in [("a", "node-1"), ("b", "node-2")] {
        create(&cluster, pod_on(name, node)).await;
    }
    assert_eq!(place(&cluster, "c", spread(HOST, patch)).await, expected);
}
