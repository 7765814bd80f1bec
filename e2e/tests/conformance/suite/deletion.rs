//! Deleting objects: replies, preconditions, finalizers and garbage collection.

use k8s_openapi::api::core::v1::Secret;
use kube::runtime::{controller::Action, finalizer};

use super::support::*;

fn policy(policy: &str) -> Value {
    json!({ "propagationPolicy": policy })
}

fn released() -> Value {
    meta(json!({ "finalizers": null }))
}

fn owned(name: &str, references: Value) -> Value {
    with(secret(name), meta(json!({ "ownerReferences": references })))
}

async fn three_generations(api: &Api) -> [Value; 3] {
    let parent = api.create(secret("parent")).await;
    let child = api.create(owned("child", controlled_by(&parent))).await;
    let grandchild = api.create(owned("grandchild", controlled_by(&child))).await;
    [parent, child, grandchild]
}

#[rstest]
#[case::secret(secret("a"), json!({ "kind": "secrets" }))]
#[case::stateful_set(stateful_set(idle()), json!({ "kind": "statefulsets", "group": "apps" }))]
#[case::custom_resource(widget(json!({})), json!({ "kind": "widgets", "group": "conformance.quorate.dev" }))]
#[tokio::test]
async fn most_kinds_answer_with_a_status(#[case] object: Value, #[case] details: Value) {
    let api = Api::start().await.with_widgets().await;
    let created = api.create(object).await;
    let details = with(details, json!({ "name": name(&created), "uid": uid(&created) }));
    let status =
        json!({ "apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Success", "details": details });
    assert_eq!(api.delete(&created).await.ok(), status);
    api.get(&created).await.with_code(404);
}

#[rstest]
#[case::service(service(json!({})))]
#[case::service_account(object("ServiceAccount", "a"))]
#[case::pod_without_a_node(parked_pod("a"))]
#[tokio::test]
async fn some_kinds_answer_with_the_object(#[case] object: Value) {
    let api = Api::start().await;
    let created = api.create(object).await;
    assert_eq!(uid(&api.delete(&created).await.ok()), uid(&created));
    api.get(&created).await.with_code(404);
}

#[rstest]
#[case::uid("uid", "the UID in the precondition (1) does not match the UID in record")]
#[case::version("resourceVersion", "the ResourceVersion in the precondition (1) does not match the ResourceVersion")]
#[tokio::test]
async fn a_precondition_must_hold(#[case] field: &str, #[case] message: &str) {
    let api = Api::start().await;
    let created = api.create(secret("a")).await;
    api.delete_with(&created, json!({ "preconditions": { field: "1" } })).await.refused(409, "Conflict", message);
    api.delete_with(&created, json!({ "preconditions": { field: created["metadata"][field] } })).await.ok();
}

#[tokio::test]
async fn a_dry_deletion_removes_and_marks_nothing() {
    let api = Api::start().await;
    let created = api.create(secret("a")).await;
    assert_eq!(api.delete_with(&created, json!({ "dryRun": ["All"] })).await.ok()["status"], "Success");
    let foreground = with(policy("Foreground"), json!({ "dryRun": ["All"] }));
    assert!(is_terminating(&api.delete_with(&created, foreground).await.ok()));
    assert_eq!(api.read(&created).await, created);
}

