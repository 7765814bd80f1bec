//! What the StatefulSet controller does, and in which order.

use super::support::*;

/// A set of that many ready pods.
async fn ready(replicas: u32, patch: Value) -> (Api, Value) {
    let api = Api::start().await;
    let created = api.create(stateful_set(with(json!({ "replicas": replicas }), patch))).await;
    let set = api.until_status(&created, json!({ "availableReplicas": replicas })).await;
    (api, set)
}

async fn releases(api: &Api) -> Vec<String> {
    api.all("Pod").await.iter().map(|pod| release_of(pod).to_owned()).collect()
}

#[tokio::test]
async fn ordered_pods_come_from_the_bottom_and_go_from_the_top_one_at_a_time() {
    let api = Api::start().await;
    let mut pods = api.follow("Pod").await;
    let set = api.create(stateful_set(json!({ "replicas": 3 }))).await;
    pods.expect_steps(&["made db-0", "ready db-0", "made db-1", "ready db-1", "made db-2", "ready db-2"]).await;
    api.merge(&set, spec(json!({ "replicas": 1 }))).await.ok();
    pods.expect_steps(&["stopping db-2", "gone db-2", "stopping db-1", "gone db-1"]).await;
}

#[rstest]
#[case::ordered("OrderedReady", &["db-0"])]
#[case::parallel("Parallel", &["db-0", "db-1"])]
#[tokio::test]
async fn an_unready_pod_holds_up_the_next_only_in_order(#[case] policy: &str, #[case] expected: &[&str]) {
    let api = Api::start().await;
    api.create(stateful_set(with(json!({ "replicas": 2, "podManagementPolicy": policy }), running(never_ready()))))
        .await;
    api.until(&object("Pod", "db-0"), |pod| pod["status"]["phase"] == "Running").await;
    linger().await;
    assert_eq!(api.names("Pod").await, expected);
}

#[tokio::test]
async fn pods_have_an_identity_and_the_status_counts_them() {
    let (api, set) = ready(1, json!({ "ordinals": { "start": 4 } })).await;
    let revision = api.names("ControllerRevision").await.remove(0);
    let status = json!({
        "observedGeneration": 1, "collisionCount": 0,
        "replicas": 1, "readyReplicas": 1, "availableReplicas": 1, "currentReplicas": 1, "updatedReplicas": 1,
        "currentRevision": revision, "updateRevision": revision,
    });
    assert_eq!(set["status"], status);
    let pod = api.read(&object("Pod", "db-4")).await;
    let labels = json!({
        "app": "db",
        "apps.kubernetes.io/pod-index": "4",
        "controller-revision-hash": revision,
        "statefulset.kubernetes.io/pod-name": "db-4",
    });
    assert_eq!([&pod["metadata"]["labels"], &pod["metadata"]["ownerReferences"]], [&labels, &controlled_by(&set)]);
    assert_includes(&pod, spec(json!({ "hostname": "db-4", "subdomain": "db" })));
}

#[tokio::test]
async fn a_rolling_update_goes_from_the_top_one_at_a_time() {
    let (api, set) = ready(2, json!({ "podManagementPolicy": "Parallel" })).await;
    let mut pods = api.follow("Pod").await;
    api.merge(&set, spec(running(release("v2")))).await.ok();
    pods.expect_steps(&["stopping db-1", "gone db-1", "made db-1", "ready db-1"]).await;
    pods.expect_steps(&["stopping db-0", "gone db-0", "made db-0", "ready db-0"]).await;
    let updated = api.until_status(&set, json!({ "currentReplicas": 2, "updatedReplicas": 2 })).await;
    assert_eq!(updated["status"]["currentRevision"], updated["status"]["updateRevision"]);
    assert_ne!(updated["status"]["currentRevision"], set["status"]["currentRevision"]);
}

#[tokio::test]
async fn a_pod_below_the_partition_keeps_its_revision_even_when_made_again() {
    let (api, set) = ready(2, json!({ "updateStrategy": { "rollingUpdate": { "partition": 1 } } })).await;
    let mut pods = api.follow("Pod").await;
    api.merge(&set, spec(running(release("v2")))).await.ok();
    pods.expect_steps(&["stopping db-1", "gone db-1", "made db-1", "ready db-1"]).await;
    api.delete(&object("Pod", "db-0")).await.ok();
    pods.expect_steps(&["stopping db-0", "gone db-0", "made db-0"]).await;
    assert_eq!(releases(&api).await, ["v1", "v2"]);
    api.until_status(&set, json!({ "currentReplicas": 1, "updatedReplicas": 1 })).await;
}

