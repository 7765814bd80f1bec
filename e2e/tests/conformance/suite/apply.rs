//! Server-side apply and field ownership.

use super::support::*;

/// The fields of each entry of `managedFields`, under its manager, operation and subresource.
fn owners(object: &Value) -> Value {
    let entry = |entry: &Value| {
        let parts: Vec<_> =
            ["manager", "operation", "subresource"].iter().filter_map(|it| entry[it].as_str()).collect();
        (parts.join(" "), entry["fieldsV1"].clone())
    };
    items(&object["metadata"]["managedFields"]).iter().map(entry).collect()
}

fn set_running(container: Value) -> Value {
    stateful_set(with(idle(), running(container)))
}

fn container(set: &Value) -> &Value {
    &set["spec"]["template"]["spec"]["containers"][0]
}

#[tokio::test]
async fn an_apply_creates_and_then_updates() {
    let api = Api::start().await;
    api.apply("m", config_map(json!({ "a": "1", "b": "1" }))).await.with_code(201);
    assert_eq!(api.apply("m", config_map(json!({ "a": "2" }))).await.ok()["data"], json!({ "a": "2" }));
}

#[tokio::test]
async fn an_applier_owns_only_what_it_sent() {
    let applied = Api::rehearse().await.apply("m", service(json!({}))).await.with_code(201);
    let ports = json!({ r#"k:{"port":80,"protocol":"TCP"}"#: { ".": {}, "f:port": {} } });
    assert_eq!(owners(&applied), json!({ "m Apply": { "f:spec": { "f:ports": ports, "f:selector": {} } } }));
    assert_includes(&applied["metadata"]["managedFields"][0], json!({ "apiVersion": "v1", "fieldsType": "FieldsV1" }));
}

#[tokio::test]
async fn a_creator_owns_the_defaults_too() {
    let created = Api::rehearse().await.by("m").create(service(json!({}))).await;
    let port = json!({ ".": {}, "f:port": {}, "f:protocol": {}, "f:targetPort": {} });
    let fields = json!({ "f:spec": {
        "f:internalTrafficPolicy": {},
        "f:ports": { ".": {}, r#"k:{"port":80,"protocol":"TCP"}"#: port },
        "f:selector": {},
        "f:sessionAffinity": {},
        "f:type": {},
    } });
    assert_eq!(owners(&created), json!({ "m Update": fields }));
}

#[tokio::test]
async fn finalizers_and_owners_are_owned_one_by_one() {
    let api = Api::start().await;
    let owner = api.create(secret("owner")).await;
    let metadata = json!({ "finalizers": [FINALIZER], "ownerReferences": [reference(&owner)], "labels": { "a": "b" } });
    let applied = api.dry_run().apply("m", with(secret("a"), meta(metadata))).await.with_code(201);
    let fields = json!({
        "f:finalizers": { format!(r#"v:"{FINALIZER}""#): {} },
        "f:labels": { "f:a": {} },
        "f:ownerReferences": { format!(r#"k:{{"uid":"{}"}}"#, uid(&owner)): {} },
    });
    assert_eq!(owners(&applied), json!({ "m Apply": { "f:metadata": fields } }));
}

#[rstest]
#[case::service(service(json!({ "type": "NodePort" })))]
#[case::endpoint_slice(slice(json!({})))]
#[case::custom_resource(widget(json!({ "parts": [{ "name": "a" }] })))]
#[tokio::test]
async fn applying_the_same_again_changes_nothing(#[case] object: Value) {
    let api = Api::start().await.with_widgets().await;
    let first = api.apply("m", object.clone()).await.with_code(201);
    linger().await;
    assert_eq!(api.apply("m", object).await.ok(), first);
}

#[tokio::test]
async fn applying_the_same_again_changes_nothing_where_the_server_respelled_it() {
    let api = Api::start().await;
    let set =
        set_running(json!({ "env": [{ "name": "A", "value": "" }], "resources": { "limits": { "cpu": "0.5" } } }));
    let set = with(set, spec(with_claims()));
    api.apply("m", set.clone()).await.with_code(201);
    linger().await;
    let first = api.until_status(&set, idle()).await;
    assert_eq!(api.apply("m", set).await.ok(), first);
}

#[tokio::test]
async fn another_appliers_field_conflicts_until_forced() {
    let api = Api::start().await;
    api.apply("one", config_map(json!({ "a": "1", "b": "1" }))).await.with_code(201);
    let message = r#"Apply failed with 1 conflict: conflict with "one": .data.a"#;
    let details = api.apply("two", config_map(json!({ "a": "2" }))).await.refused(409, "Conflict", message);
    let cause = json!({ "reason": "FieldManagerConflict", "message": r#"conflict with "one""#, "field": ".data.a" });
    assert_eq!(details, json!({ "causes": [cause] }));
    let forced = api.force().apply("two", config_map(json!({ "a": "2" }))).await.ok();
    assert_eq!(forced["data"], json!({ "a": "2", "b": "1" }));
    assert_eq!(
        owners(&forced),
        json!({ "one Apply": { "f:data": { "f:b": {} } }, "two Apply": { "f:data": { "f:a": {} } } })
    );
}

#[tokio::test]
async fn several_conflicts_are_listed_by_manager() {
    let api = Api::start().await;
    api.apply("one", config_map(json!({ "a": "1" }))).await.with_code(201);
    api.apply("two", config_map(json!({ "b": "1" }))).await.ok();
    let message =
        "Apply failed with 2 conflicts: conflicts with \"one\":\n- .data.a\nconflicts with \"two\":\n- .data.b";
    api.apply("three", config_map(json!({ "a": "2", "b": "2" }))).await.refused(409, "Conflict", message);
}

#[tokio::test]
async fn a_patch_takes_a_field_without_conflict_and_the_applier_then_meets_one() {
    let api = Api::start().await;
    let set = api.apply("m", set_running(json!({}))).await.with_code(201);
    api.by("human").strategic(&set, spec(running(json!({ "image": "db:2" })))).await.ok();
    let message = r#"conflict with "human" using apps/v1: .spec.template.spec.containers[name="main"].image"#;
    api.apply("m", set_running(json!({}))).await.refused(409, "Conflict", message);
    let forced = api.force().apply("m", set_running(json!({}))).await.ok();
    assert_eq!((&container(&forced)["image"], &owners(&forced)["human Update"]), (&json!(IMAGE), &Value::Null));
}

#[tokio::test]
async fn a_manager_conflicts_with_its_own_update() {
    let api = Api::start().await;
    api.by("m").create(config_map(json!({ "a": "1" }))).await;
    api.apply("m", config_map(json!({ "a": "2" }))).await.refused(409, "Conflict", r#"conflict with "m" using v1"#);
}

#[tokio::test]
async fn a_shared_field_goes_when_its_last_owner_stops_applying_it() {
    let api = Api::start().await;
    api.apply("one", config_map(json!({ "own": "1", "shared": "1" }))).await.with_code(201);
    api.apply("two", config_map(json!({ "shared": "1" }))).await.ok();
    assert_eq!(api.apply("one", object("ConfigMap", "a")).await.ok()["data"], json!({ "shared": "1" }));
    let last = api.apply("two", object("ConfigMap", "a")).await.ok();
    assert_includes(&last, json!({ "data": null, "metadata": { "managedFields": null } }));
}

#[tokio::test]
async fn a_field_that_a_patch_removes_is_owned_no_more() {
    let api = Api::start().await;
    let applied = api.apply("m", config_map(json!({ "a": "1", "b": "1" }))).await.with_code(201);
    let patched = api.by("human").merge(&applied, json!({ "data": { "a": null } })).await.ok();
    assert_eq!(owners(&patched), json!({ "m Apply": { "f:data": { "f:b": {} } } }));
}

#[tokio::test]
async fn a_dropped_structure_takes_its_defaults_along_and_others_items_stay() {
    let api = Api::start().await;
    api.apply("m", set_running(with(never_ready(), json!({ "env": [{ "name": "MINE" }] })))).await.with_code(201);
    api.apply("other", set_running(json!({ "env": [{ "name": "THEIRS" }] }))).await.ok();
    let set = api.apply("m", set_running(json!({}))).await.ok();
    assert_includes(container(&set), json!({ "readinessProbe": null, "env": [{ "name": "THEIRS" }] }));
}

#[tokio::test]
async fn a_services_selector_is_replaced_whole() {
    let api = Api::start().await;
    api.apply("one", service(json!({}))).await.with_code(201);
    let other = service(json!({ "selector": { "app": null, "role": "leader" } }));
    api.apply("two", other.clone()).await.refused(409, "Conflict", r#"conflict with "one": .spec.selector"#);
    assert_eq!(api.force().apply("two", other).await.ok()["spec"]["selector"], json!({ "role": "leader" }));
}

#[tokio::test]
async fn a_default_that_nobody_owns_blocks_the_switch_to_on_delete() {
    let api = Api::start().await;
    let updated = |strategy: Value| stateful_set(with(idle(), json!({ "updateStrategy": strategy })));
    api.apply("m", stateful_set(idle())).await.with_code(201);
    let reply = api.apply("m", updated(json!({ "type": "OnDelete" }))).await;
    reply.invalid(&["spec.updateStrategy.rollingUpdate: Invalid"], "only allowed for updateStrategy 'RollingUpdate'");
    api.apply("m", updated(json!({ "type": "RollingUpdate", "rollingUpdate": { "partition": 0 } }))).await.ok();
    let switched = api.apply("m", updated(json!({ "type": "OnDelete" }))).await.ok();
    assert_eq!(switched["spec"]["updateStrategy"], json!({ "type": "OnDelete" }));
}

#[tokio::test]
async fn a_crd_says_which_lists_and_maps_merge() {
    let api = Api::start().await.with_widgets().await;
    let merging = |name: &str| json!({ "parts": [{ "name": name }], "tags": [name], "limits": { name: 1 } });
    let atomic = |name: &str| json!({ "args": [name], "match": { name: "1" } });
    api.apply("one", widget(with(merging("a"), atomic("a")))).await.with_code(201);
    let message = "Apply failed with 2 conflicts: conflicts with \"one\":\n- .spec.args\n- .spec.match";
    api.apply("two", widget(atomic("b"))).await.refused(409, "Conflict", message);
    let parts = json!([{ "name": "a", "weight": 1 }, { "name": "b", "weight": 1 }]);
    let expected = json!({ "parts": parts, "tags": ["a", "b"], "limits": { "a": 1, "b": 1 } });
    assert_includes(&api.apply("two", widget(merging("b"))).await.ok()["spec"], expected);
}

#[tokio::test]
async fn an_applied_status_is_owned_apart_from_the_spec() {
    let api = Api::start().await.with_widgets().await;
    api.apply("m", widget(json!({ "size": 2 }))).await.with_code(201);
    let intent = |status: Value| with(widget(json!({ "size": 3 })), json!({ "status": status }));
    api.sub("status").apply("m", intent(json!({ "size": 1 }))).await.ok();
    let last = api.sub("status").apply("m", intent(json!({ "phase": "Up" }))).await.ok();
    assert_eq!([&last["spec"], &last["status"]], [&json!({ "size": 2 }), &json!({ "phase": "Up" })]);
    let expected =
        json!({ "m Apply": { "f:spec": { "f:size": {} } }, "m Apply status": { "f:status": { "f:phase": {} } } });
    assert_eq!(owners(&last), expected);
}

#[tokio::test]
async fn an_applied_status_creates_nothing() {
    let api = Api::rehearse().await.with_widgets().await;
    api.sub("status").apply("m", widget(json!({}))).await.refused(404, "NotFound", r#""w" not found"#);
}

#[tokio::test]
async fn an_apply_with_a_uid_creates_nothing() {
    let reply = Api::rehearse().await.apply("m", with(secret("a"), meta(json!({ "uid": "gone" })))).await;
    reply.refused(409, "Conflict", "uid mismatch: the provided object specified uid gone, and no existing object");
}

#[rstest]
#[case::an_empty_list(json!([]))]
#[case::one_empty_entry(json!([{}]))]
#[tokio::test]
async fn the_owners_are_cleared_by(#[case] entries: Value) {
    let api = Api::start().await;
    let applied = api.apply("m", config_map(json!({ "a": "1" }))).await.with_code(201);
    assert_eq!(owners(&api.merge(&applied, meta(json!({ "managedFields": entries }))).await.ok()), json!({}));
}

#[rstest]
#[case::unknown_field(service(json!({ "typo": 1 })), ".spec.typo: field not declared in schema")]
#[case::unknown_custom_field(widget(json!({ "typo": 1 })), ".spec.typo: field not declared in schema")]
#[case::key_twice(
    service(json!({ "ports": [{ "port": 80, "name": "a" }, { "port": 80, "name": "b" }] })),
    r#".spec.ports: duplicate entries for key [port=80,protocol="TCP"]"#
)]
#[tokio::test]
async fn an_intent_must_fit_the_schema(#[case] object: Value, #[case] message: &str) {
    Api::rehearse().await.with_widgets().await.apply("m", object).await.refused(500, "", message);
}

#[tokio::test]
async fn an_intent_may_not_carry_managed_fields() {
    let api = Api::start().await;
    let applied = api.apply("m", config_map(json!({ "a": "1" }))).await.with_code(201);
    api.apply("m", applied).await.refused(400, "BadRequest", "metadata.managedFields must be nil");
}

#[tokio::test]
async fn an_apply_needs_a_manager_and_only_an_apply_can_force() {
    let api = Api::start().await;
    api.apply("", secret("a")).await.invalid(&["fieldManager: Required"], "is required for apply patch");
    let forced = api.force().merge(&api.create(secret("a")).await, json!({})).await;
    forced.invalid(&["force: Forbidden"], "may not be specified for non-apply patch");
}
