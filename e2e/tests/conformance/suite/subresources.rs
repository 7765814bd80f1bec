//! The `status` and `scale` subresources.

use http::Method;

use super::support::*;

fn replicas(count: i32) -> Value {
    spec(json!({ "replicas": count }))
}

/// A workload whose pods fit no node.
fn parked(kind: &str, replicas: i32) -> Value {
    workload(kind, json!({ "replicas": replicas, "template": { "spec": parked_pod("")["spec"] } }))
}

#[tokio::test]
async fn the_main_resource_ignores_the_status() {
    let api = Api::start().await.with_widgets().await;
    let status = json!({ "status": { "phase": "Up" } });
    let created = api.create(with(widget(json!({})), status.clone())).await;
    assert_eq!(created["status"], Value::Null);
    assert_eq!(api.merge(&created, status).await.ok(), created);
}

#[tokio::test]
async fn the_status_of_a_custom_resource_ignores_all_else() {
    let api = Api::start().await.with_widgets().await;
    let all = json!({ "metadata": { "labels": { "a": "b" } }, "spec": { "size": 2 }, "status": { "phase": "Up" } });
    let written = api.sub("status").put(with(api.create(widget(json!({}))).await, all)).await.ok();
    let metadata = json!({ "labels": null, "generation": 1 });
    assert_includes(&written, json!({ "metadata": metadata, "spec": { "size": 1 }, "status": { "phase": "Up" } }));
    assert_eq!(api.sub("status").read(&written).await, written);
}

#[tokio::test]
async fn the_status_of_a_built_in_kind_ignores_the_spec_and_not_the_annotations() {
    let api = Api::start().await;
    let created = api.create(service(json!({ "type": "LoadBalancer" }))).await;
    let kept = json!({
        "metadata": { "annotations": { "a": "b" } },
        "status": { "loadBalancer": { "ingress": [{ "hostname": "db.example.com" }] } },
    });
    let written = api.sub("status").merge(&created, with(kept.clone(), spec(json!({ "selector": null })))).await;
    assert_includes(&written.ok(), with(kept, spec(created["spec"].clone())));
}

#[rstest]
#[case::of_a_stateful_set(stateful_set(idle()), json!({ "a": "b" }))]
#[case::not_of_a_deployment(deployment(idle()), Value::Null)]
#[tokio::test]
async fn a_status_can_change_the_labels(#[case] object: Value, #[case] expected: Value) {
    let api = Api::start().await;
    let written = api.sub("status").merge(&api.create(object).await, meta(json!({ "labels": { "a": "b" } }))).await;
    assert_eq!(written.ok()["metadata"]["labels"], expected);
}

#[tokio::test]
async fn a_stale_status_is_a_conflict() {
    let api = Api::start().await.with_widgets().await;
    let first = api.create(widget(json!({}))).await;
    api.merge(&first, spec(json!({ "size": 2 }))).await.ok();
    let reply = api.sub("status").put(with(first, json!({ "status": { "phase": "Up" } }))).await;
    reply.refused(409, "Conflict", "the object has been modified");
}

#[tokio::test]
async fn a_status_is_pruned_and_validated() {
    let api = Api::start().await.with_widgets().await;
    let (created, status) = (api.create(widget(json!({}))).await, api.sub("status"));
    let written = status.merge(&created, json!({ "status": { "size": 1, "typo": 1 } })).await.ok();
    assert_eq!(written["status"], json!({ "size": 1 }));
    let reply = status.merge(&created, json!({ "status": { "size": 100 } })).await;
    reply.invalid(&["status.size: Invalid"], "should be less than or equal to 99");
}

#[tokio::test]
async fn a_kind_may_have_neither_subresource() {
    let api = Api::start().await;
    let created = api.create(secret("a")).await;
    for subresource in ["status", "scale"] {
        api.sub(subresource).get(&created).await.refused(404, "NotFound", "");
    }
}

