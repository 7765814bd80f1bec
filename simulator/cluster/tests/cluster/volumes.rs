//! Volumes that only some nodes can mount.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

async fn start_member(cluster: &Cluster) {
    create(cluster, stateful_set(json!({ "volumeClaimTemplates": claim_templates() }))).await;
    settle(cluster).await;
}

async fn volume(cluster: &Cluster) -> Value {
    get(cluster, "pv", get(cluster, "pvc", "data-db-0").await["spec"]["volumeName"].as_str().unwrap()).await
}

#[tokio::test(start_paused = true)]
async fn a_claim_waits_for_its_first_pod_if_it_was_created_under_the_setting() {
    let cluster = Cluster::start();
    let claim = with(claim_templates()[0].clone(), json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim" }));
    cluster.use_local_volumes(true);
    create(&cluster, renamed(claim.clone(), "data-db-0")).await;
    cluster.use_local_volumes(false);
    create(&cluster, claim).await;
    settle(&cluster).await;
    let phase = async |name: &str| get(&cluster, "pvc", name).await["status"]["phase"].clone();
    assert_eq!([phase("data-db-0").await, phase("data").await], ["Pending", "Bound"]);

    start_member(&cluster).await;
    let (claim, volume) = (get(&cluster, "pvc", "data-db-0").await, volume(&cluster).await);
    assert_eq!([&claim["status"]["phase"], &volume["status"]["phase"]], ["Bound"; 2]);
    assert_eq!(volume["spec"]["claimRef"]["uid"], claim["metadata"]["uid"]);
    assert!(volume["spec"]["local"]["path"].is_string());

    merge(&cluster, "pvc", "data-db-0", json!({ "spec": { "resources": { "requests": { "storage": "2Gi" } } } })).await;
    settle(&cluster).await;
    assert_eq!(self::volume(&cluster).await["spec"]["capacity"]["storage"], "2Gi");
}

#[rstest]
#[case::local(
    Cluster::use_local_volumes,
    ["kubernetes.io/hostname", "node-1"],
    "0/4 nodes are available: 1 node(s) were unschedulable, 3 node(s) had volume node affinity conflict."
)]
#[case::zonal(Cluster::use_zonal_volumes, ["topology.kubernetes.io/zone", "zone-1"], "node-4")]
#[tokio::test(start_paused = true)]
async fn a_pod_follows_its_volume(#[case] mode: fn(&Cluster, bool), #[case] place: [&str; 2], #[case] next: &str) {
    let cluster = Cluster::start();
    cluster.add_node("node-4", "zone-1").unwrap();
    mode(&cluster, true);
    start_member(&cluster).await;
    let terms = json!([{ "matchExpressions": [{ "key": place[0], "operator": "In", "values": [place[1]] }] }]);
    assert_eq!(volume(&cluster).await["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"], terms);
    merge(&cluster, "no", "node-1", json!({ "spec": { "unschedulable": true } })).await;
    delete(&cluster, "po", "db-0").await;
    assert_eq!(placement(&cluster, "db-0").await, next);
}

#[tokio::test(start_paused = true)]
async fn a_member_of_a_lost_node_starts_afresh_once_its_claim_is_deleted() {
    let cluster = Cluster::start();
    cluster.use_local_volumes(true);
    start_member(&cluster).await;
    let old = volume(&cluster).await["metadata"]["name"].as_str().unwrap().to_owned();
    cluster.stop_node("node-1").unwrap();
    delete(&cluster, "no", "node-1").await;
    settle(&cluster).await;
    let refusal = "0/2 nodes are available: 2 node(s) had volume node affinity conflict.";
    assert_eq!(placement(&cluster, "db-0").await, refusal);

    delete(&cluster, "pvc", "data-db-0").await;
    assert_eq!(placement(&cluster, "db-0").await, "node-2");
    assert_eq!(get(&cluster, "pv", &old).await["status"]["phase"], "Released");
    cluster.start_node("node-1").unwrap();
    wait(1).await;
    assert_refused(objects(&cluster, "pv").get(&old).await, 404, "not found");
}

#[tokio::test(start_paused = true)]
async fn no_pod_is_created_while_its_claim_is_terminating() {
    let cluster = Cluster::start();
    start_member(&cluster).await;
    let finalizers = |finalizers: Value| json!({ "metadata": { "finalizers": finalizers } });
    merge(&cluster, "pvc", "data-db-0", finalizers(json!(["example.com/hold"]))).await;
    delete(&cluster, "pvc", "data-db-0").await;
    delete(&cluster, "po", "db-0").await;
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "po").names().await, [""; 0]);
    let message = "create Pod db-0 in StatefulSet db failed error: pvc data-db-0 is being deleted";
    assert_eq!(objects(&cluster, "ev").list().await[0]["message"], message);
    merge(&cluster, "pvc", "data-db-0", finalizers(Value::Null)).await;
    wait(1).await;
    assert!(is_pod_ready(&cluster, "db-0").await);
}
