//! ReplicaSets on their own.

use quorate_simulator::Cluster;
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn pods_are_adopted_released_and_replaced() {
    let cluster = Cluster::start();
    create(&cluster, pod("stray", json!({ "image": "db:0" }))).await;
    create(&cluster, workload("ReplicaSet", json!({ "replicas": 2 }))).await;
    settle(&cluster).await;
    assert_eq!(images(&cluster).await, ["db:0", "db:1"]);

    merge(&cluster, "po", "stray", json!({ "metadata": { "labels": { "app": null } } })).await;
    settle(&cluster).await;
    assert_eq!(images(&cluster).await, ["db:0", "db:1", "db:1"]);
    assert_eq!(get(&cluster, "rs", "db").await["status"]["availableReplicas"], 2);
}

#[tokio::test(start_paused = true)]
async fn a_pod_that_is_not_ready_is_the_first_to_go() {
    for index in 0..3 {
        let cluster = Cluster::start();
        create(&cluster, workload("ReplicaSet", json!({ "replicas": 3 }))).await;
        settle(&cluster).await;
        let mut names = objects(&cluster, "po").names().await;
        cluster.crash_pod("default", &names.remove(index)).unwrap();
        wait(1).await;
        merge(&cluster, "rs", "db", json!({ "spec": { "replicas": 2 } })).await;
        settle(&cluster).await;
        assert_eq!(objects(&cluster, "po").names().await, names);
    }
}