#[rstest]
#[case::stateful_set("StatefulSet")]
#[case::deployment("Deployment")]
#[case::replica_set("ReplicaSet")]
#[tokio::test]
async fn a_workload_is_read_and_resized_through_its_scale(#[case] kind: &str) {
    let api = Api::start().await;
    let created = api.until_status(&api.create(parked(kind, 1)).await, json!({ "replicas": 1 })).await;
    let scale = api.sub("scale").read(&created).await;
    let metadata = json!({
        "name": "db",
        "namespace": api.namespace,
        "uid": uid(&created),
        "resourceVersion": version(&scale),
        "creationTimestamp": created["metadata"]["creationTimestamp"],
    });
    let expected = json!({
        "apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata,
        "spec": { "replicas": 1 }, "status": { "replicas": 1, "selector": "app=db" },
    });
    assert_eq!(scale, expected);
    assert_eq!(api.sub("scale").merge(&created, replicas(0)).await.ok()["spec"], json!({}));
    assert_includes(&api.read(&created).await, with(replicas(0), meta(json!({ "generation": 2 }))));
}

#[tokio::test]
async fn a_custom_resource_scales_by_the_paths_of_its_crd() {
    let api = Api::start().await.with_widgets().await;
    let created = api.create(widget(json!({ "size": 2 }))).await;
    assert_eq!(api.sub("scale").read(&created).await["status"], json!({ "replicas": 0 }));
    api.sub("status").merge(&created, json!({ "status": { "size": 1, "selector": "app=w" } })).await.ok();
    let scale = api.sub("scale").merge(&created, replicas(3)).await.ok();
    assert_includes(
        &scale,
        with(replicas(3), json!({ "kind": "Scale", "status": { "replicas": 1, "selector": "app=w" } })),
    );
    assert_includes(&api.read(&created).await, json!({ "spec": { "size": 3 }, "metadata": { "generation": 2 } }));
}

#[tokio::test]
async fn a_scale_is_replaced_under_the_objects_version() {
    let api = Api::start().await.with_widgets().await;
    let (created, scales) = (api.create(widget(json!({}))).await, api.sub("scale"));
    let first = scales.read(&created).await;
    let second = scales.send_to(Method::PUT, &created, with(first.clone(), replicas(2))).await.ok();
    assert_eq!(version(&second), version(&api.read(&created).await));
    let stale = scales.send_to(Method::PUT, &created, with(first, replicas(3))).await;
    stale.refused(409, "Conflict", "the object has been modified");
}

#[tokio::test]
async fn a_scale_cannot_be_negative() {
    let api = Api::start().await;
    let reply = api.sub("scale").merge(&api.create(stateful_set(idle())).await, replicas(-1)).await;
    reply.invalid(&["spec.replicas: Invalid"], r#"Scale.autoscaling "db" is invalid"#);
}

#[tokio::test]
async fn a_scale_is_held_to_the_crds_schema() {
    let api = Api::start().await.with_widgets().await;
    let reply = api.sub("scale").merge(&api.create(widget(json!({}))).await, replicas(100)).await;
    reply.invalid(&["spec.size: Invalid"], "should be less than or equal to 99");
}

#[tokio::test]
async fn the_size_of_a_scalable_custom_resource_cannot_be_negative() {
    let reply = Api::rehearse().await.with_widgets().await.post(widget(json!({ "size": -1 }))).await;
    reply.invalid(&[".spec.size: Invalid"], "should be a non-negative integer");
}

#[tokio::test]
async fn a_dry_scale_changes_nothing() {
    let api = Api::start().await.with_widgets().await;
    let created = api.create(widget(json!({}))).await;
    assert_includes(&api.sub("scale").dry_run().merge(&created, replicas(5)).await.ok(), replicas(5));
    assert_eq!(api.read(&created).await, created);
}

#[tokio::test]
async fn scaling_takes_the_replicas_from_their_applier() {
    let api = Api::start().await;
    let applied = api.apply("m", parked("StatefulSet", 0)).await.with_code(201);
    api.sub("scale").by("scaler").merge(&applied, replicas(1)).await.ok();
    let message = r#"conflict with "scaler" with subresource "scale" using apps/v1: .spec.replicas"#;
    api.apply("m", parked("StatefulSet", 0)).await.refused(409, "Conflict", message);
}
