//! ResourceQuotas.

use super::support::*;

async fn limited(hard: Value) -> (Api, Value) {
    let api = Api::start().await;
    let quota = api.create(with(object("ResourceQuota", "q"), spec(json!({ "hard": hard })))).await;
    let is_counted =
        |it: &Value| it["status"]["used"].as_object().map(|used| used.len()) == hard.as_object().map(|it| it.len());
    let quota = api.until(&quota, is_counted).await;
    (api, quota)
}

/// It never gets a node, so nothing runs.
fn pod_with(name: &str, resources: Value) -> Value {
    let container = json!({ "name": "main", "image": IMAGE, "resources": resources });
    with(object("Pod", name), spec(json!({ "containers": [container], "nodeSelector": { "no": "node" } })))
}

#[tokio::test]
async fn objects_are_counted_and_a_deletion_makes_room() {
    let (api, quota) = limited(json!({ "count/secrets": "1" })).await;
    api.create(secret("a")).await;
    let message = "exceeded quota: q, requested: count/secrets=1, used: count/secrets=1, limited: count/secrets=1";
    api.post(secret("b")).await.refused(403, "Forbidden", message);
    api.until(&quota, |it| it["status"]["used"]["count/secrets"] == "1").await;
    api.delete(&secret("a")).await.ok();
    api.until(&quota, |it| it["status"]["used"]["count/secrets"] == "0").await;
    // The real API server admits by its cached copy of the quota, which may be behind.
    eventually(async || api.post(secret("b")).await, |reply| reply.code != 403).await.with_code(201);
}

#[tokio::test]
async fn every_container_must_state_what_is_limited() {
    let (api, _) = limited(json!({ "limits.cpu": "1", "memory": "1Gi" })).await;
    let message = "failed quota: q: must specify limits.cpu for: main; memory for: main";
    api.post(pod_with("a", json!({}))).await.refused(403, "Forbidden", message);
}

#[tokio::test]
async fn the_requests_of_pods_add_up() {
    let (api, quota) = limited(json!({ "requests.memory": "1024Mi" })).await;
    let asking = |name, memory| pod_with(name, json!({ "requests": { "memory": memory } }));
    api.create(asking("a", "768Mi")).await;
    let message = "requested: requests.memory=512Mi, used: requests.memory=768Mi, limited: requests.memory=1Gi";
    api.post(asking("b", "512Mi")).await.refused(403, "Forbidden", message);
    api.create(asking("b", "256Mi")).await;
    api.until(&quota, |it| it["status"]["used"]["requests.memory"] == "1Gi").await;
}

#[tokio::test]
async fn claims_and_node_ports_are_limited() {
    let (api, _) = limited(json!({ "requests.storage": "1Gi", "services.nodeports": "0" })).await;
    let claim = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "2Gi" } } });
    api.post(with(object("PersistentVolumeClaim", "a"), spec(claim))).await.refused(
        403,
        "Forbidden",
        "requests.storage=2Gi",
    );
    let service = api.create(with(object("Service", "a"), spec(json!({ "ports": [{ "port": 80 }] })))).await;
    api.merge(&service, spec(json!({ "type": "NodePort" }))).await.refused(403, "Forbidden", "services.nodeports=1");
}
