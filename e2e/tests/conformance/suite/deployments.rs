//! What the Deployment and ReplicaSet controllers do, and in which order.

use super::support::*;

const REVISION: &str = "deployment.kubernetes.io/revision";

async fn ready(replicas: u32, patch: Value) -> (Api, Value) {
    let api = Api::start().await;
    let created = api.create(deployment(with(json!({ "replicas": replicas }), patch))).await;
    let deployment = api.until(&created, |it| condition(it, "Progressing")["reason"] == "NewReplicaSetAvailable").await;
    (api, deployment)
}

fn bounds(surge: u32, unavailable: u32) -> Value {
    json!({ "strategy": { "rollingUpdate": { "maxSurge": surge, "maxUnavailable": unavailable } } })
}

/// Waits until the ReplicaSets are these: for each release, its revision and its size.
async fn until_sets(api: &Api, expected: Value) {
    let describe = |set: &Value| {
        let revision = &set["metadata"]["annotations"][REVISION];
        (release_of(&set["spec"]["template"]).to_owned(), json!([revision, set["spec"]["replicas"]]))
    };
    eventually(async || api.all("ReplicaSet").await.iter().map(describe).collect::<Value>(), |it| *it == expected)
        .await;
}

#[tokio::test]
async fn pods_run_through_a_hashed_replica_set() {
    let (api, deployment) = ready(1, json!({})).await;
    let (set, pod) = (api.all("ReplicaSet").await.remove(0), api.all("Pod").await.remove(0));
    let labels = json!({ "app": "db", "pod-template-hash": name(&set).strip_prefix("db-").unwrap() });
    assert_eq!(
        [&set["metadata"]["labels"], &set["spec"]["selector"]["matchLabels"], &pod["metadata"]["labels"]],
        [&labels; 3]
    );
    let annotations = json!({
        REVISION: "1",
        "deployment.kubernetes.io/desired-replicas": "1",
        "deployment.kubernetes.io/max-replicas": "2",
    });
    assert_includes(&set, meta(json!({ "annotations": annotations, "ownerReferences": controlled_by(&deployment) })));
    assert_includes(
        &pod,
        meta(json!({ "generateName": format!("{}-", name(&set)), "ownerReferences": controlled_by(&set) })),
    );
    assert_includes(&deployment, meta(json!({ "annotations": { REVISION: "1" }, "generation": 1 })));
    let counts = json!({ "observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1 });
    assert_eq!(without(&deployment["status"], &["conditions"]), counts);
    assert_includes(
        condition(&deployment, "Available"),
        json!({ "status": "True", "reason": "MinimumReplicasAvailable" }),
    );
}

#[tokio::test]
async fn with_a_surge_each_new_pod_is_ready_before_an_old_one_stops() {
    let (api, deployment) = ready(2, bounds(1, 0)).await;
    let mut pods = api.follow("Pod").await;
    api.merge(&deployment, spec(running(release("v2")))).await.ok();
    // The second new pod is made at about the time that the first old one stops.
    pods.expect_steps_of(release_of, &["made", "gone"], &["ready v2", "stopping v1", "ready v2", "stopping v1"]).await;
    until_sets(&api, json!({ "v1": ["1", 0], "v2": ["2", 2] })).await;
}

#[tokio::test]
async fn without_a_surge_an_old_pod_stops_before_each_new_one_is_made() {
    let (api, deployment) = ready(2, bounds(0, 1)).await;
    let mut pods = api.follow("Pod").await;
    api.merge(&deployment, spec(running(release("v2")))).await.ok();
    pods.expect_steps_of(release_of, &["made", "gone"], &["stopping v1", "ready v2", "stopping v1", "ready v2"]).await;
}

#[tokio::test]
async fn recreate_waits_until_the_old_pods_have_ended() {
    let slow =
        json!({ "template": { "spec": { "terminationGracePeriodSeconds": 2 } }, "strategy": { "type": "Recreate" } });
    let (api, deployment) = ready(1, with(slow, running(Act::IgnoreSigterm.command()))).await;
    let mut pods = api.follow("Pod").await;
    api.merge(&deployment, spec(running(release("v2")))).await.ok();
    pods.expect_steps_of(release_of, &["gone"], &["stopping v1", "made v2"]).await;
    assert!(pods.known.values().all(|pod| release_of(pod) == "v2" || pod["status"]["phase"] == "Failed"));
}

#[tokio::test]
async fn a_stuck_rollout_keeps_the_old_pod_and_times_out_and_a_revert_revives_the_old_set() {
    let (api, deployment) = ready(1, json!({})).await;
    let broken = with(running(with(release("v2"), never_ready())), json!({ "progressDeadlineSeconds": 2 }));
    api.merge(&deployment, spec(broken)).await.ok();
    let stuck = api.until(&deployment, |it| condition(it, "Progressing")["reason"] == "ProgressDeadlineExceeded").await;
    assert!(holds(&stuck, "Available") && !holds(&stuck, "Progressing"));
    api.until_status(&deployment, json!({ "replicas": 2, "updatedReplicas": 1, "unavailableReplicas": 1 })).await;
    until_sets(&api, json!({ "v1": ["1", 1], "v2": ["2", 1] })).await;
    api.merge(&deployment, spec(running(json!({})))).await.ok();
    until_sets(&api, json!({ "v1": ["3", 1], "v2": ["2", 0] })).await;
}

#[tokio::test]
async fn a_paused_deployment_scales_and_does_not_roll() {
    let (api, deployment) = ready(0, json!({})).await;
    api.merge(&deployment, spec(with(json!({ "paused": true, "replicas": 1 }), running(release("v2"))))).await.ok();
    let paused = api.until_status(&deployment, json!({ "replicas": 1, "updatedReplicas": null })).await;
    assert_includes(condition(&paused, "Progressing"), json!({ "status": "Unknown", "reason": "DeploymentPaused" }));
    until_sets(&api, json!({ "v1": ["1", 1] })).await;
    api.merge(&deployment, spec(json!({ "paused": false }))).await.ok();
    until_sets(&api, json!({ "v1": ["1", 0], "v2": ["2", 1] })).await;
}

#[tokio::test]
async fn history_is_kept_up_to_its_limit() {
    let (api, deployment) = ready(0, json!({ "revisionHistoryLimit": 1 })).await;
    // Sets may be ranked by their creation times, which have whole seconds.
    linger().await;
    api.merge(&deployment, spec(running(release("v2")))).await.ok();
    until_sets(&api, json!({ "v1": ["1", 0], "v2": ["2", 0] })).await;
    api.merge(&deployment, spec(running(release("v3")))).await.ok();
    until_sets(&api, json!({ "v2": ["2", 0], "v3": ["3", 0] })).await;
}

#[tokio::test]
async fn a_replica_set_adopts_a_stray_and_replaces_one_that_leaves() {
    let api = Api::start().await;
    let stray = api.create(parked_pod("stray")).await;
    // A real controller that has not yet seen the stray would make a pod of its own.
    linger().await;
    let set = api.create(workload("ReplicaSet", json!({ "template": { "spec": parked_pod("")["spec"] } }))).await;
    api.until(&stray, |pod| pod["metadata"]["ownerReferences"] == controlled_by(&set)).await;
    assert_eq!(api.names("Pod").await, ["stray"]);
    api.merge(&stray, meta(json!({ "labels": null }))).await.ok();
    api.until(&stray, |pod| pod["metadata"]["ownerReferences"].is_null()).await;
    eventually(async || api.labels("app=db").names("Pod").await, |names| names.len() == 1).await;
}
