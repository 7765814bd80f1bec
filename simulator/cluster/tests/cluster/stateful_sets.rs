//! The StatefulSet controller.

use quorate_simulator::Cluster;
use serde_json::{Value, json};

use crate::{puppet::Puppet, support::*};

async fn settled(spec: Value) -> Cluster {
    let cluster = Cluster::start();
    create(&cluster, stateful_set(with(json!({ "replicas": 3 }), spec))).await;
    settle(&cluster).await;
    cluster
}

/// Patches the set, and returns what then happened to its pods.
async fn edit(cluster: &Cluster, patch: Value) -> Vec<String> {
    let from = cluster.changes(0).len();
    merge(cluster, "sts", "db", patch).await;
    settle(cluster).await;
    comings_and_goings(cluster, from)
}

async fn images(cluster: &Cluster) -> Vec<Value> {
    objects(cluster, "po").list().await.iter().map(|pod| pod["spec"]["containers"][0]["image"].clone()).collect()
}

#[tokio::test(start_paused = true)]
async fn scaling_goes_from_the_top_and_keeps_the_claims() {
    let cluster = settled(json!({ "volumeClaimTemplates": claim_templates() })).await;
    let puppet = Puppet::default().install(&cluster);
    let claim = get(&cluster, "pvc", "data-db-2").await;
    assert_eq!([&claim["status"]["phase"], &claim["status"]["capacity"]["storage"]], ["Bound", "1536Mi"]);
    assert_eq!(edit(&cluster, json!({ "spec": { "replicas": 1 } })).await, ["-db-2", "-db-1"]);
    assert_eq!(edit(&cluster, json!({ "spec": { "replicas": 3 } })).await, ["+db-1", "+db-2"]);
    assert_eq!(json!(puppet.lock().starts[1].claim_uids()), json!([claim["metadata"]["uid"]]));
}

#[tokio::test(start_paused = true)]
async fn a_deleted_claim_outlasts_its_pod_and_is_then_made_afresh() {
    let cluster = settled(json!({ "volumeClaimTemplates": claim_templates() })).await;
    let uid = async || get(&cluster, "pvc", "data-db-0").await["metadata"]["uid"].clone();
    let first = uid().await;
    delete(&cluster, "pvc", "data-db-0").await;
    settle(&cluster).await;
    assert_eq!(uid().await, first);
    delete(&cluster, "po", "db-0").await;
    settle(&cluster).await;
    assert_ne!(uid().await, first);
    assert_eq!(get(&cluster, "sts", "db").await["status"]["readyReplicas"], 3);
}

#[tokio::test(start_paused = true)]
async fn a_rolling_update_stops_at_the_partition_and_a_rollback_revives_the_revision() {
    let cluster = settled(json!({ "updateStrategy": { "rollingUpdate": { "partition": 1 } } })).await;
    assert_eq!(edit(&cluster, running(json!({ "image": "db:2" }))).await, ["-db-2", "+db-2", "-db-1", "+db-1"]);
    delete(&cluster, "po", "db-0").await;
    settle(&cluster).await;
    assert_eq!(images(&cluster).await, ["db:1", "db:2", "db:2"]);
    let status = &get(&cluster, "sts", "db").await["status"];
    assert_eq!([&status["currentReplicas"], &status["updatedReplicas"]], [1, 2]);

    edit(&cluster, json!({ "spec": { "updateStrategy": { "rollingUpdate": { "partition": 0 } } } })).await;
    assert_eq!(get(&cluster, "sts", "db").await["status"]["currentRevision"], status["updateRevision"]);
    edit(&cluster, running(json!({}))).await;
    assert_eq!(get(&cluster, "controllerrevisions", status["currentRevision"].as_str().unwrap()).await["revision"], 3);
}

#[tokio::test(start_paused = true)]
async fn pods_become_available_after_min_ready_seconds() {
    let cluster = Cluster::start();
    create(&cluster, stateful_set(json!({ "minReadySeconds": 20 }))).await;
    for available in [0, 1] {
        wait(15).await;
        let status = &get(&cluster, "sts", "db").await["status"];
        assert_eq!([&status["readyReplicas"], &status["availableReplicas"]], [1, available]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_set_that_is_made_again_adopts_its_orphans_and_restarts_none() {
    let cluster = settled(json!({})).await;
    let from = cluster.changes(0).len();
    objects(&cluster, "sts").delete("db", kube::api::DeleteParams::orphan()).await.unwrap();
    settle(&cluster).await;
    create(&cluster, stateful_set(json!({ "replicas": 3 }))).await;
    settle(&cluster).await;
    assert_eq!(comings_and_goings(&cluster, from), [""; 0]);
    assert_eq!(get(&cluster, "sts", "db").await["status"]["updatedReplicas"], 3);
}
