//! A bounded history, and lists in pages.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{
    Api, ResourceExt,
    api::{ListParams, WatchEvent},
};
use quorate_simulator::Cluster;
use serde_json::json;

use crate::support::*;

/// Sixty versions of 100 kB, which is more than a bounded history keeps.
async fn churn(cluster: &Cluster) {
    create(cluster, config_map("large", json!({ "text": "x".repeat(100_000) }))).await;
    for round in 0..60 {
        merge(cluster, "ConfigMap", "large", json!({ "data": { "round": round.to_string() } })).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_bounded_history_forgets_the_oldest_changes_but_tells_its_observers_all() {
    let cluster = Cluster::api_only();
    let (sender, seen) = std::sync::mpsc::channel();
    cluster.on_change(move |change| sender.send(change.name.clone()).unwrap());
    cluster.bound_history();
    churn(&cluster).await;
    let kept = cluster.changes(0);
    assert_eq!((kept.len(), seen.try_iter().count()), (41, 61));
    assert_eq!(kept[40].after.as_ref().unwrap()["data"]["round"], "59");
}

#[tokio::test(start_paused = true)]
async fn only_the_watches_that_need_a_forgotten_change_expire() {
    let cluster = Cluster::api_only();
    cluster.bound_history();
    let (maps, secrets) = (Api::<ConfigMap>::all(cluster.client()), Api::<Secret>::all(cluster.client()));
    let start = maps.list(&ListParams::default()).await.unwrap().metadata.resource_version.unwrap();
    let unread = maps.watch(&Default::default(), &start).await.unwrap().boxed();
    churn(&cluster).await;

    for mut watch in [unread, maps.watch(&Default::default(), &start).await.unwrap().boxed()] {
        assert!(matches!(watch.try_next().await, Ok(Some(WatchEvent::Error(status))) if status.code == 410));
    }
    let mut quiet = secrets.watch(&Default::default(), &start).await.unwrap().boxed();
    assert!(tokio::time::timeout(Duration::from_secs(10), quiet.next()).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn pages_cross_namespaces_and_show_the_objects_of_the_first() {
    let cluster = Cluster::api_only();
    let put = |namespace: &str, name: &str| {
        cluster
            .load_yaml(&format!(
                "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: {namespace}}}}}"
            ))
            .unwrap();
    };
    for (namespace, name) in
        [("default", "b"), ("default", "c"), ("default", "d"), ("kube-public", "a"), ("kube-system", "a")]
    {
        put(namespace, name);
    }
    let (api, mut params, mut pages) =
        (Api::<ConfigMap>::all(cluster.client()), ListParams::default().limit(2), Vec::new());
    while pages.is_empty() || params.continue_token.is_some() {
        let page = api.list(&params).await.unwrap();
        pages.push((
            page.items.iter().map(ResourceExt::name_any).collect::<String>(),
            page.metadata.remaining_item_count,
        ));
        params.continue_token = page.metadata.continue_;
        if pages.len() == 1 {
            delete(&cluster, "ConfigMap", "d").await;
            put("kube-public", "z");
        }
    }
    assert_eq!(pages, [("bc".to_owned(), Some(3)), ("da".to_owned(), Some(1)), ("a".to_owned(), None)]);
}
