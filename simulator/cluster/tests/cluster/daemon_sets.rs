//! DaemonSets: placement, updates and status.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

async fn cluster_with(spec: Value) -> Cluster {
    let cluster = Cluster::start();
    create(&cluster, workload("DaemonSet", spec)).await;
    settle(&cluster).await;
    cluster
}

async fn edit(cluster: &Cluster, kind: &str, name: &str, patch: Value) {
    merge(cluster, kind, name, patch).await;
    settle(cluster).await;
}

async fn nodes_in_use(cluster: &Cluster) -> Vec<Value> {
    objects(cluster, "po").list().await.iter().map(|pod| pod["spec"]["nodeName"].clone()).collect()
}

#[tokio::test(start_paused = true)]
async fn pods_follow_the_nodes_that_match() {
    let cluster = cluster_with(json!({ "template": { "spec": { "nodeSelector": { "disk": "ssd" } } } })).await;
    assert_eq!(get(&cluster, "ds", "db").await["status"]["desiredNumberScheduled"], 0);
    let disk = |disk| json!({ "metadata": { "labels": { "disk": disk } }, "spec": { "unschedulable": true } });
    edit(&cluster, "no", "node-2", disk("ssd")).await;
    assert_eq!(nodes_in_use(&cluster).await, ["node-2"]);
    edit(&cluster, "no", "node-3", disk("ssd")).await;
    edit(&cluster, "no", "node-2", disk("hdd")).await;
    assert_eq!(nodes_in_use(&cluster).await, ["node-3"]);
    assert_eq!(
        get(&cluster, "ds", "db").await["status"],
        json!({
            "observedGeneration": 1, "desiredNumberScheduled": 1, "currentNumberScheduled": 1, "numberMisscheduled": 0,
            "numberReady": 1, "numberAvailable": 1, "updatedNumberScheduled": 1,
        })
    );
}

#[rstest]
#[case::by_default(json!({}), 2)]
#[case::rounded_up(json!({ "maxUnavailable": "50%" }), 1)]
#[tokio::test(start_paused = true)]
async fn a_rolling_update_keeps_its_bound(#[case] bounds: Value, #[case] fewest_ready: usize) {
    let cluster = cluster_with(json!({ "updateStrategy": { "rollingUpdate": bounds } })).await;
    let from = cluster.changes(0).len();
    edit(&cluster, "ds", "db", running(json!({ "image": "db:2" }))).await;
    assert_eq!(fewest_ready_and_most_pods(&cluster, from), (fewest_ready, 3));
    assert_eq!(images(&cluster).await, ["db:2"; 3]);
    assert_eq!(objects(&cluster, "controllerrevisions").names().await.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_broken_update_stops_at_one_node_and_can_be_reverted() {
    let cluster = cluster_with(json!({})).await;
    let broken = json!({ "image": "db:2", "envFrom": [{ "configMapRef": { "name": "absent" } }] });
    edit(&cluster, "ds", "db", running(broken)).await;
    assert_eq!(images(&cluster).await, ["db:1", "db:1", "db:2"]);
    assert_eq!(get(&cluster, "ds", "db").await["status"]["numberUnavailable"], 1);
    let from = cluster.changes(0).len();
    edit(&cluster, "ds", "db", running(json!({}))).await;
    assert_eq!(images(&cluster).await, ["db:1"; 3]);
    assert_eq!(comings_and_goings(&cluster, from).len(), 2);
}

#[tokio::test(start_paused = true)]
async fn on_delete_updates_only_the_pods_that_are_deleted() {
    let cluster = cluster_with(json!({ "updateStrategy": { "type": "OnDelete" } })).await;
    edit(&cluster, "ds", "db", running(json!({ "image": "db:2" }))).await;
    delete(&cluster, "po", &objects(&cluster, "po").names().await[0]).await;
    settle(&cluster).await;
    assert_eq!(images(&cluster).await, ["db:1", "db:1", "db:2"]);
    assert_eq!(get(&cluster, "ds", "db").await["status"]["updatedNumberScheduled"], 1);
}
