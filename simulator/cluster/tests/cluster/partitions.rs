//! Cuts between machines, and what a kubelet or a controller does behind one.

use futures::{FutureExt, StreamExt, TryStreamExt};
use kube::api::{DeleteParams, Patch};
use quorate_simulator::{CONTROL_PLANE, Cluster};
use serde_json::json;
use tokio::time::Instant;

use crate::{puppet::Puppet, support::*};

#[tokio::test(start_paused = true)]
async fn a_cut_separates_only_its_sides() {
    let cluster = Cluster::start();
    cluster.partition(&["node-1", "client"], &["node-2"]);
    cluster.isolate("other");
    cluster.stop_node("node-3").unwrap();
    let pairs = [
        ("node-1", "client"),
        ("node-2", CONTROL_PLANE),
        ("other", "other"),
        ("node-2", "client"),
        ("node-1", "node-2"),
        ("client", "other"),
        ("node-1", "node-3"),
        ("node-3", "node-3"),
    ];
    assert_eq!(pairs.map(|(a, b)| cluster.reaches(a, b)), [true, true, true, false, false, false, false, false]);
    cluster.heal_partitions();
    assert_eq!(pairs.map(|(a, b)| cluster.reaches(a, b)), [true, true, true, true, true, true, false, false]);
}

#[tokio::test(start_paused = true)]
async fn overlapping_outages_count_as_one() {
    let cluster = Cluster::start();
    let (since, start) = (|| cluster.unreachable_since("node-1", "node-2"), Instant::now());
    cluster.isolate("node-1");
    wait(5).await;
    cluster.stop_node("node-2").unwrap();
    wait(5).await;
    cluster.heal_partitions();
    assert_eq!(since(), Some(start));
    cluster.start_node("node-2").unwrap();
    assert_eq!(since(), None);
    wait(5).await;
    cluster.isolate("node-2");
    assert_eq!(since(), Some(Instant::now()));
}

#[tokio::test(start_paused = true)]
async fn only_a_later_change_of_the_network_is_announced() {
    let cluster = Cluster::start();
    cluster.isolate("node-1");
    let mut changed = Box::pin(cluster.network_changed());
    cluster.set_unschedulable("default", "a", true);
    assert_eq!((&mut changed).now_or_never(), None);
    cluster.heal_partitions();
    assert_eq!(changed.now_or_never(), Some(()));
}

#[tokio::test(start_paused = true)]
async fn requests_and_watches_stall_behind_a_cut() {
    let cluster = Cluster::api_only();
    let rules = typed(json!([{ "apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"] }]));
    cluster.grant("system", "operator", rules).await.unwrap();
    let connection = cluster.connect("system", "operator");
    connection.run_on("laptop");
    let maps = objects_as(&cluster, connection.client(), "cm");
    let mut watch = maps.0.watch(&Default::default(), "0").await.unwrap().boxed();
    cluster.partition(&["laptop"], &[CONTROL_PLANE]);
    create(&cluster, config_map("a", json!({}))).await;
    let start = Instant::now();
    let event = watch.try_next().map(|event| (event.unwrap().is_some(), start.elapsed().as_secs()));
    let write = maps.create(config_map("b", json!({}))).map(|reply| (reply.is_ok(), start.elapsed().as_secs()));
    let heal = async {
        wait(30).await;
        assert_eq!(objects(&cluster, "cm").names().await, ["a"]);
        cluster.heal_partitions();
    };
    assert_eq!(tokio::join!(event, write, heal), ((true, 30), (true, 30), ()));
}

#[tokio::test(start_paused = true)]
async fn a_node_that_is_cut_off_restarts_its_pods_and_reports_later() {
    let cluster = Cluster::start();
    let puppet = Puppet::default().install(&cluster);
    create(&cluster, config_map("env", json!({ "A": "1" }))).await;
    let needs_env = pod("a", json!({ "envFrom": [{ "configMapRef": { "name": "env" } }] }));
    create(&cluster, with(needs_env, json!({ "spec": { "nodeName": "node-2" } }))).await;
    wait(1).await;
    cluster.partition(&["node-2"], &[CONTROL_PLANE]);
    delete(&cluster, "cm", "env").await;
    create(&cluster, pod_on("b", "node-2")).await;
    cluster.crash_pod("default", "a").unwrap();
    settle(&cluster).await;
    let restarts = async || get(&cluster, "po", "a").await["status"]["containerStatuses"][0]["restartCount"].clone();
    assert_eq!(puppet.lock().starts.iter().map(|start| start.node()).collect::<Vec<_>>(), ["node-2"; 2]);
    assert_eq!(restarts().await, 0);
    assert!(!is_pod_ready(&cluster, "a").await);

    cluster.heal_partitions();
    wait(1).await;
    assert_eq!(restarts().await, 1);
    assert!(is_pod_ready(&cluster, "a").await && is_pod_ready(&cluster, "b").await);
}

#[tokio::test(start_paused = true)]
async fn a_node_that_is_cut_off_hears_of_deletions_when_it_returns() {
    let cluster = Cluster::start();
    let puppet = Puppet::default().install(&cluster);
    for (name, node) in [("graceful", "node-1"), ("forced", "node-1"), ("orphan", "node-2")] {
        create(&cluster, pod_on(name, node)).await;
    }
    wait(1).await;
    cluster.partition(&["node-1", "node-2"], &[CONTROL_PLANE]);
    delete(&cluster, "po", "graceful").await;
    objects(&cluster, "po").delete("forced", DeleteParams::default().grace_period(0)).await.unwrap();
    delete(&cluster, "no", "node-2").await;
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "po").names().await, ["graceful"]);
    assert_eq!(puppet.lock().alive, 3);

    cluster.heal_partitions();
    wait(1).await;
    assert_eq!(objects(&cluster, "po").names().await, [""; 0]);
    assert_eq!(puppet.lock().alive, 0);
    assert_eq!(objects(&cluster, "no").names().await, ["node-1", "node-2", "node-3"]);
}

#[tokio::test(start_paused = true)]
async fn only_a_kubelet_in_contact_puts_its_status_back() {
    let cluster = Cluster::start();
    for (name, node) in [("a", "node-1"), ("b", "node-2")] {
        create(&cluster, pod_on(name, node)).await;
    }
    wait(1).await;
    cluster.isolate("node-2");
    let unready = Patch::Strategic(json!({ "status": { "conditions": [{ "type": "Ready", "status": "False" }] } }));
    for name in ["a", "b"] {
        objects(&cluster, "po").0.patch_status(name, &Default::default(), &unready).await.unwrap();
    }
    let readiness = async || [is_pod_ready(&cluster, "a").await, is_pod_ready(&cluster, "b").await];
    tokio::time::sleep(std::time::Duration::from_millis(800)).await;
    assert_eq!(readiness().await, [false, false]);
    wait(1).await;
    assert_eq!(readiness().await, [true, false]);
    cluster.heal_partitions();
    wait(1).await;
    assert_eq!(readiness().await, [true, true]);
}
