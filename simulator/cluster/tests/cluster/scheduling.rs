//! The scheduler.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn pods_spread_over_the_nodes_that_are_up() {
    let cluster = Cluster::start();
    cluster.stop_node("node-2").unwrap();
    settle(&cluster).await;
    create(&cluster, stateful_set(json!({ "replicas": 3, "podManagementPolicy": "Parallel" }))).await;
    settle(&cluster).await;
    let nodes: Vec<_> =
        objects(&cluster, "po").list().await.iter().map(|pod| pod["spec"]["nodeName"].clone()).collect();
    assert_eq!(nodes, ["node-1", "node-3", "node-1"]);
}

#[tokio::test(start_paused = true)]
async fn a_pod_waits_until_a_node_suits_it() {
    let cluster = Cluster::start();
    create(&cluster, with(pod("a", json!({})), json!({ "spec": { "nodeSelector": { "disk": "fast" } } }))).await;
    settle(&cluster).await;
    let pod = get(&cluster, "po", "a").await;
    assert_eq!([&pod["status"]["phase"], &condition(&pod, "PodScheduled")["reason"]], ["Pending", "Unschedulable"]);

    cluster.set_unschedulable("default", "a", true);
    merge(&cluster, "node", "node-3", json!({ "metadata": { "labels": { "disk": "fast" } } })).await;
    settle(&cluster).await;
    assert_eq!(get(&cluster, "po", "a").await["status"]["phase"], "Pending");
    cluster.set_unschedulable("default", "a", false);
    settle(&cluster).await;
    let pod = get(&cluster, "po", "a").await;
    assert_eq!([&pod["status"]["phase"], &pod["spec"]["nodeName"]], ["Running", "node-3"]);
}

#[rstest]
#[case::among("kubernetes.io/hostname", "In", json!(["node-2", "node-9"]), json!("node-2"))]
#[case::not_among("kubernetes.io/hostname", "NotIn", json!(["node-1", "node-2"]), json!("node-3"))]
#[case::unlabelled("disk", "DoesNotExist", json!(null), json!("node-1"))]
#[case::impossible("disk", "Exists", json!(null), json!(null))]
#[tokio::test(start_paused = true)]
async fn a_required_node_affinity_is_heeded(
    #[case] key: &str,
    #[case] operator: &str,
    #[case] values: Value,
    #[case] node: Value,
) {
    let cluster = Cluster::start();
    let terms = json!([{ "matchExpressions": [{ "key": key, "operator": operator, "values": values }] }]);
    let required = json!({ "requiredDuringSchedulingIgnoredDuringExecution": { "nodeSelectorTerms": terms } });
    create(&cluster, with(pod("a", json!({})), json!({ "spec": { "affinity": { "nodeAffinity": required } } }))).await;
    settle(&cluster).await;
    assert_eq!(get(&cluster, "po", "a").await["spec"]["nodeName"], node);
}
