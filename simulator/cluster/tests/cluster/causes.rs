//! What the cluster says about a pod that cannot be created or started, and about a resource that has no status yet.

use futures::{StreamExt, TryStreamExt};
use kube::api::{ListParams, WatchEvent, WatchParams};
use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

async fn events(cluster: &Cluster, fields: &str) -> Vec<Value> {
    let found = objects(cluster, "ev").0.list(&ListParams::default().fields(fields)).await.unwrap();
    found.iter().map(|event| json!(event)).collect()
}

#[rstest]
#[case::a_pod("pods", "create Pod db-0 in StatefulSet db failed error: pods \"db-0\" is forbidden")]
#[case::a_claim("pvc", "create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: ")]
#[tokio::test(start_paused = true)]
async fn a_refused_creation_is_reported_ever_more_rarely(#[case] kind: &str, #[case] message: &str) {
    let cluster = Cluster::start();
    cluster.exhaust_quota(kind, true).unwrap();
    let set = create(&cluster, stateful_set(json!({ "volumeClaimTemplates": claim_templates() }))).await;
    wait(70).await;
    let found = events(&cluster, "reason=FailedCreate,involvedObject.kind=StatefulSet").await;
    let event = found.iter().find(|event| event["message"].as_str().unwrap().starts_with(message)).unwrap();
    assert_eq!([&event["type"], &event["involvedObject"]["name"]], ["Warning", "db"]);
    assert_eq!(event["involvedObject"]["uid"], set["metadata"]["uid"]);
    assert_eq!([&event["count"], &event["lastTimestamp"]], [&json!(7), &json!("2025-01-01T00:01:03Z")]);
    assert_eq!(events(&cluster, "involvedObject.kind=Pod").await.len(), 0);

    settle(&cluster).await;
    cluster.exhaust_quota(kind, false).unwrap();
    wait(1).await;
    assert!(is_pod_ready(&cluster, "db-0").await);
}

#[rstest]
#[case::a_secret(json!({ "secret": { "secretName": "x" } }), r#"failed for volume "v" : secret "x" not found"#)]
#[case::a_config_map(json!({ "configMap": { "name": "x" } }), r#"failed for volume "v" : configmap "x" not found"#)]
#[case::a_claim(json!({ "persistentVolumeClaim": { "claimName": "x" } }), r#"persistentvolumeclaim "x" not found"#)]
#[tokio::test(start_paused = true)]
async fn a_watcher_hears_of_a_failed_mount(#[case] source: Value, #[case] message: &str) {
    let cluster = Cluster::start();
    let params = WatchParams::default().fields("reason=FailedMount,involvedObject.kind=Pod");
    let all = objects(&cluster, "ev");
    let mut watch = all.0.watch(&params, "0").await.unwrap().boxed();
    create(&cluster, with(pod("unplaced", json!({})), json!({ "spec": { "nodeSelector": { "a": "b" } } }))).await;
    let volumes = json!([with(source, json!({ "name": "v" }))]);
    create(&cluster, with(pod_on("a", "node-1"), json!({ "spec": { "volumes": volumes } }))).await;
    let Some(WatchEvent::Added(event)) = watch.try_next().await.unwrap() else { panic!("expected a new Event") };
    assert!(event.data["message"].as_str().unwrap().ends_with(message), "{event:?}");
    settle(&cluster).await;
    assert!(events(&cluster, "reason=FailedMount").await[0]["count"].as_u64() > Some(1));
}

#[tokio::test(start_paused = true)]
async fn a_container_waits_for_its_image() {
    let cluster = Cluster::start();
    cluster.set_missing_image("db:1", true);
    create(&cluster, pod("a", json!({}))).await;
    for (seconds, reason) in [(1, "ErrImagePull"), (60, "ImagePullBackOff")] {
        wait(seconds).await;
        let status = &get(&cluster, "po", "a").await["status"];
        let waiting = &status["containerStatuses"][0]["state"]["waiting"];
        assert_eq!([&status["phase"], &waiting["reason"]], ["Pending", reason]);
        assert!(waiting["message"].as_str().unwrap().contains("db:1: not found"));
    }
    cluster.set_missing_image("db:1", false);
    wait(6).await;
    assert!(is_pod_ready(&cluster, "a").await);
}

#[tokio::test(start_paused = true)]
async fn a_new_resource_has_the_default_status() {
    let cluster = Cluster::api_only();
    let (mut crd, default) = (definition(json!({ "type": "object" })), json!({ "observedGeneration": -1 }));
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["default"] = default.clone();
    create(&cluster, crd).await;
    let widget = json!({ "apiVersion": "example.com/v1", "kind": "Widget", "status": { "observedGeneration": 7 } });
    assert_eq!(create(&cluster, renamed(widget.clone(), "a")).await["status"], default);
    objects(&cluster, "wd").apply("me", renamed(widget, "b")).await.unwrap();
    assert_eq!(get(&cluster, "wd", "b").await["status"], default);
}
