//! Lists: their order, selectors and pages.

use super::support::*;

/// The Secrets `a` to `c`, made out of order.
async fn three_secrets() -> Api {
    let api = Api::start().await;
    api.create(with(secret("c"), json!({ "type": "quorate.dev/odd" }))).await;
    api.create(labelled(secret("a"), json!({ "app": "db", "rank": "1" }))).await;
    api.create(labelled(secret("b"), json!({ "app": "web", "rank": "2", "blank": "" }))).await;
    api
}

fn token(page: &Value) -> &str {
    page["metadata"]["continue"].as_str().unwrap()
}

#[tokio::test]
async fn a_list_is_in_order_of_name() {
    let list = three_secrets().await.list("Secret").await.ok();
    assert_includes(&list, json!({ "apiVersion": "v1", "kind": "SecretList", "metadata": { "continue": null } }));
    assert_eq!(names(&list), ["a", "b", "c"]);
}

#[rstest]
#[case::equality(&[("app=db", "a"), ("app==web", "b"), ("app = db, rank = 2", ""), ("blank=", "b")])]
#[case::inequality_takes_in_the_unlabelled(&[("app!=db", "bc"), ("app notin (db,web)", "c")])]
#[case::sets(&[("app in (db, web)", "ab"), ("app in (db,web),rank notin (1)", "b")])]
#[case::existence(&[("app", "ab"), ("!app", "c"), ("app,!blank", "a")])]
#[case::order(&[("rank>1", "b"), ("rank<2", "a"), ("app>0", "")])]
#[tokio::test]
async fn label_selectors(#[case] selections: &[(&str, &str)]) {
    let api = three_secrets().await;
    for (selector, expected) in selections {
        assert_eq!(api.labels(selector).names("Secret").await.concat(), *expected, "{selector}");
    }
}

#[tokio::test]
async fn a_malformed_label_selector_is_a_bad_request() {
    let api = Api::rehearse().await;
    for selector in ["app in (db", "app near (db)", "app=-", "a b", "rank>one", "app=db,"] {
        api.labels(selector).list("Secret").await.refused(400, "BadRequest", "");
    }
}

#[tokio::test]
async fn field_selectors_compare_names_and_a_kinds_own_fields() {
    let api = three_secrets().await;
    assert_eq!(api.fields("metadata.name=b").names("Secret").await, ["b"]);
    assert_eq!(api.fields("metadata.name!=b,type==Opaque").names("Secret").await, ["a"]);
    assert_eq!(api.fields("type=Opaque").labels("app=web").names("Secret").await, ["b"]);
    let here = format!("metadata.namespace={}", api.namespace);
    assert_eq!(api.within("").fields(&here).names("Secret").await, ["a", "b", "c"]);
}

#[tokio::test]
async fn pods_are_selected_by_phase_and_node() {
    let api = Api::start().await;
    api.create(parked_pod("a")).await;
    assert_eq!(api.fields("status.phase=Pending,spec.nodeName=").names("Pod").await, ["a"]);
    assert_eq!(api.fields("spec.nodeName!=").names("Pod").await, [""; 0]);
}

#[tokio::test]
async fn services_are_selected_by_type_and_address() {
    let api = Api::start().await;
    api.create(service(json!({}))).await;
    api.create(named(service(json!({ "clusterIP": "None" })), "headless")).await;
    assert_eq!(api.fields("spec.type=ClusterIP,spec.clusterIP!=None").names("Service").await, ["db"]);
}

#[tokio::test]
async fn events_are_selected_by_their_subject_in_either_api() {
    let api = Api::start().await;
    api.create(event(&api.namespace, json!({}))).await;
    api.create(named(event(&api.namespace, json!({ "regarding": { "name": "db-1" } })), "other")).await;
    assert_eq!(api.fields("involvedObject.name=db-0,reason=Probed").names("Event").await, ["probed"]);
    let events = json!({ "apiVersion": "events.k8s.io/v1", "kind": "Event" });
    assert_eq!(names(&api.fields("regarding.name=db-1").read(&events).await), ["other"]);
}

