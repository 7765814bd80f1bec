//! Watches: where they start, what they show, and how they end.

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Secret;
use kube::{ResourceExt, runtime::watcher};

use super::support::*;

fn tier(tier: &str) -> Value {
    meta(json!({ "labels": { "tier": tier } }))
}

fn revision(object: &Value) -> u64 {
    version(object).parse().unwrap()
}

#[tokio::test]
async fn each_change_is_told_in_order_as_its_writer_saw_it() {
    let api = Api::start().await;
    let mut watch = api.follow("Secret").await;
    let created = api.create(secret("a")).await;
    let changed = api.merge(&created, tier("one")).await.ok();
    api.delete(&created).await.ok();
    let seen = watch.expect(&["ADDED a", "MODIFIED a", "DELETED a"]).await;
    assert_eq!(seen[..2], [created, changed.clone()]);
    assert!(revision(&seen[2]) > revision(&changed));
    assert_eq!(with(seen[2].clone(), meta(json!({ "resourceVersion": version(&changed) }))), changed);
}

#[tokio::test]
async fn with_no_version_a_watch_opens_with_the_present() {
    let api = Api::start().await;
    let changed = api.merge(&api.create(secret("a")).await, tier("one")).await.ok();
    // This waits for the server's cache, from which the watch opens.
    api.option("resourceVersion", version(&changed)).list("Secret").await.ok();
    let mut watch = api.watch("Secret").await;
    api.create(secret("b")).await;
    assert_eq!(watch.expect(&["ADDED a", "ADDED b"]).await[0], changed);
}

#[tokio::test]
async fn a_watch_resumes_after_the_version_of_any_event() {
    let api = Api::start().await;
    let first = api.create(secret("a")).await;
    api.create(secret("b")).await;
    api.delete(&first).await.ok();
    api.create(secret("c")).await;
    let from = async |object: &Value| api.option("resourceVersion", version(object)).watch("Secret").await;
    let seen = from(&first).await.expect(&["ADDED b", "DELETED a", "ADDED c"]).await;
    from(&seen[1]).await.expect(&["ADDED c"]).await;
}

#[tokio::test]
async fn objects_enter_and_leave_a_label_selector() {
    let api = Api::start().await;
    let mut watch = api.labels("tier in (in,also-in)").follow("Secret").await;
    let created = api.create(secret("a")).await;
    for next in ["out", "in", "also-in"] {
        api.merge(&created, tier(next)).await.ok();
    }
    let left = api.merge(&created, tier("out")).await.ok();
    let seen = watch.expect(&["ADDED a", "MODIFIED a", "DELETED a"]).await;
    assert_includes(&seen[2], with(tier("also-in"), meta(json!({ "resourceVersion": version(&left) }))));
}

#[tokio::test]
async fn a_watch_of_one_name_passes_over_the_others() {
    let api = Api::start().await;
    let mut watch = api.fields("metadata.name=b").follow("Secret").await;
    for object in [secret("a"), named(config_map(json!({})), "b"), secret("b")] {
        api.create(object).await;
    }
    assert_eq!(watch.expect(&["ADDED b"]).await[0]["kind"], "Secret");
}

#[tokio::test]
async fn a_watch_ends_at_its_timeout_with_no_bookmark_unless_asked() {
    let api = Api::start().await;
    api.create(secret("a")).await;
    assert_eq!(api.option("timeoutSeconds", 3).follow("Secret").await.next().await, None);
}

#[tokio::test]
async fn a_bookmark_moves_past_what_the_selector_hid() {
    let api = Api::start().await;
    let (first, hidden) = (api.create(secret("a")).await, api.create(secret("b")).await);
    let options = api.labels("tier").option("allowWatchBookmarks", true).option("timeoutSeconds", 6);
    let mut watch = options.option("resourceVersion", version(&first)).watch("Secret").await;
    let bookmark = watch.expect(&["BOOKMARK"]).await.remove(0);
    assert_eq!(bookmark, with(secret(""), meta(json!({ "resourceVersion": version(&bookmark) }))));
    assert!(revision(&bookmark) >= revision(&hidden));
    api.create(secret("c")).await;
    api.option("resourceVersion", version(&bookmark)).watch("Secret").await.expect(&["ADDED c"]).await;
}

#[tokio::test]
async fn a_streamed_list_ends_with_a_marked_bookmark() {
    let api = Api::start().await;
    api.create(secret("a")).await;
    let streamed = api.option("sendInitialEvents", true).option("allowWatchBookmarks", true);
    let mut watch = streamed.option("resourceVersionMatch", "NotOlderThan").watch("Secret").await;
    let seen = watch.expect(&["ADDED a", "BOOKMARK"]).await;
    assert_eq!(seen[1]["metadata"]["annotations"], json!({ "k8s.io/initial-events-end": "true" }));
}

#[tokio::test]
async fn a_forgotten_version_is_a_410_inside_the_stream() {
    let api = Api::start().await;
    api.create(secret("a")).await;
    api.outlive_first_revision().await;
    let mut watch = api.option("resourceVersion", 1).watch("Secret").await;
    let body = watch.expect(&["ERROR"]).await.remove(0);
    Reply { code: 410, body }.refused(410, "Expired", "too old resource version: 1 (");
    assert_eq!(watch.next().await, None);
}

#[rstest]
#[case::paged(watcher::Config::default().page_size(1))]
#[case::streamed(watcher::Config::default().streaming_lists())]
#[tokio::test]
async fn kubes_watcher_lists_and_then_follows(#[case] config: watcher::Config) {
    let api = Api::start().await;
    api.create(secret("a")).await;
    api.create(secret("b")).await;
    let describe = |event: watcher::Event<Secret>| match event {
        watcher::Event::Init => "init".to_owned(),
        watcher::Event::InitApply(secret) => format!("had {}", secret.name_any()),
        watcher::Event::InitDone => "listed".to_owned(),
        watcher::Event::Apply(secret) => format!("applied {}", secret.name_any()),
        watcher::Event::Delete(secret) => format!("deleted {}", secret.name_any()),
    };
    let events = watcher(kube::Api::namespaced(api.client.clone(), &api.namespace), config).map_ok(describe);
    let mut events = events.map(Result::unwrap).filter(|event| std::future::ready(event != "init")).boxed();
    let mut opening: Vec<_> = events.by_ref().take(3).collect().await;
    opening[..2].sort();
    assert_eq!(opening, ["had a", "had b", "listed"]);
    api.create(secret("c")).await;
    api.delete(&secret("a")).await.ok();
    assert_eq!(events.take(2).collect::<Vec<_>>().await, ["applied c", "deleted a"]);
}
