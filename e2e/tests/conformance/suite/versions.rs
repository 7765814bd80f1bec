//! What becomes of custom objects when their CRD has several versions, changes or goes.

use super::support::*;

/// A CRD of the case's own whose spec has these fields, and a Widget of it.
fn own(api: &Api, fields: Value) -> (Value, Value) {
    let group = format!("{}.quorate.dev", api.namespace);
    let crd = api.tied(definition(&group, json!({ "type": "object", "properties": fields })));
    (crd, with(widget(json!({})), json!({ "apiVersion": format!("{group}/v1") })))
}

fn in_version(object: &Value, version: &str) -> Value {
    let (group, _) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    with(object.clone(), json!({ "apiVersion": format!("{group}/{version}") }))
}

/// `v1` is stored and has a size and a colour. `v2` has a size of at most 9, and a shape.
async fn two_versions(api: &Api) -> (Value, Value) {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let (mut crd, widget) = own(api, json!({ "size": number, "colour": text }));
    let (second, _) = own(api, json!({ "size": with(number, json!({ "maximum": 9 })), "shape": text }));
    let second = with(second["spec"]["versions"][0].clone(), json!({ "name": "v2", "storage": false }));
    crd["spec"]["versions"].as_array_mut().unwrap().push(second);
    (api.define(crd).await, widget)
}

#[tokio::test]
async fn each_version_shows_the_fields_that_it_declares() {
    let api = Api::start().await;
    let (_, first) = two_versions(&api).await;
    let second = in_version(&first, "v2");
    let created = api.create(with(first, spec(json!({ "size": 1, "colour": "red" })))).await;
    let read = api.read(&second).await;
    assert_eq!(
        (&read["apiVersion"], &read["spec"], uid(&read)),
        (&second["apiVersion"], &json!({ "size": 1 }), uid(&created))
    );
    assert_eq!(api.read(&named(second.clone(), "")).await["items"][0]["apiVersion"], second["apiVersion"]);
}

#[tokio::test]
async fn a_write_is_checked_by_its_own_version_and_stored_in_the_storage_version() {
    let api = Api::start().await;
    let (_, first) = two_versions(&api).await;
    let second = in_version(&first, "v2");
    api.post(with(second.clone(), spec(json!({ "size": 10 })))).await.invalid(&["spec.size: Invalid"], "9");
    let created = api.create(with(second.clone(), spec(json!({ "size": 2, "shape": "round" })))).await;
    assert_eq!((&created["apiVersion"], &created["spec"]), (&second["apiVersion"], &json!({ "size": 2 })));
    assert_eq!(api.merge(&first, spec(json!({ "size": 10 }))).await.ok()["apiVersion"], first["apiVersion"]);
}

#[tokio::test]
async fn an_object_of_an_earlier_storage_version_can_be_deleted_and_released() {
    let api = Api::start().await;
    let (mut crd, first) = two_versions(&api).await;
    let second = in_version(&api.create(with(first, meta(json!({ "finalizers": [FINALIZER] })))).await, "v2");
    (crd["spec"]["versions"][0]["storage"], crd["spec"]["versions"][1]["storage"]) = (false.into(), true.into());
    api.merge(&crd, spec(json!({ "versions": crd["spec"]["versions"] }))).await.ok();
    api.delete(&second).await.ok();
    assert_eq!(api.read(&second).await["apiVersion"], second["apiVersion"]);
    api.merge(&second, meta(json!({ "finalizers": null }))).await.ok();
    api.until_gone(&second).await;
}

#[tokio::test]
async fn a_version_that_was_stored_cannot_be_removed() {
    let api = Api::start().await;
    let (crd, _) = two_versions(&api).await;
    let only_second = with(crd["spec"]["versions"][1].clone(), json!({ "storage": true }));
    let reply = api.merge(&crd, spec(json!({ "versions": [only_second] }))).await;
    reply.invalid(&["status.storedVersions[0]: Invalid"], "spec.versions");
}

