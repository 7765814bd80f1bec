//! Service accounts' connections: RBAC, crashes and lag.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use quorate_simulator::{Actor, Cluster, Connection};
use serde_json::json;
use tokio::time::Instant;

use crate::support::*;

/// Connects an account that may do these things to the ConfigMaps in `default`.
async fn connect(cluster: &Cluster, verbs: &[&str]) -> (Connection, Objects) {
    let rules = json!([{ "apiGroups": [""], "resources": ["configmaps"], "verbs": verbs }]);
    objects(cluster, "ClusterRole").create(json!({ "metadata": { "name": "maps" }, "rules": rules })).await.unwrap();
    let binding = json!({
        "metadata": { "name": "maps" },
        "roleRef": { "apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "maps" },
        "subjects": [{ "kind": "ServiceAccount", "namespace": "system", "name": "operator" }],
    });
    objects(cluster, "RoleBinding").create(binding).await.unwrap();
    let connection = cluster.connect("system", "operator");
    let maps = objects_as(cluster, connection.client(), "cm");
    (connection, maps)
}

#[tokio::test(start_paused = true)]
async fn a_refused_write_is_recorded_and_counted() {
    let cluster = Cluster::api_only();
    let (connection, maps) = connect(&cluster, &["list", "patch"]).await;
    assert_eq!(maps.names().await, [""; 0]);
    let refusal = maps.apply("m", config_map("a", json!({}))).await.unwrap_err();
    assert_eq!((refusal.code, connection.forbidden()), (403, vec![refusal.message]));
    assert_eq!(connection.writes(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_last_write_is_stored_and_its_reply_lost() {
    let cluster = Cluster::api_only();
    let (connection, maps) = connect(&cluster, &["*"]).await;
    let watch = maps.0.watch(&Default::default(), "0").await.unwrap();
    connection.revoke_after_writes(2);
    let mut answered = Vec::new();
    for name in ["a", "b", "c"] {
        answered.push(maps.0.create(&Default::default(), &typed(config_map(name, json!({})))).await.is_ok());
    }
    connection.revoked().await;
    assert_eq!(answered, [true, false, false]);
    assert_eq!(objects(&cluster, "cm").names().await, ["a", "b"]);
    assert!(watch.try_collect::<Vec<_>>().await.is_err());
    let author = Actor::ServiceAccount { namespace: "system".into(), name: "operator".into() };
    assert_eq!(cluster.changes(0).last().unwrap().actor, author);
}

#[tokio::test(start_paused = true)]
async fn delayed_events_are_late_until_the_delay_is_lifted() {
    let cluster = Cluster::api_only();
    let (connection, maps) = connect(&cluster, &["watch"]).await;
    let mut watch = maps.0.watch(&Default::default(), "0").await.unwrap().boxed();
    connection.delay_watches(Duration::from_secs(20));
    let start = Instant::now();
    create(&cluster, config_map("a", json!({}))).await;
    wait(10).await;
    create(&cluster, config_map("b", json!({}))).await;
    watch.try_next().await.unwrap().unwrap();
    assert_eq!(start.elapsed().as_secs(), 20);
    let lift = async {
        wait(1).await;
        connection.delay_watches(Duration::ZERO);
    };
    tokio::join!(watch.try_next(), lift).0.unwrap().unwrap();
    assert_eq!(start.elapsed().as_secs(), 21);
}
