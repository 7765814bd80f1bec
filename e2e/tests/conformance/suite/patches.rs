//! JSON patches, merge patches and strategic merge patches.

use super::support::*;

fn env(names: &[&str]) -> Value {
    names.iter().map(|name| json!({ "name": name })).collect()
}

/// A patch for a workload, with no more of its container than `fields`.
fn of_main(fields: Value) -> Value {
    spec(json!({ "template": { "spec": { "containers": [with(json!({ "name": "main" }), fields)] } } }))
}

async fn with_deployment() -> (Api, Value) {
    let api = Api::start().await;
    let created =
        api.create(deployment(with(idle(), running(json!({ "env": env(&["A", "B"]), "args": ["a"] }))))).await;
    (api, created)
}

fn container(workload: &Value) -> &Value {
    &workload["spec"]["template"]["spec"]["containers"][0]
}

#[tokio::test]
async fn a_json_patch_runs_its_operations_in_order() {
    let api = Api::start().await;
    let operations = json!([
        { "op": "test", "path": "/data/a", "value": "1" },
        { "op": "copy", "from": "/data/a", "path": "/data/c" },
        { "op": "replace", "path": "/data/a", "value": "9" },
        { "op": "move", "from": "/data/a", "path": "/data/d" },
        { "op": "remove", "path": "/data/b" },
        { "op": "add", "path": "/metadata/labels", "value": {} },
        { "op": "add", "path": "/metadata/labels/quorate.dev~1role", "value": "leader" },
    ]);
    let patched = api.json_patch(&api.create(config_map(json!({ "a": "1", "b": "2" }))).await, operations).await.ok();
    assert_eq!(patched["data"], json!({ "c": "1", "d": "9" }));
    assert_eq!(patched["metadata"]["labels"], json!({ "quorate.dev/role": "leader" }));
}

#[tokio::test]
async fn a_json_patch_inserts_into_a_list_and_appends_to_it() {
    let (api, created) = with_deployment().await;
    let add = |place: &str, value: &str| json!({ "op": "add", "path": format!("/spec/template/spec/containers/0/args/{place}"), "value": value });
    let patched = api.json_patch(&created, json!([add("0", "first"), add("-", "last")])).await.ok();
    assert_eq!(container(&patched)["args"], json!(["first", "a", "last"]));
}

#[rstest]
#[case::failed_test(json!({ "op": "test", "path": "/data/a", "value": "2" }))]
#[case::removal_of_the_absent(json!({ "op": "remove", "path": "/data/absent" }))]
#[case::absent_parent(json!({ "op": "add", "path": "/metadata/labels/a", "value": "b" }))]
#[tokio::test]
async fn a_json_patch_fails_as_a_whole(#[case] operation: Value) {
    let api = Api::start().await;
    let created = api.create(config_map(json!({ "a": "1" }))).await;
    let reply = api.json_patch(&created, json!([{ "op": "add", "path": "/data/b", "value": "2" }, operation])).await;
    reply.invalid(&[], "the server rejected our request due to an error in our request");
    assert_eq!(api.read(&created).await, created);
}

#[tokio::test]
async fn a_json_patch_may_test_an_absent_field_for_null_or_replace_it() {
    let api = Api::start().await;
    let operations = json!([{ "op": "test", "path": "/data/b", "value": null }, { "op": "replace", "path": "/data/b", "value": "2" }]);
    let patched = api.json_patch(&api.create(config_map(json!({ "a": "1" }))).await, operations).await.ok();
    assert_eq!(patched["data"], json!({ "a": "1", "b": "2" }));
}

#[tokio::test]
async fn a_json_patch_must_be_a_list() {
    let api = Api::start().await;
    api.json_patch(&api.create(secret("a")).await, json!({ "op": "remove" })).await.refused(400, "BadRequest", "");
}

#[tokio::test]
async fn a_merge_patch_merges_maps_and_removes_by_null() {
    let api = Api::start().await;
    let created = api.create(config_map(json!({ "a": "1", "b": "2" }))).await;
    let patched = api.merge(&created, json!({ "data": { "a": null, "c": "3", "absent": null } })).await.ok();
    assert_eq!(patched["data"], json!({ "b": "2", "c": "3" }));
}

#[tokio::test]
async fn a_merge_patch_replaces_a_list() {
    let (api, created) = with_deployment().await;
    let patched = api.merge(&created, of_main(json!({ "image": "db:2" }))).await.ok();
    assert_includes(container(&patched), json!({ "image": "db:2", "env": null, "args": null }));
}

#[tokio::test]
async fn a_removed_field_gets_its_default_back() {
    let api = Api::start().await;
    let created = api.create(deployment(with(idle(), json!({ "revisionHistoryLimit": 2 })))).await;
    let patched = api.merge(&created, spec(json!({ "revisionHistoryLimit": null }))).await.ok();
    assert_eq!(patched["spec"]["revisionHistoryLimit"], 10);
}

#[tokio::test]
async fn a_patch_cannot_rename() {
    let api = Api::start().await;
    let reply = api.merge(&api.create(secret("a")).await, meta(json!({ "name": "b" }))).await;
    reply.refused(400, "BadRequest", "the name of the object (b) does not match the name on the URL (a)");
}

