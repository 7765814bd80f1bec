//! ReplicaSets on their own.

use quorate_simulator::Cluster;
use serde_json::json;

use crate::support::*;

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
