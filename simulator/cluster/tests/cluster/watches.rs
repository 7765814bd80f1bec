//! Watches, raw and through kube's watcher.

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, ResourceExt,
    api::{PartialObjectMeta, WatchEvent, WatchParams},
    runtime::{WatchStreamExt, watcher},
};
use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::json;

use crate::support::*;

/// Everything that a watch sends until its timeout.
async fn events(cluster: &Cluster, params: WatchParams, version: &str) -> Vec<String> {
    let watch = Api::<ConfigMap>::all(cluster.client()).watch(&params.timeout(10), version).await.unwrap();
    let describe = |event: WatchEvent<ConfigMap>| match event {
        WatchEvent::Added(map) => format!("added {}", map.name_any()),
        WatchEvent::Modified(map) => format!("modified {}", map.name_any()),
        WatchEvent::Deleted(map) => format!("deleted {}", map.name_any()),
        WatchEvent::Bookmark(_) => "bookmark".to_owned(),
        WatchEvent::Error(status) => format!("error {}", status.code),
    };
    watch.map_ok(describe).try_collect().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_watch_resumes_until_what_it_missed_is_too_old() {
    let cluster = Cluster::api_only();
    let first = create(&cluster, config_map("a", json!({}))).await;
    let version = first["metadata"]["resourceVersion"].as_str().unwrap();
    create(&cluster, config_map("b", json!({}))).await;
    delete(&cluster, "cm", "a").await;
    assert_eq!(events(&cluster, Default::default(), version).await, ["added b", "deleted a", "bookmark"]);
    wait(400).await;
    assert_eq!(events(&cluster, Default::default(), version).await, ["error 410"]);
    assert_eq!(events(&cluster, Default::default(), "0").await, ["added b", "bookmark"]);
}

#[rstest]
#[case::paged(watcher::Config::default().page_size(1))]
#[case::streamed(watcher::Config::default().streaming_lists())]
#[tokio::test(start_paused = true)]
async fn a_metadata_watcher_outlives_many_timeouts(#[case] config: watcher::Config) {
    let cluster = Cluster::api_only();
    create(&cluster, config_map("a", json!({}))).await;
    create(&cluster, config_map("b", json!({}))).await;
    let maps = watcher(Api::<PartialObjectMeta<ConfigMap>>::all(cluster.client()), config).applied_objects();
    let seen = maps.map(|map| map.unwrap().name_any()).take(3).collect::<Vec<_>>();
    let later = async {
        wait(3600).await;
        create(&cluster, config_map("c", json!({}))).await
    };
    assert_eq!(tokio::join!(seen, later).0, ["a", "b", "c"]);
}