#[tokio::test]
async fn a_patch_that_gives_a_field_the_wrong_type_is_invalid() {
    let api = Api::start().await;
    let reply = api.merge(&api.create(config_map(json!({}))).await, json!({ "data": { "k": 1 } })).await;
    reply.invalid(&["patch: Invalid"], "");
}

#[tokio::test]
async fn under_strict_validation_a_patch_with_an_unknown_field_is_invalid() {
    let api = Api::start().await;
    let reply =
        api.option("fieldValidation", "Strict").merge(&api.create(secret("a")).await, json!({ "typo": 1 })).await;
    reply.invalid(&["patch: Invalid"], r#"strict decoding error: unknown field "typo""#);
}

#[rstest]
#[case::merges_items_by_key(json!({ "image": "db:2" }), json!({ "image": "db:2", "args": ["a"], "env": env(&["A", "B"]) }))]
#[case::puts_a_new_item_first(json!({ "env": env(&["C"]) }), json!({ "env": env(&["C", "A", "B"]) }))]
#[case::replaces_a_list_without_a_key(json!({ "args": ["b"] }), json!({ "args": ["b"] }))]
#[case::deletes_an_item(json!({ "env": [{ "name": "A", "$patch": "delete" }] }), json!({ "env": env(&["B"]) }))]
#[case::replaces_when_told(json!({ "env": [{ "name": "C" }, { "$patch": "replace" }] }), json!({ "env": env(&["C"]) }))]
#[case::orders_items(json!({ "$setElementOrder/env": env(&["B", "A"]) }), json!({ "env": env(&["B", "A"]) }))]
#[tokio::test]
async fn a_strategic_patch(#[case] patch: Value, #[case] expected: Value) {
    let (api, created) = with_deployment().await;
    assert_includes(container(&api.strategic(&created, of_main(patch)).await.ok()), expected);
}

#[tokio::test]
async fn a_strategic_patch_retains_only_the_listed_keys() {
    let (api, created) = with_deployment().await;
    let recreate = spec(json!({ "strategy": { "$retainKeys": ["type"], "type": "Recreate" } }));
    assert_eq!(api.strategic(&created, recreate).await.ok()["spec"]["strategy"], json!({ "type": "Recreate" }));
}

#[tokio::test]
async fn a_strategic_patch_treats_finalizers_as_a_set() {
    let api = Api::start().await;
    let created = api.create(held(secret("a"))).await;
    let both = api.strategic(&created, meta(json!({ "finalizers": ["quorate.dev/two"] }))).await.ok();
    assert_eq!(both["metadata"]["finalizers"], json!(["quorate.dev/two", FINALIZER]));
    let removal = meta(json!({ "$deleteFromPrimitiveList/finalizers": both["metadata"]["finalizers"] }));
    assert_eq!(api.strategic(&created, removal).await.ok()["metadata"]["finalizers"], Value::Null);
}

#[tokio::test]
async fn a_strategic_patch_merges_a_services_ports_by_number() {
    let api = Api::start().await;
    let created = api.create(service(json!({ "ports": [{ "name": "dns", "port": 53, "protocol": "UDP" }] }))).await;
    let patched = api.strategic(&created, spec(json!({ "ports": [{ "port": 53, "targetPort": 5353 }] }))).await.ok();
    assert_eq!(patched["spec"]["ports"], json!([{ "name": "dns", "port": 53, "protocol": "UDP", "targetPort": 5353 }]));
}

#[tokio::test]
async fn a_strategic_patch_needs_the_key_of_each_item() {
    let (api, created) = with_deployment().await;
    let reply = api.strategic(&created, of_main(json!({ "env": [{ "value": "1" }] }))).await;
    reply.refused(500, "", "does not contain declared merge key: name");
}

#[tokio::test]
async fn a_custom_resource_takes_no_strategic_patch() {
    let api = Api::start().await.with_widgets().await;
    let accepted = "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml";
    api.strategic(&api.create(widget(json!({}))).await, json!({})).await.refused(415, "UnsupportedMediaType", accepted);
}

#[tokio::test]
async fn plain_json_is_no_patch() {
    let api = Api::start().await;
    let reply = api.patch("json", &api.create(secret("a")).await, json!({})).await;
    reply.refused(415, "UnsupportedMediaType", "");
}

#[tokio::test]
async fn a_strategic_patch_merges_spread_constraints_and_an_accounts_secrets() {
    let (api, created) = with_deployment().await;
    let spread = |key: &str| json!({ "topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway" });
    let patch = |key| spec(json!({ "template": { "spec": { "topologySpreadConstraints": [spread(key)] } } }));
    api.strategic(&created, patch("zone")).await.ok();
    let both = api.strategic(&created, patch("rack")).await.ok();
    assert_eq!(both["spec"]["template"]["spec"]["topologySpreadConstraints"], json!([spread("rack"), spread("zone")]));

    let account = api.create(with(object("ServiceAccount", "a"), json!({ "secrets": env(&["x"]) }))).await;
    assert_eq!(api.strategic(&account, json!({ "secrets": env(&["y"]) })).await.ok()["secrets"], env(&["y", "x"]));
}