#[tokio::test]
async fn a_custom_resource_is_selected_by_the_fields_that_its_crd_names() {
    let api = Api::start().await.with_widgets().await;
    for colour in ["red", "blue"] {
        api.create(named(widget(json!({ "colour": colour })), colour)).await;
    }
    assert_eq!(api.fields("spec.colour=red").names("Widget").await, ["red"]);
    api.fields("spec.size=1").list("Widget").await.refused(400, "BadRequest", "field label not supported: spec.size");
}

#[tokio::test]
async fn other_fields_cannot_be_selected() {
    let reply = Api::rehearse().await.fields("spec.hostname=a").list("Pod").await;
    reply.refused(400, "BadRequest", "field label not supported: spec.hostname");
}

#[tokio::test]
async fn pages_count_what_remains_and_the_last_has_no_token() {
    let api = three_secrets().await;
    let first = api.option("limit", 1).list("Secret").await.ok();
    assert_eq!((names(&first), &first["metadata"]["remainingItemCount"]), (vec!["a"], &json!(2)));
    let last = api.option("limit", 2).option("continue", token(&first)).list("Secret").await.ok();
    assert_eq!(names(&last), ["b", "c"]);
    assert_eq!(last["metadata"], json!({ "resourceVersion": version(&first) }));
}

#[tokio::test]
async fn later_pages_show_the_moment_of_the_first() {
    let api = three_secrets().await;
    let first = api.option("limit", 2).list("Secret").await.ok();
    api.delete(&secret("c")).await.ok();
    api.create(secret("d")).await;
    assert_eq!(api.option("continue", token(&first)).names("Secret").await, ["c"]);
}

#[tokio::test]
async fn a_page_is_filled_with_matches_and_does_not_count_the_rest() {
    let api = three_secrets().await.labels("app!=db").option("limit", 1);
    let first = api.list("Secret").await.ok();
    assert_eq!((names(&first), &first["metadata"]["remainingItemCount"]), (vec!["b"], &Value::Null));
    assert_eq!(api.option("continue", token(&first)).names("Secret").await, ["c"]);
}

#[tokio::test]
async fn a_token_must_be_the_servers_and_come_without_a_version() {
    let api = three_secrets().await;
    api.option("continue", "nonsense").list("Secret").await.refused(400, "BadRequest", "continue key is not valid");
    let first = api.option("limit", 1).list("Secret").await.ok();
    let both = api.option("continue", token(&first)).option("resourceVersion", version(&first)).list("Secret").await;
    both.refused(400, "BadRequest", "specifying resource version is not allowed when using continue");
}

#[tokio::test]
async fn an_exact_version_shows_the_past() {
    let api = three_secrets().await;
    let past = api.list("Secret").await.ok();
    api.delete(&secret("a")).await.ok();
    api.merge(&secret("b"), meta(json!({ "labels": null }))).await.ok();
    let at = api.option("resourceVersion", version(&past));
    assert_eq!(at.option("resourceVersionMatch", "Exact").list("Secret").await.ok(), past);
}

#[tokio::test]
async fn a_version_match_needs_a_version() {
    let reply = Api::rehearse().await.option("resourceVersionMatch", "Exact").list("Secret").await;
    reply.invalid(&["resourceVersionMatch: Forbidden"], "forbidden unless resourceVersion is provided");
}

#[tokio::test]
async fn a_version_match_is_one_of_two() {
    let api = Api::rehearse().await.option("resourceVersion", 1).option("resourceVersionMatch", "Newest");
    api.list("Secret").await.invalid(&["resourceVersionMatch: NotSupported"], "NotOlderThan");
}

#[tokio::test]
async fn a_version_from_the_future_times_out() {
    let reply = Api::rehearse().await.option("resourceVersion", 1u64 << 50).list("Secret").await;
    let details = reply.refused(504, "Timeout", "Too large resource version");
    assert_eq!(details["causes"][0]["reason"], "ResourceVersionTooLarge");
}

#[tokio::test]
async fn a_list_of_metadata_has_nothing_else() {
    let api = three_secrets().await;
    let url = format!("/api/v1/namespaces/{}/secrets", api.namespace);
    let request = kube::core::Request::new(url).list_metadata(&Default::default()).unwrap();
    let list: Value = api.client.request(request).await.unwrap();
    assert_eq!(list["kind"], "PartialObjectMetadataList");
    let metadata = &api.read(&secret("a")).await["metadata"];
    let expected = json!({ "apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": metadata });
    assert_eq!(list["items"][0], expected);
}
