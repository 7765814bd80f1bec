//! The built-in kinds that the simulator only stores, and what a cluster has from the start.

use super::support::*;

fn autoscaler() -> Value {
    let target = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": "absent" });
    with(object("HorizontalPodAutoscaler", "a"), spec(json!({ "scaleTargetRef": target, "maxReplicas": 3 })))
}

fn ingress(port: Value) -> Value {
    with(
        object("Ingress", "a"),
        spec(json!({ "defaultBackend": { "service": { "name": "a", "port": { "number": port } } } })),
    )
}

fn cron_job(container: Value) -> Value {
    let pod = json!({ "spec": { "restartPolicy": "Never", "containers": [container] } });
    with(
        object("CronJob", "a"),
        spec(json!({ "schedule": "0 0 1 1 *", "jobTemplate": { "spec": { "template": pod } } })),
    )
}

#[rstest]
#[case::autoscaler(autoscaler())]
#[case::ingress(ingress(json!(80)))]
#[case::cron_job(cron_job(json!({ "name": "a", "image": IMAGE })))]
#[tokio::test]
async fn an_object_is_stored_listed_and_deleted(#[case] object: Value) {
    let api = Api::start().await;
    let created = api.create(with(object.clone(), spec(json!({ "unknown": 1 })))).await;
    assert!(created["spec"]["unknown"].is_null(), "{created}");
    assert_eq!(api.names(object["kind"].as_str().unwrap()).await, ["a"]);
    api.delete(&created).await.ok();
    api.until_gone(&created).await;
}

#[rstest]
#[case::a_wrong_type(ingress(json!("http")))]
#[case::a_missing_field(with(autoscaler(), spec(json!({ "maxReplicas": null }))))]
#[case::an_unknown_value(with(cron_job(json!({ "name": "a", "image": IMAGE })), spec(json!({ "concurrencyPolicy": "Maybe" }))))]
#[tokio::test]
async fn the_schema_refuses(#[case] object: Value) {
    let reply = Api::rehearse().await.post(object).await;
    assert!([400, 422].contains(&reply.code), "{reply:?}");
}

#[tokio::test]
async fn a_list_in_it_merges_by_its_key() {
    let api = Api::start().await;
    let created = api.create(cron_job(json!({ "name": "a", "image": IMAGE }))).await;
    let patched = api.strategic(&created, cron_job(json!({ "name": "b", "image": IMAGE }))).await.ok();
    assert_eq!(items(&patched["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]).len(), 2);
}

#[tokio::test]
async fn a_cluster_starts_with_its_system_namespace_and_administrator_role() {
    let api = Api::rehearse().await;
    api.read(&object("Namespace", "kube-system")).await;
    assert_eq!(api.read(&object("ClusterRole", "cluster-admin")).await["rules"][0]["verbs"], json!(["*"]));
}

#[tokio::test]
async fn a_binding_gives_a_pod_its_node_once() {
    let api = Api::start().await;
    let unplaced = json!({ "schedulerName": "none", "nodeSelector": { "no": "node" }, "containers": [{ "name": "a", "image": IMAGE }] });
    let pod = api.create(with(object("Pod", "a"), spec(unplaced))).await;
    let binding = with(object("Binding", "a"), json!({ "target": { "kind": "Node", "name": "elsewhere" } }));
    api.create(binding.clone()).await;
    assert_eq!(api.read(&pod).await["spec"]["nodeName"], "elsewhere");
    api.post(binding).await.refused(409, "Conflict", "already assigned");
}