#[tokio::test]
async fn an_unknown_policy_is_refused() {
    let api = Api::start().await;
    let reply = api.delete_with(&api.create(secret("a")).await, policy("Sideways")).await;
    reply.invalid(&["propagationPolicy: NotSupported"], r#"Unsupported value: "Sideways""#);
}

#[tokio::test]
async fn a_collection_is_deleted_by_selector() {
    let api = Api::start().await;
    for (name, tier) in [("a", "old"), ("b", "new"), ("c", "old")] {
        api.create(labelled(secret(name), json!({ "tier": tier }))).await;
    }
    assert_eq!(names(&api.labels("tier=old").delete(&secret("")).await.ok()), ["a", "c"]);
    assert_eq!(api.names("Secret").await, ["b"]);
}

#[tokio::test]
async fn an_object_stays_until_its_last_finalizer_goes() {
    let api = Api::start().await;
    let created = api.create(with(secret("a"), meta(json!({ "finalizers": [FINALIZER, "quorate.dev/two"] })))).await;
    let marked = api.delete(&created).await.ok();
    assert!(is_terminating(&marked));
    assert_eq!(marked["metadata"]["deletionGracePeriodSeconds"], 0);
    api.merge(&created, meta(json!({ "finalizers": [FINALIZER] }))).await.ok();
    api.get(&created).await.ok();
    api.merge(&created, released()).await.ok();
    api.get(&created).await.with_code(404);
}

#[tokio::test]
async fn a_watcher_sees_the_mark_and_then_the_object_as_last_stored() {
    let api = Api::start().await;
    let created = api.create(held(secret("a"))).await;
    let mut watch = api.follow("Secret").await;
    api.delete(&created).await.ok();
    api.merge(&created, released()).await.ok();
    let seen = watch.expect(&["MODIFIED a", "DELETED a"]).await;
    assert_eq!(seen[1]["metadata"]["finalizers"], json!([FINALIZER]));
}

#[tokio::test]
async fn a_marked_object_can_be_edited_but_not_revived_held_anew_or_made_again() {
    let api = Api::start().await;
    let marked = api.delete(&api.create(held(secret("a"))).await).await.ok();
    linger().await;
    assert_eq!(api.delete(&marked).await.ok(), marked);
    let edit = meta(json!({ "labels": { "a": "b" }, "deletionTimestamp": null }));
    let when = &marked["metadata"]["deletionTimestamp"];
    assert_includes(
        &api.merge(&marked, edit).await.ok(),
        meta(json!({ "labels": { "a": "b" }, "deletionTimestamp": when })),
    );
    let more = api.merge(&marked, meta(json!({ "finalizers": [FINALIZER, "quorate.dev/late"] }))).await;
    more.invalid(&["metadata.finalizers: Forbidden"], "no new finalizers can be added if the object is being deleted");
    api.post(secret("a")).await.refused(409, "AlreadyExists", r#"object is being deleted: secrets "a" already exists"#);
    api.merge(&marked, released()).await.ok();
}

#[tokio::test]
async fn only_a_deletion_can_mark_an_object() {
    let api = Api::start().await;
    let mark = meta(json!({ "deletionTimestamp": "2020-01-01T00:00:00Z" }));
    let reply = api.merge(&api.create(secret("a")).await, mark).await;
    reply.invalid(&["metadata.deletionTimestamp: Invalid"], "field is immutable");
}

#[tokio::test]
async fn the_mark_starts_a_generation() {
    let api = Api::start().await.with_widgets().await;
    let marked = api.delete(&api.create(held(widget(json!({})))).await).await.ok();
    assert_eq!(marked["metadata"]["generation"], 2);
    api.merge(&marked, released()).await.ok();
}

#[tokio::test]
async fn kubes_finalizer_helper_holds_and_releases_an_object() {
    let api = Api::start().await;
    let secrets = kube::Api::<Secret>::namespaced(api.client.clone(), &api.namespace);
    let reconcile = async || {
        let secret = secrets.get("a").await.unwrap().into();
        finalizer(&secrets, FINALIZER, secret, async |_| Ok::<_, std::io::Error>(Action::await_change()))
            .await
            .unwrap();
    };
    let created = api.create(secret("a")).await;
    reconcile().await;
    assert_eq!(api.delete(&created).await.ok()["metadata"]["finalizers"], json!([FINALIZER]));
    reconcile().await;
    api.get(&created).await.with_code(404);
}

#[rstest]
#[case::by_default(json!({}), ["parent", "child", "grandchild"])]
#[case::in_the_background(policy("Background"), ["parent", "child", "grandchild"])]
#[case::in_the_foreground(policy("Foreground"), ["grandchild", "child", "parent"])]
#[tokio::test]
async fn dependents_go_in_order(#[case] options: Value, #[case] order: [&str; 3]) {
    let api = Api::start().await;
    let [parent, ..] = three_generations(&api).await;
    let mut watch = api.follow("Secret").await;
    api.delete_with(&parent, options).await.ok();
    assert_eq!(watch.removals(3).await, order);
}

#[tokio::test]
async fn orphans_stay_and_lose_their_reference() {
    let api = Api::start().await;
    let [parent, child, grandchild] = three_generations(&api).await;
    assert_eq!(api.delete_with(&parent, policy("Orphan")).await.ok()["metadata"]["finalizers"], json!(["orphan"]));
    api.until_gone(&parent).await;
    assert_includes(&api.read(&child).await, meta(json!({ "ownerReferences": null })));
    assert_eq!(api.read(&grandchild).await, grandchild);
}

#[tokio::test]
async fn in_the_foreground_only_a_blocking_dependent_holds_the_owner() {
    let api = Api::start().await;
    let parent = api.create(secret("parent")).await;
    let blocking = api.create(held(owned("blocking", controlled_by(&parent)))).await;
    let loose = api.create(held(owned("loose", json!([reference(&parent)])))).await;
    api.delete_with(&parent, policy("Foreground")).await.ok();
    api.until(&blocking, is_terminating).await;
    api.until(&loose, is_terminating).await;
    assert_eq!(api.read(&parent).await["metadata"]["finalizers"], json!(["foregroundDeletion"]));
    api.merge(&blocking, released()).await.ok();
    api.until_gone(&parent).await;
    api.merge(&loose, released()).await.ok();
}

#[tokio::test]
async fn in_the_background_dependents_wait_for_the_owners_finalizer() {
    let api = Api::start().await;
    let parent = api.create(held(secret("parent"))).await;
    let child = api.create(owned("child", controlled_by(&parent))).await;
    api.delete(&parent).await.ok();
    linger().await;
    assert_eq!(api.read(&child).await, child);
    api.merge(&parent, released()).await.ok();
    api.until_gone(&child).await;
}

#[tokio::test]
async fn a_dependent_stays_while_one_owner_does() {
    let api = Api::start().await;
    let (one, two) = (api.create(secret("one")).await, api.create(secret("two")).await);
    let shared = api.create(owned("shared", json!([reference(&one), reference(&two)]))).await;
    api.delete(&one).await.ok();
    api.until(&shared, |shared| shared["metadata"]["ownerReferences"] == json!([reference(&two)])).await;
    api.delete(&two).await.ok();
    api.until_gone(&shared).await;
}

#[tokio::test]
async fn an_owner_is_known_by_its_uid_and_not_its_name() {
    let api = Api::start().await;
    let former = api.create(secret("parent")).await;
    api.delete(&former).await.ok();
    api.create(secret("parent")).await;
    api.until_gone(&api.create(owned("child", controlled_by(&former))).await).await;
}

#[tokio::test]
async fn a_terminating_namespace_takes_nothing_new_and_goes_with_its_contents() {
    let api = Api::start().await;
    let (created, namespace) = (api.create(held(secret("a"))).await, object("Namespace", &api.namespace));
    assert_eq!(api.delete(&namespace).await.ok()["status"]["phase"], "Terminating");
    api.until(&created, is_terminating).await;
    let details = api.post(secret("b")).await.refused(403, "Forbidden", "because it is being terminated");
    assert_eq!(details["causes"][0]["reason"], "NamespaceTerminating");
    api.merge(&created, released()).await.ok();
    api.until_gone(&namespace).await;
}