#[tokio::test]
async fn a_new_default_shows_in_an_object_that_is_not_written_again() {
    let api = Api::start().await;
    let (crd, widget) = own(&api, json!({ "size": { "type": "integer" } }));
    api.define(crd).await;
    let created = api.create(widget).await;
    api.define(own(&api, json!({ "size": { "type": "integer", "default": 3 } })).0).await;
    assert_eq!(version(&api.until(&created, |it| it["spec"]["size"] == 3).await), version(&created));
}

#[tokio::test]
async fn a_status_has_its_defaults() {
    let api = Api::start().await;
    let (mut crd, widget) = own(&api, json!({}));
    crd["spec"]["versions"][0]["subresources"] = json!({ "status": {} });
    let status = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"];
    (status["default"], status["properties"]["phase"]["default"]) = (json!({}), json!("Pending"));
    api.define(crd).await;
    let created = api.create(widget).await;
    assert_eq!(created["status"], json!({ "phase": "Pending" }));
    let written = api.sub("status").merge(&created, json!({ "status": { "phase": null, "size": 1 } })).await.ok();
    assert_eq!(written["status"], json!({ "phase": "Pending", "size": 1 }));
}

#[tokio::test]
async fn a_deleted_definition_deletes_its_objects_and_waits_for_them() {
    let api = Api::start().await;
    let (crd, widget) = own(&api, json!({}));
    api.define(crd.clone()).await;
    let plain = api.create(named(widget.clone(), "plain")).await;
    let held = api.create(with(widget.clone(), meta(json!({ "finalizers": [FINALIZER] })))).await;
    assert!(is_terminating(&api.delete(&crd).await.ok()));
    api.until_gone(&plain).await;
    api.until(&held, is_terminating).await;
    api.post(named(widget, "late")).await.refused(403, "Forbidden", "definition is terminating");
    assert!(is_terminating(&api.read(&crd).await));
    api.merge(&held, meta(json!({ "finalizers": null }))).await.ok();
    api.until_gone(&crd).await;
}

#[tokio::test]
async fn a_whole_number_is_the_same_value_however_it_is_written() {
    let api = Api::start().await;
    let sized = |minimum: Value| own(&api, json!({ "size": { "type": "number", "minimum": minimum } }));
    let (crd, widget) = sized(json!(0));
    api.define(crd).await;
    api.apply("other", sized(json!(0.0)).0).await.ok();
    api.apply("one", with(widget.clone(), spec(json!({ "size": 1.0 })))).await.with_code(201);
    let again = api.apply("other", with(widget, spec(json!({ "size": 1 })))).await.ok();
    assert_eq!(again["metadata"]["generation"], 1);
}

#[tokio::test]
async fn a_rule_with_an_optional_old_value_spares_what_was_wrong_before() {
    let api = Api::start().await;
    let (crd, widget) = own(&api, json!({ "size": { "type": "integer" } }));
    api.define(crd).await;
    let old = api.create(with(widget.clone(), spec(json!({ "size": 13 })))).await;
    let rule =
        json!({ "rule": "self < 9 || oldSelf.orValue(0) >= self", "optionalOldSelf": true, "message": "too big" });
    api.define(own(&api, json!({ "size": { "type": "integer", "x-kubernetes-validations": [rule] } })).0).await;
    let new = with(named(widget, "new"), spec(json!({ "size": 12 })));
    let refusal = eventually(async || api.dry_run().post(new.clone()).await, |reply| reply.code != 201).await;
    refusal.invalid(&["spec.size: Invalid"], "too big");
    api.merge(&old, spec(json!({ "size": 12 }))).await.ok();
}

#[tokio::test]
async fn an_object_that_is_too_large_for_etcd_is_refused() {
    let api = Api::start().await.with_widgets().await;
    let noted = |bytes: usize| widget(json!({ "note": "x".repeat(bytes) }));
    api.post(noted(1_600_000)).await.refused(500, "", "request is too large");
    api.create(noted(1_500_000)).await;
}
