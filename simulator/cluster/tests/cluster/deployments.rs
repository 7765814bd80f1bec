//! Deployments: their rollouts, their history and their status.

use quorate_simulator::{Cluster, Verb};
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const REVISION: &str = "deployment.kubernetes.io/revision";

async fn cluster_with(spec: Value) -> Cluster {
    let cluster = Cluster::start();
    create(&cluster, workload("Deployment", spec)).await;
    settle(&cluster).await;
    cluster
}

async fn edit(cluster: &Cluster, patch: Value) {
    merge(cluster, "deploy", "db", patch).await;
    settle(cluster).await;
}

fn image(image: &str) -> Value {
    running(json!({ "image": image }))
}

fn broken() -> Value {
    running(json!({ "image": "db:broken", "envFrom": [{ "configMapRef": { "name": "absent" } }] }))
}

/// The size of each ReplicaSet, by revision.
async fn sizes(cluster: &Cluster) -> Value {
    let sets = objects(cluster, "rs").list().await;
    let revision = |set: &Value| set["metadata"]["annotations"][REVISION].as_str().unwrap().to_owned();
    sets.iter().map(|set| (revision(set), set["spec"]["replicas"].clone())).collect()
}

/// The reasons of Available and Progressing.
async fn reasons(cluster: &Cluster) -> [Value; 2] {
    let deployment = get(cluster, "deploy", "db").await;
    ["Available", "Progressing"].map(|type_| condition(&deployment, type_)["reason"].clone())
}

#[rstest]
#[case::by_default(json!({}), (8, 13))]
#[case::only_surging(json!({ "maxSurge": 1, "maxUnavailable": 0 }), (10, 11))]
#[case::never_surging(json!({ "maxSurge": 0, "maxUnavailable": "30%" }), (7, 10))]
#[case::rounded_to_nothing(json!({ "maxSurge": 0, "maxUnavailable": "1%" }), (9, 10))]
#[tokio::test(start_paused = true)]
async fn a_rolling_update_uses_its_bounds_and_keeps_them(#[case] bounds: Value, #[case] expected: (usize, usize)) {
    let cluster = cluster_with(json!({ "replicas": 10, "strategy": { "rollingUpdate": bounds } })).await;
    let from = cluster.changes(0).len();
    edit(&cluster, image("db:2")).await;
    assert_eq!(fewest_ready_and_most_pods(&cluster, from), expected);
    assert_eq!(images(&cluster).await, ["db:2"; 10]);
    assert_eq!(sizes(&cluster).await, json!({ "1": 0, "2": 10 }));
}

#[tokio::test(start_paused = true)]
async fn a_new_pod_counts_only_after_min_ready_seconds() {
    let cluster = cluster_with(json!({ "minReadySeconds": 30 })).await;
    merge(&cluster, "deploy", "db", image("db:2")).await;
    wait(28).await;
    assert_eq!(images(&cluster).await, ["db:1", "db:2"]);
    wait(5).await;
    assert_eq!(images(&cluster).await, ["db:2"]);
}

#[tokio::test(start_paused = true)]
async fn a_stuck_rollout_times_out_and_a_revert_revives_the_old_set() {
    let cluster = cluster_with(json!({ "replicas": 4 })).await;
    edit(&cluster, broken()).await;
    assert_eq!(sizes(&cluster).await, json!({ "1": 3, "2": 2 }));
    assert_eq!(reasons(&cluster).await, ["MinimumReplicasAvailable", "ReplicaSetUpdated"]);
    wait(600).await;
    assert_eq!(reasons(&cluster).await, ["MinimumReplicasAvailable", "ProgressDeadlineExceeded"]);

    edit(&cluster, json!({ "spec": { "replicas": 8 } })).await;
    assert_eq!(sizes(&cluster).await, json!({ "1": 6, "2": 4 }));

    let from = cluster.changes(0).len();
    edit(&cluster, image("db:1")).await;
    assert_eq!(sizes(&cluster).await, json!({ "2": 0, "3": 8 }));
    assert_eq!(fewest_ready_and_most_pods(&cluster, from).0, 6);
    assert_eq!(get(&cluster, "deploy", "db").await["metadata"]["annotations"][REVISION], "3");
    assert_eq!(reasons(&cluster).await, ["MinimumReplicasAvailable", "NewReplicaSetAvailable"]);
}

#[tokio::test(start_paused = true)]
async fn pods_that_never_worked_are_replaced() {
    let cluster = cluster_with(with(broken()["spec"].clone(), json!({ "replicas": 3 }))).await;
    assert_eq!(reasons(&cluster).await[0], "MinimumReplicasUnavailable");
    edit(&cluster, image("db:2")).await;
    assert_eq!(images(&cluster).await, ["db:2"; 3]);
}

#[tokio::test(start_paused = true)]
async fn an_annotation_is_handed_down_without_a_rollout() {
    let cluster = cluster_with(json!({})).await;
    let from = cluster.changes(0).len();
    edit(&cluster, json!({ "metadata": { "annotations": { "note": "x" } } })).await;
    assert_eq!(objects(&cluster, "rs").list().await[0]["metadata"]["annotations"]["note"], "x");
    assert_eq!(get(&cluster, "deploy", "db").await["status"]["observedGeneration"], 2);
    assert!(cluster.changes(from).iter().all(|change| change.verb == Verb::Updated && change.kind != "Pod"));
}

#[tokio::test(start_paused = true)]
async fn applying_the_same_manifest_again_changes_nothing() {
    let cluster = Cluster::start();
    let deployments = objects(&cluster, "deploy");
    deployments.apply("me", workload("Deployment", json!({}))).await.unwrap();
    settle(&cluster).await;
    let from = cluster.changes(0).len();
    deployments.apply("me", workload("Deployment", json!({}))).await.unwrap();
    wait(3600).await;
    assert_eq!(cluster.changes(from), []);
}
