//! Creating and replacing objects: names, conflicts, idle writes, dry runs and generations.

use http::Method;

use super::support::*;

const MODIFIED: &str = "the object has been modified; please apply your changes to the latest version and try again";

fn data(value: &str) -> Value {
    json!({ "data": { "k": value } })
}

#[tokio::test]
async fn a_created_object_gets_the_servers_metadata_and_reads_back_the_same() {
    let api = Api::start().await;
    let created = api.create(config_map(json!({ "k": "1" }))).await;
    let fields: Vec<_> = created["metadata"].as_object().unwrap().keys().map(String::as_str).collect();
    let expected = ["creationTimestamp", "managedFields", "name", "namespace", "resourceVersion", "uid"];
    assert_eq!(std::collections::BTreeSet::from_iter(fields), expected.into());
    assert_eq!(created["metadata"]["namespace"], api.namespace);
    assert_eq!(api.read(&created).await, created);
}

#[tokio::test]
async fn a_creator_cannot_choose_the_servers_metadata() {
    let past = "2020-01-01T00:00:00Z";
    let chosen = json!({ "uid": "mine", "creationTimestamp": past, "deletionTimestamp": past, "generation": 7 });
    let created = Api::rehearse().await.create(with(deployment(idle()), meta(chosen))).await;
    assert_includes(&created, meta(json!({ "deletionTimestamp": null, "generation": 1 })));
    assert_eq!(uid(&created).len(), 36);
    assert_ne!(created["metadata"]["creationTimestamp"], past);
}

