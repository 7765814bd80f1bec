//! CRDs, and the defaulting, pruning and validation of their objects by the schema.

use super::support::*;

async fn stored(spec: Value) -> Value {
    Api::rehearse().await.with_widgets().await.create(widget(spec)).await["spec"].take()
}

/// A CRD in a group of the case's own, and a Widget of that group.
fn own_definition(api: &Api, size: Value) -> (Value, Value) {
    let group = format!("{}.quorate.dev", api.namespace);
    let schema = json!({ "type": "object", "properties": { "size": size, "note": { "type": "string" } } });
    (api.tied(definition(&group, schema)), with(widget(json!({})), json!({ "apiVersion": format!("{group}/v1") })))
}

#[rstest]
#[case::an_absent_field_is_defaulted(json!({}), json!({ "size": 1 }))]
#[case::zero_is_no_absence(json!({ "size": 0 }), json!({ "size": 0 }))]
#[case::defaults_reach_into_what_is_present(json!({ "probe": {}, "parts": [{ "name": "a" }] }), json!({ "size": 1, "probe": { "period": 10 }, "parts": [{ "name": "a", "weight": 1 }] }))]
#[case::null_is_kept_only_where_nullable(json!({ "size": null, "colour": null, "note": null }), json!({ "size": 1, "note": null }))]
#[case::unknown_fields_are_pruned(json!({ "typo": 1, "probe": { "typo": 1 } }), json!({ "size": 1, "probe": { "period": 10 } }))]
#[case::unless_they_are_to_be_preserved(json!({ "extra": { "a": { "b": [1] } } }), json!({ "size": 1, "extra": { "a": { "b": [1] } } }))]
#[case::empty_values_are_kept(json!({ "note": "", "tags": [], "limits": {} }), json!({ "size": 1, "note": "", "tags": [], "limits": {} }))]
#[case::a_quantity_is_not_respelled(json!({ "memory": "1024Mi", "port": "web" }), json!({ "size": 1, "memory": "1024Mi", "port": "web" }))]
#[tokio::test]
async fn in_a_spec(#[case] sent: Value, #[case] expected: Value) {
    assert_eq!(stored(sent).await, expected);
}

#[tokio::test]
async fn an_absent_spec_gets_no_defaults_and_the_root_and_metadata_are_pruned() {
    let sent = with(object("Widget", "w"), json!({ "typo": 1, "metadata": { "typo": 1 } }));
    let created = Api::rehearse().await.with_widgets().await.create(sent).await;
    assert_includes(&created, json!({ "spec": null, "typo": null, "metadata": { "typo": null } }));
}

