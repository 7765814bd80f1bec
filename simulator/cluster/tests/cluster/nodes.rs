//! Nodes, their taints, and what becomes of the pods of one that is silent or gone.

use kube::api::Patch;
use quorate_simulator::{CONTROL_PLANE, Cluster, FaultError};
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

async fn taints(cluster: &Cluster, node: &str) -> Value {
    let node = get(cluster, "no", node).await;
    node["spec"]["taints"].as_array().into_iter().flatten().map(|it| json!([it["key"], it["effect"]])).collect()
}

/// The second at which a pod's deletion was asked for.
fn evicted_at(cluster: &Cluster) -> Option<u64> {
    let is_terminating = |pod: &Value| pod["metadata"]["deletionTimestamp"].is_string();
    let change = cluster.changes(0).into_iter().find(|change| change.after.as_deref().is_some_and(is_terminating));
    change.map(|change| change.at.as_secs())
}

#[tokio::test(start_paused = true)]
async fn an_added_node_has_its_zone_and_runs_pods() {
    let cluster = Cluster::start();
    cluster.add_node("extra", "zone-2").unwrap();
    let nodes = objects(&cluster, "no").list().await;
    let zones: Vec<_> = nodes.iter().map(|node| &node["metadata"]["labels"]["topology.kubernetes.io/zone"]).collect();
    assert_eq!(zones, ["zone-2", "zone-1", "zone-2", "zone-3"]);
    let selector = json!({ "spec": { "nodeSelector": { "kubernetes.io/hostname": "extra" } } });
    create(&cluster, with(pod("a", json!({})), selector)).await;
    wait(1).await;
    assert_eq!(get(&cluster, "po", "a").await["status"]["hostIP"], "172.18.0.4");
    assert!(is_pod_ready(&cluster, "a").await);
    for name in ["extra", CONTROL_PLANE, "Not a name"] {
        assert!(matches!(cluster.add_node(name, "zone-1"), Err(FaultError::NodeRefused(_))));
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_node_is_tainted_and_its_pods_are_marked_once() {
    let cluster = Cluster::start();
    create(&cluster, pod_on("a", "node-1")).await;
    wait(1).await;
    cluster.isolate("node-1");
    wait(39).await;
    assert_eq!(taints(&cluster, "node-1").await, json!([]));
    wait(2).await;
    assert_eq!(condition(&get(&cluster, "no", "node-1").await, "Ready")["status"], "Unknown");
    assert_eq!(taints(&cluster, "node-1").await, json!([[UNREACHABLE, "NoSchedule"], [UNREACHABLE, "NoExecute"]]));
    assert!(!is_pod_ready(&cluster, "a").await);

    let ready = Patch::Strategic(json!({ "status": { "conditions": [{ "type": "Ready", "status": "True" }] } }));
    objects(&cluster, "po").0.patch_status("a", &Default::default(), &ready).await.unwrap();
    merge(&cluster, "no", "node-1", json!({ "spec": { "unschedulable": true } })).await;
    wait(5).await;
    assert!(is_pod_ready(&cluster, "a").await);

    cluster.heal_partitions();
    wait(600).await;
    assert_eq!(taints(&cluster, "node-1").await, json!([["node.kubernetes.io/unschedulable", "NoSchedule"]]));
    assert_eq!(evicted_at(&cluster), None);
}

#[rstest]
#[case::by_default(json!(null), Some(341))]
#[case::another_taints(json!([{ "key": "other", "operator": "Exists" }]), Some(341))]
#[case::briefly(json!([{ "key": UNREACHABLE, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 10 }]), Some(51))]
#[case::for_ever(json!([{ "operator": "Exists" }]), None)]
#[tokio::test(start_paused = true)]
async fn a_pod_is_evicted_when_its_toleration_ends(#[case] tolerations: Value, #[case] expected: Option<u64>) {
    let cluster = Cluster::start();
    create(&cluster, with(pod_on("a", "node-1"), json!({ "spec": { "tolerations": tolerations } }))).await;
    wait(1).await;
    cluster.stop_node("node-1").unwrap();
    wait(3600).await;
    assert_eq!(evicted_at(&cluster), expected);
    assert_eq!(objects(&cluster, "po").names().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_evicted_while_every_node_is_silent() {
    let cluster = Cluster::start();
    create(&cluster, pod_on("a", "node-1")).await;
    wait(1).await;
    cluster.isolate(CONTROL_PLANE);
    wait(3600).await;
    assert_eq!(taints(&cluster, "node-1").await, json!([[UNREACHABLE, "NoSchedule"]]));
    assert_eq!(evicted_at(&cluster), None);
}

#[tokio::test(start_paused = true)]
async fn a_daemon_stays_on_a_silent_node_until_it_is_out_of_service() {
    let cluster = Cluster::start();
    create(&cluster, workload("DaemonSet", json!({}))).await;
    wait(1).await;
    cluster.stop_node("node-1").unwrap();
    wait(3600).await;
    assert_eq!(evicted_at(&cluster), None);
    merge(&cluster, "no", "node-1", out_of_service()).await;
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "po").names().await.len(), 2);
}

fn out_of_service() -> Value {
    json!({ "spec": { "taints": [{ "key": "node.kubernetes.io/out-of-service", "effect": "NoExecute" }] } })
}

#[tokio::test(start_paused = true)]
async fn the_pods_of_a_node_that_is_out_of_service_go_once_it_is_not_ready() {
    let cluster = Cluster::start();
    create(&cluster, pod_on("a", "node-1")).await;
    wait(1).await;
    cluster.stop_node("node-1").unwrap();
    merge(&cluster, "no", "node-1", out_of_service()).await;
    wait(39).await;
    assert_eq!((evicted_at(&cluster), objects(&cluster, "po").names().await.len()), (Some(1), 1));
    wait(21).await;
    assert_eq!(objects(&cluster, "po").names().await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_deleted_node_loses_its_pods_and_registers_when_it_starts_again() {
    let cluster = Cluster::start();
    create(&cluster, pod_on("a", "node-2")).await;
    wait(1).await;
    let before = get(&cluster, "no", "node-2").await;
    delete(&cluster, "no", "node-2").await;
    wait(40).await;
    assert_eq!(objects(&cluster, "po").names().await, ["a"]);
    wait(20).await;
    assert_eq!(objects(&cluster, "po").names().await, [""; 0]);
    cluster.stop_node("node-2").unwrap();
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "no").names().await, ["node-1", "node-3"]);

    cluster.start_node("node-2").unwrap();
    wait(1).await;
    let after = get(&cluster, "no", "node-2").await;
    assert_eq!(after["metadata"]["labels"], before["metadata"]["labels"]);
    assert_eq!(condition(&after, "Ready")["status"], "True");
}