#[tokio::test]
async fn a_name_is_taken_once() {
    let api = Api::start().await;
    api.create(secret("a")).await;
    let details = api.post(secret("a")).await.refused(409, "AlreadyExists", r#"secrets "a" already exists"#);
    assert_eq!(details, json!({ "name": "a", "kind": "secrets" }));
}

#[tokio::test]
async fn a_name_that_is_used_again_has_a_new_uid() {
    let api = Api::start().await;
    let first = api.create(secret("a")).await;
    api.delete(&first).await.ok();
    assert_ne!(uid(&api.create(secret("a")).await), uid(&first));
}

#[tokio::test]
async fn an_object_needs_its_namespace_and_a_list_does_not() {
    let api = Api::rehearse().await.within("absent");
    api.post(secret("a")).await.refused(404, "NotFound", r#"namespaces "absent" not found"#);
    assert_eq!(api.list("Secret").await.ok()["items"], json!([]));
}

#[tokio::test]
async fn an_absent_object_is_not_found_by_any_verb() {
    let (api, set) = (Api::rehearse().await, stateful_set(idle()));
    for reply in
        [api.get(&set).await, api.put(set.clone()).await, api.merge(&set, json!({})).await, api.delete(&set).await]
    {
        let details = reply.refused(404, "NotFound", r#"statefulsets.apps "db" not found"#);
        assert_eq!(details, json!({ "name": "db", "group": "apps", "kind": "statefulsets" }));
    }
}

#[tokio::test]
async fn a_creation_may_not_carry_a_resource_version() {
    let reply = Api::start().await.post(with(secret("a"), meta(json!({ "resourceVersion": "1" })))).await;
    reply.refused(500, "", "resourceVersion should not be set on objects to be created");
}

#[tokio::test]
async fn the_body_must_agree_with_the_url() {
    let api = Api::start().await;
    let elsewhere = with(secret("a"), meta(json!({ "namespace": "other" })));
    api.post(elsewhere).await.refused(400, "BadRequest", "does not match the namespace sent on the request");
    let renamed = api.send_to(Method::PUT, &api.create(secret("a")).await, secret("b")).await;
    renamed.refused(400, "BadRequest", "the name of the object (b) does not match the name on the URL (a)");
}

#[tokio::test]
async fn a_field_of_the_wrong_type_is_a_bad_request() {
    let reply = Api::rehearse().await.post(config_map(json!({ "k": 1 }))).await;
    reply.refused(400, "BadRequest", r#"ConfigMap in version "v1" cannot be handled as a ConfigMap"#);
}

#[tokio::test]
async fn an_unknown_field_is_dropped_unless_validation_is_strict() {
    let (api, lease) = (Api::rehearse().await, lease(json!({ "typo": 1 })));
    assert_eq!(api.create(lease.clone()).await["spec"], json!({ "holderIdentity": "one" }));
    let strict = api.option("fieldValidation", "Strict").post(lease).await;
    strict.refused(400, "BadRequest", r#"strict decoding error: unknown field "spec.typo""#);
}

#[tokio::test]
async fn generated_names_add_five_characters_and_differ() {
    let (api, unnamed) = (Api::start().await, with(secret(""), meta(json!({ "generateName": "a-" }))));
    let (one, two) = (api.create(unnamed.clone()).await, api.create(unnamed).await);
    assert_ne!(name(&one), name(&two));
    let suffix = name(&one).strip_prefix("a-").unwrap();
    assert!(suffix.len() == 5 && suffix.chars().all(|c| "bcdfghjklmnpqrstvwxz2456789".contains(c)), "{suffix}");
    assert_eq!(one["metadata"]["generateName"], "a-");
}

#[tokio::test]
async fn a_generated_name_is_cut_to_63_characters() {
    let created = Api::rehearse().await.create(with(secret(""), meta(json!({ "generateName": "x".repeat(70) })))).await;
    assert_eq!(name(&created).len(), 63);
}

#[tokio::test]
async fn a_name_wins_over_generate_name() {
    let created = Api::rehearse().await.create(with(secret("a"), meta(json!({ "generateName": "b-" })))).await;
    assert_eq!(name(&created), "a");
}

#[tokio::test]
async fn an_update_replaces_the_object_and_keeps_its_identity() {
    let api = Api::start().await;
    let first = api.create(labelled(config_map(json!({ "old": "1" })), json!({ "a": "b" }))).await;
    let second = api.put(config_map(json!({ "new": "1" }))).await.ok();
    assert_eq!(second["data"], json!({ "new": "1" }));
    let created = &first["metadata"]["creationTimestamp"];
    assert_includes(&second, meta(json!({ "labels": null, "uid": uid(&first), "creationTimestamp": created })));
    assert_ne!(version(&second), version(&first));
}

#[tokio::test]
async fn a_stale_version_is_a_conflict_for_every_kind_of_write() {
    let api = Api::start().await;
    let first = api.create(config_map(json!({ "k": "1" }))).await;
    let second = api.put(with(first.clone(), data("2"))).await.ok();
    let stale = meta(json!({ "resourceVersion": version(&first) }));
    let replace = json!([{ "op": "replace", "path": "/metadata/resourceVersion", "value": version(&first) }]);
    for reply in [
        api.put(first.clone()).await,
        api.merge(&first, stale.clone()).await,
        api.strategic(&first, stale.clone()).await,
        api.json_patch(&first, replace).await,
        api.apply("m", with(config_map(json!({})), stale)).await,
    ] {
        reply.refused(409, "Conflict", &format!(r#"Operation cannot be fulfilled on configmaps "a": {MODIFIED}"#));
    }
    assert_eq!(api.read(&first).await, second);
}

#[tokio::test]
async fn another_uid_is_a_conflict_for_an_update_and_invalid_for_a_patch() {
    let (api, other) = (Api::start().await, meta(json!({ "uid": "other" })));
    let created = api.create(secret("a")).await;
    api.put(with(secret("a"), other.clone())).await.refused(409, "Conflict", "UID in precondition: other");
    api.merge(&created, other).await.invalid(&["metadata.uid: Invalid"], "field is immutable");
}

#[rstest]
#[case::lease(lease(json!({})))]
#[case::budget(budget(json!({})))]
#[case::custom_resource(widget(json!({})))]
#[tokio::test]
async fn some_kinds_are_updated_only_with_a_version(#[case] object: Value) {
    let api = Api::start().await.with_widgets().await;
    api.create(object.clone()).await;
    api.put(object).await.invalid(&["metadata.resourceVersion: Invalid"], "must be specified for an update");
}

#[rstest]
#[case::lease(lease(json!({})))]
#[case::service(service(json!({})))]
#[case::role(object("Role", "a"))]
#[tokio::test]
async fn some_kinds_are_created_by_an_update(#[case] object: Value) {
    let api = Api::start().await;
    let created = api.put(object).await.with_code(201);
    assert_eq!(api.read(&created).await, created);
}

#[tokio::test]
async fn an_update_does_not_bring_back_a_deleted_lease() {
    let api = Api::start().await;
    let created = api.create(lease(json!({}))).await;
    api.delete(&created).await.ok();
    api.put(created).await.refused(409, "Conflict", "Precondition failed: UID in precondition");
}

#[tokio::test]
async fn a_write_that_changes_nothing_keeps_the_version_and_tells_no_watcher() {
    let api = Api::start().await;
    let first = api.create(labelled(secret("a"), json!({ "k": "1" }))).await;
    let mut watch = api.follow("Secret").await;
    linger().await;
    assert_eq!(api.put(first.clone()).await.ok(), first);
    assert_eq!(api.by("other").merge(&first, meta(json!({ "labels": { "k": "1" } }))).await.ok(), first);
    assert_eq!(api.strategic(&first, json!({})).await.ok(), first);
    assert_eq!(api.json_patch(&first, json!([])).await.ok(), first);
    api.create(secret("b")).await;
    watch.expect(&["ADDED b"]).await;
}

#[tokio::test]
async fn an_update_that_leaves_out_only_defaults_changes_nothing() {
    let (api, manifest) = (Api::start().await, service(json!({ "type": "NodePort" })));
    let first = api.create(manifest.clone()).await;
    assert_eq!(api.put(manifest).await.ok(), first);
}

#[tokio::test]
async fn a_dry_creation_answers_and_stores_nothing() {
    let api = Api::start().await;
    let answer = api.dry_run().create(secret("a")).await;
    assert_includes(&answer, json!({ "type": "Opaque", "metadata": { "resourceVersion": null } }));
    api.dry_run().apply("m", secret("a")).await.with_code(201);
    api.get(&answer).await.with_code(404);
}

#[tokio::test]
async fn a_dry_change_answers_and_stores_nothing() {
    let api = Api::start().await;
    let (first, dry) = (api.create(config_map(json!({ "k": "1" }))).await, api.dry_run());
    for reply in [
        dry.put(with(first.clone(), data("2"))).await,
        dry.merge(&first, data("2")).await,
        dry.force().apply("m", config_map(json!({ "k": "2" }))).await,
    ] {
        assert_includes(&reply.ok(), with(data("2"), meta(json!({ "resourceVersion": version(&first) }))));
    }
    dry.post(config_map(json!({}))).await.refused(409, "AlreadyExists", "already exists");
    assert_eq!(api.read(&first).await, first);
}

#[tokio::test]
async fn the_only_dry_run_is_all() {
    let reply = Api::start().await.option("dryRun", "Some").post(secret("a")).await;
    reply.invalid(&["dryRun: NotSupported"], r#"supported values: "All""#);
}

#[rstest]
#[case::stateful_set(stateful_set(idle()), json!({ "minReadySeconds": 1 }))]
#[case::deployment(deployment(idle()), json!({ "minReadySeconds": 1 }))]
#[case::job(job(json!({ "suspend": true })), json!({ "parallelism": 2 }))]
#[case::pod(parked_pod("a"), json!({ "activeDeadlineSeconds": 600 }))]
#[case::budget(budget(json!({})), json!({ "minAvailable": 1 }))]
#[case::custom_resource(widget(json!({})), json!({ "size": 2 }))]
#[tokio::test]
async fn the_generation_counts_changes_of_the_spec_and_not_of_labels(#[case] object: Value, #[case] change: Value) {
    let api = Api::start().await.with_widgets().await;
    assert_eq!(api.create(object.clone()).await["metadata"]["generation"], 1);
    let relabel = meta(json!({ "labels": { "a": "b" }, "generation": 9 }));
    assert_eq!(api.merge(&object, relabel).await.ok()["metadata"]["generation"], 1);
    assert_eq!(api.merge(&object, spec(change)).await.ok()["metadata"]["generation"], 2);
}

#[rstest]
#[case::of_a_deployment(deployment(idle()), 2)]
#[case::not_of_a_stateful_set(stateful_set(idle()), 1)]
#[tokio::test]
async fn an_annotation_starts_a_generation(#[case] object: Value, #[case] generation: u32) {
    let api = Api::start().await;
    let annotated = api.merge(&api.create(object).await, meta(json!({ "annotations": { "a": "b" } }))).await.ok();
    assert_eq!(annotated["metadata"]["generation"], generation);
}

#[tokio::test]
async fn a_label_starts_a_generation_of_an_endpoint_slice() {
    let api = Api::start().await;
    let relabelled = api.merge(&api.create(slice(json!({}))).await, meta(json!({ "labels": { "a": "b" } }))).await;
    assert_eq!(relabelled.ok()["metadata"]["generation"], 2);
}

#[tokio::test]
async fn other_kinds_have_no_generation() {
    let api = Api::rehearse().await;
    for object in [service(json!({})), secret("a"), claim(json!({})), lease(json!({})), object("ServiceAccount", "a")] {
        assert_includes(&api.create(object).await, meta(json!({ "generation": null })));
    }
}

#[tokio::test]
async fn the_two_event_apis_show_one_object() {
    let api = Api::start().await;
    let created = api.create(event(&api.namespace, json!({}))).await;
    let expected = json!({
        "message": "leader",
        "involvedObject": created["regarding"],
        "reportingComponent": "quorate.dev/test",
        "eventTime": "2025-01-01T00:00:00.000000Z",
        "metadata": { "uid": uid(&created) },
    });
    assert_includes(&api.read(&object("Event", "probed")).await, expected);
    let series = json!({ "series": { "count": 2, "lastObservedTime": "2025-01-01T00:00:01.000000Z" } });
    assert_includes(&api.merge(&created, series.clone()).await.ok(), series);
}