#[tokio::test]
async fn strict_validation_refuses_what_would_be_pruned() {
    let api = Api::rehearse().await.with_widgets().await.option("fieldValidation", "Strict");
    api.post(widget(json!({ "typo": 1 }))).await.refused(400, "BadRequest", r#"unknown field "spec.typo""#);
}

#[rstest]
#[case::minimum(json!({ "probe": { "period": 0 } }), "spec.probe.period: Invalid", "spec.probe.period in body should be greater than or equal to 1")]
#[case::maximum(json!({ "size": 100 }), "spec.size: Invalid", r#"Widget.conformance.quorate.dev "w" is invalid: spec.size: Invalid value: 100"#)]
#[case::pattern(json!({ "code": "AB" }), "spec.code: Invalid", "spec.code in body should match '^[a-z]*$'")]
#[case::min_length(json!({ "code": "a" }), "spec.code: Invalid", "should be at least 2 chars long")]
#[case::min_items(json!({ "args": [] }), "spec.args: Invalid", "should have at least 1 items")]
#[case::set_item_twice(json!({ "tags": ["a", "a"] }), "spec.tags[1]: Duplicate", r#"Duplicate value: "a""#)]
#[case::list_key_twice(json!({ "parts": [{ "name": "a" }, { "name": "a" }] }), "spec.parts[1]: Duplicate", r#"Duplicate value: {"name":"a"}"#)]
#[tokio::test]
async fn the_schema_refuses(#[case] spec: Value, #[case] cause: &str, #[case] message: &str) {
    Api::rehearse().await.with_widgets().await.post(widget(spec)).await.invalid(&[cause], message);
}

#[rstest]
#[case::type_(json!({ "colour": "red", "note": 1 }), "spec.note: TypeInvalid", r#"spec.note in body must be of type string: "integer""#)]
#[case::type_in_a_map(json!({ "limits": { "a": "b" } }), "spec.limits.a: TypeInvalid", r#"must be of type integer: "string""#)]
#[case::int_or_string(json!({ "port": true }), "spec.port: TypeInvalid", r#"must be of type integer,string: "boolean""#)]
#[case::format(json!({ "since": "today" }), "spec.since: TypeInvalid", r#"must be of type date-time: "today""#)]
#[case::enum_(json!({ "colour": "tan" }), "spec.colour: NotSupported", r#"Unsupported value: "tan": supported values: "red", "blue""#)]
#[case::required(json!({ "range": { "low": 7 } }), "spec.range.high: Required", "Required value")]
#[case::max_length(json!({ "code": "abcde" }), "spec.code: TooLong", "may not be more than 4 bytes")]
#[case::max_items(json!({ "args": ["a", "b", "c"] }), "spec.args: TooMany", "Too many: 3: must have at most 2 items")]
#[tokio::test]
async fn the_schema_refuses_and_the_rules_are_skipped(#[case] spec: Value, #[case] cause: &str, #[case] message: &str) {
    let reply = Api::rehearse().await.with_widgets().await.post(widget(spec)).await;
    assert!(reply.body["message"].as_str().unwrap().contains("some validation rules were not checked"), "{reply:?}");
    reply.invalid(&["<nil>: Invalid", cause], message);
}

#[tokio::test]
async fn a_kind_is_served_for_as_long_as_its_definition_exists() {
    let api = Api::start().await;
    let (crd, widget) = own_definition(&api, json!({ "type": "integer" }));
    let crd = api.define(crd).await;
    let expected = json!([["NamesAccepted", "True", "NoConflicts"], ["Established", "True", "InitialNamesAccepted"]]);
    assert_eq!(conditions(&crd), expected);
    let names = json!({ "kind": "Widget", "listKind": "WidgetList", "plural": "widgets", "singular": "widget" });
    assert_includes(&crd["spec"], json!({ "names": names, "conversion": { "strategy": "None" } }));
    assert_includes(&crd["status"], json!({ "acceptedNames": names, "storedVersions": ["v1"] }));
    api.delete(&crd).await.ok();
    api.until_gone(&crd).await;
    let widgets = kube::core::Request::new(format!("/apis/{}/widgets", widget["apiVersion"].as_str().unwrap()));
    let list = async || api.client.request_text(widgets.list(&Default::default()).unwrap()).await;
    eventually(list, |reply| matches!(reply, Err(kube::Error::Api(status)) if status.code == 404)).await.unwrap_err();
}

#[tokio::test]
async fn without_the_subresource_a_status_is_written_with_the_rest_and_starts_a_generation() {
    let api = Api::start().await;
    let (crd, widget) = own_definition(&api, json!({ "type": "integer" }));
    api.define(crd).await;
    let written = api.merge(&api.create(widget).await, json!({ "status": { "phase": "Up" } })).await.ok();
    assert_includes(&written, json!({ "status": { "phase": "Up" }, "metadata": { "generation": 2 } }));
    api.sub("status").get(&written).await.refused(404, "NotFound", "");
}

#[tokio::test]
async fn a_stricter_schema_spares_the_values_that_do_not_change() {
    let api = Api::start().await;
    let sized = |size: u32| spec(json!({ "size": size }));
    let (crd, widget) = own_definition(&api, json!({ "type": "integer" }));
    api.define(crd).await;
    let created = api.create(with(widget, sized(13))).await;
    let stricter = json!({ "type": "integer", "maximum": 9, "x-kubernetes-validations": [{ "rule": "self != 13" }] });
    api.define(own_definition(&api, stricter).0).await;
    let grown = eventually(async || api.dry_run().merge(&created, sized(14)).await, |reply| reply.code != 200).await;
    grown.invalid(&["spec.size: Invalid"], "should be less than or equal to 9");
    api.merge(&created, spec(json!({ "note": "still here" }))).await.ok();
}

const SPEC_SCHEMA: &str = "spec.validation.openAPIV3Schema.properties[spec]";

#[rstest]
#[case::untyped(json!({ "properties": {} }), "type: Required", "must not be empty for specified object fields")]
#[case::bad_rule(json!({ "type": "object", "x-kubernetes-validations": [{ "rule": "self ==" }] }), "x-kubernetes-validations[0].rule: Invalid", "compilation failed")]
#[case::bad_default(json!({ "type": "string", "default": 1 }), "default: TypeInvalid", "must be of type string")]
#[tokio::test]
async fn a_definition_needs_a_sound_schema(#[case] schema: Value, #[case] cause: &str, #[case] message: &str) {
    let reply = Api::rehearse().await.post(definition("rehearsed.quorate.dev", schema)).await;
    reply.invalid(&[&format!("{SPEC_SCHEMA}.{cause}")], message);
}

#[tokio::test]
async fn a_definition_is_named_for_its_plural_and_group() {
    let crd = named(definition("rehearsed.quorate.dev", json!({ "type": "object" })), "gadgets.quorate.dev");
    Api::rehearse()
        .await
        .post(crd)
        .await
        .invalid(&["metadata.name: Invalid"], r#"must be spec.names.plural+"."+spec.group"#);
}
