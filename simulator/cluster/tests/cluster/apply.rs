//! Server-side apply and field ownership.

use kube::api::{Patch, PatchParams};
use quorate_simulator::Cluster;
use serde_json::{Value, json};

use crate::support::*;

fn set_running(container: Value) -> Value {
    with(stateful_set(json!({})), running(container))
}

fn container(set: &Value) -> &Value {
    &set["spec"]["template"]["spec"]["containers"][0]
}

#[tokio::test(start_paused = true)]
async fn an_applier_owns_what_it_sent_and_a_creator_owns_the_defaults_too() {
    let cluster = Cluster::api_only();
    let services = objects(&cluster, "svc");
    let applied = services.apply("m", service(json!({}))).await.unwrap();
    let ports = json!({ r#"k:{"port":80,"protocol":"TCP"}"#: { ".": {}, "f:port": {} } });
    let expected = json!([{
        "apiVersion": "v1",
        "fieldsType": "FieldsV1",
        "fieldsV1": { "f:spec": { "f:ports": ports, "f:selector": {} } },
        "manager": "m",
        "operation": "Apply",
        "time": "2025-01-01T00:00:00Z",
    }]);
    assert_eq!(applied["metadata"]["managedFields"], expected);

    delete(&cluster, "svc", "db").await;
    let created = create(&cluster, service(json!({}))).await;
    let port = json!({ ".": {}, "f:port": {}, "f:protocol": {}, "f:targetPort": {} });
    let expected = json!({ "f:spec": {
        "f:internalTrafficPolicy": {},
        "f:ports": { ".": {}, r#"k:{"port":80,"protocol":"TCP"}"#: port },
        "f:selector": {},
        "f:sessionAffinity": {},
        "f:type": {},
    } });
    assert_eq!(created["metadata"]["managedFields"][0]["fieldsV1"], expected);
}

#[tokio::test(start_paused = true)]
async fn applying_the_same_again_changes_nothing_even_where_the_server_rewrote_it() {
    let cluster = Cluster::api_only();
    let set =
        set_running(json!({ "env": [{ "name": "A", "value": "" }], "resources": { "limits": { "cpu": "0.5" } } }));
    let set = with(set, json!({ "spec": { "volumeClaimTemplates": claim_templates() } }));
    for object in [set, service(json!({ "type": "NodePort" })), job("Never", json!({}))] {
        let objects = objects(&cluster, object["kind"].as_str().unwrap());
        let first = objects.apply("m", object.clone()).await.unwrap();
        wait(5).await;
        assert_eq!(objects.apply("m", object).await.unwrap(), first);
    }
}

#[tokio::test(start_paused = true)]
async fn a_field_that_another_has_changed_conflicts_until_forced() {
    let cluster = Cluster::api_only();
    let sets = objects(&cluster, "sts");
    sets.apply("m", stateful_set(json!({}))).await.unwrap();
    let params = PatchParams { field_manager: Some("human".into()), ..Default::default() };
    sets.0.patch("db", &params, &Patch::Strategic(running(json!({ "image": "db:2" })))).await.unwrap();

    let conflict = r#"Apply failed with 1 conflict: conflict with "human" using apps/v1: .spec.template.spec.containers[name="main"].image"#;
    assert_refused(sets.apply("m", stateful_set(json!({}))).await, 409, conflict);
    let forced = sets.force("m", stateful_set(json!({}))).await.unwrap();
    assert_eq!(container(&forced)["image"], "db:1");
    assert_eq!(forced["metadata"]["managedFields"].as_array().unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_field_goes_when_its_last_owner_stops_applying_it() {
    let cluster = Cluster::api_only();
    let maps = objects(&cluster, "cm");
    maps.apply("one", config_map("a", json!({ "own": "1", "shared": "1" }))).await.unwrap();
    maps.apply("two", config_map("a", json!({ "shared": "1" }))).await.unwrap();
    assert_eq!(maps.apply("one", config_map("a", json!({}))).await.unwrap()["data"], json!({ "shared": "1" }));
    assert_eq!(maps.apply("two", config_map("a", json!({}))).await.unwrap()["data"], Value::Null);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_structure_takes_its_defaults_along_and_others_items_stay() {
    let cluster = Cluster::api_only();
    let sets = objects(&cluster, "sts");
    let probe = json!({ "tcpSocket": { "port": 1 } });
    sets.apply("m", set_running(json!({ "readinessProbe": probe, "env": [{ "name": "MINE" }] }))).await.unwrap();
    sets.apply("other", set_running(json!({ "env": [{ "name": "THEIRS" }] }))).await.unwrap();
    let set = sets.apply("m", set_running(json!({}))).await.unwrap();
    assert_eq!(container(&set)["readinessProbe"], Value::Null);
    assert_eq!(container(&set)["env"], json!([{ "name": "THEIRS" }]));
}

#[tokio::test(start_paused = true)]
async fn an_atomic_map_is_replaced_whole() {
    let cluster = Cluster::api_only();
    let services = objects(&cluster, "svc");
    services.apply("one", service(json!({}))).await.unwrap();
    let other = service(json!({ "selector": { "app": null, "role": "leader" } }));
    assert_refused(services.apply("two", other.clone()).await, 409, r#"conflict with "one": .spec.selector"#);
    assert_eq!(services.force("two", other).await.unwrap()["spec"]["selector"], json!({ "role": "leader" }));
}

#[tokio::test(start_paused = true)]
async fn a_default_that_nobody_owns_blocks_the_switch_to_on_delete() {
    let cluster = Cluster::api_only();
    let sets = objects(&cluster, "sts");
    sets.apply("m", stateful_set(json!({}))).await.unwrap();
    let on_delete = stateful_set(json!({ "updateStrategy": { "type": "OnDelete" } }));
    assert_refused(sets.apply("m", on_delete.clone()).await, 422, "only allowed for updateStrategy 'RollingUpdate'");

    let spelled_out = json!({ "updateStrategy": { "type": "RollingUpdate", "rollingUpdate": { "partition": 0 } } });
    sets.apply("m", stateful_set(spelled_out)).await.unwrap();
    assert_eq!(sets.apply("m", on_delete).await.unwrap()["spec"]["updateStrategy"], json!({ "type": "OnDelete" }));
}

#[tokio::test(start_paused = true)]
async fn an_intent_must_fit_the_schema() {
    let cluster = Cluster::api_only();
    let services = objects(&cluster, "svc");
    assert_refused(
        services.apply("m", service(json!({ "typo": 1 }))).await,
        500,
        ".spec.typo: field not declared in schema",
    );
    let twice = service(json!({ "ports": [{ "port": 80, "name": "a" }, { "port": 80, "name": "b" }] }));
    assert_refused(services.apply("m", twice).await, 500, r#"duplicate entries for key [port=80,protocol="TCP"]"#);
}