#[tokio::test]
async fn an_ordered_update_stops_at_an_unready_pod_and_a_revert_does_not_free_it() {
    let (api, set) = ready(2, json!({})).await;
    let mut pods = api.follow("Pod").await;
    api.merge(&set, spec(running(with(release("v2"), never_ready())))).await.ok();
    pods.expect_steps(&["stopping db-1", "gone db-1", "made db-1"]).await;
    api.merge(&set, spec(running(json!({})))).await.ok();
    api.until_status(&set, json!({ "updateRevision": set["status"]["updateRevision"] })).await;
    linger().await;
    assert_eq!(releases(&api).await, ["v1", "v2"]);
    assert!(!api.all("Pod").await.iter().any(is_terminating));
}

#[tokio::test]
async fn on_delete_updates_only_what_is_deleted_and_never_moves_the_current_revision() {
    let (api, set) = ready(1, json!({ "updateStrategy": { "type": "OnDelete" } })).await;
    api.merge(&set, spec(running(release("v2")))).await.ok();
    api.until_status(&set, json!({ "updatedReplicas": null, "currentReplicas": 1 })).await;
    assert_eq!(releases(&api).await, ["v1"]);
    api.delete(&object("Pod", "db-0")).await.ok();
    let updated = api.until_status(&set, json!({ "updatedReplicas": 1, "readyReplicas": 1 })).await;
    assert_eq!(releases(&api).await, ["v2"]);
    assert_eq!(updated["status"]["currentRevision"], set["status"]["currentRevision"]);
}

#[tokio::test]
async fn an_earlier_template_revives_its_revision() {
    let (api, set) = ready(0, json!({})).await;
    for container in [release("v2"), json!({})] {
        api.merge(&set, spec(running(container))).await.ok();
        api.until_status(&set, idle()).await;
    }
    let first = object("ControllerRevision", set["status"]["updateRevision"].as_str().unwrap());
    assert_eq!(api.read(&first).await["revision"], 3);
    assert_eq!(api.names("ControllerRevision").await.len(), 2);
}

#[tokio::test]
async fn a_claim_outlasts_its_pod_and_its_set() {
    let (api, set) = ready(1, with_claims()).await;
    let claim = api.read(&object("PersistentVolumeClaim", "data-db-0")).await;
    assert_includes(&claim, meta(json!({ "labels": { "app": "db" }, "ownerReferences": null })));
    let pod = api.read(&object("Pod", "db-0")).await;
    assert_eq!(
        pod["spec"]["volumes"][0],
        json!({ "name": "data", "persistentVolumeClaim": { "claimName": "data-db-0" } })
    );
    api.delete(&set).await.ok();
    api.until_gone(&pod).await;
    assert_eq!(api.read(&claim).await["metadata"], claim["metadata"]);
}

#[tokio::test]
async fn claims_can_go_with_their_pods_and_their_set() {
    let policy = json!({ "persistentVolumeClaimRetentionPolicy": { "whenScaled": "Delete", "whenDeleted": "Delete" } });
    let (api, set) = ready(2, with(with_claims(), policy)).await;
    api.merge(&set, spec(json!({ "replicas": 1 }))).await.ok();
    api.until_gone(&object("PersistentVolumeClaim", "data-db-1")).await;
    let kept = api.read(&object("PersistentVolumeClaim", "data-db-0")).await;
    assert_eq!(kept["metadata"]["ownerReferences"], controlled_by(&set));
    api.delete(&set).await.ok();
    api.until_gone(&kept).await;
}

#[tokio::test]
async fn a_new_set_adopts_the_orphans_of_the_old() {
    let (api, old) = ready(1, json!({})).await;
    let pod = api.read(&object("Pod", "db-0")).await;
    api.delete_with(&old, json!({ "propagationPolicy": "Orphan" })).await.ok();
    api.until_gone(&old).await;
    let new = api.create(stateful_set(json!({}))).await;
    api.until_status(&new, json!({ "readyReplicas": 1, "updateRevision": old["status"]["updateRevision"] })).await;
    assert_includes(&api.read(&pod).await, meta(json!({ "uid": uid(&pod), "ownerReferences": controlled_by(&new) })));
}
