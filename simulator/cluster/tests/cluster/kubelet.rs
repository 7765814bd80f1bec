//! The kubelet, and models in its pods.

use kube::api::DeleteParams;
use quorate_simulator::{Cluster, FaultError};
use serde_json::{Value, json};

use crate::{puppet::Puppet, support::*};

async fn container_status(cluster: &Cluster) -> Value {
    get(cluster, "po", "a").await["status"]["containerStatuses"][0].clone()
}

async fn is_ready(cluster: &Cluster) -> bool {
    condition(&get(cluster, "po", "a").await, "Ready")["status"] == "True"
}

fn probed_pod() -> Value {
    pod(
        "a",
        json!({ "readinessProbe": { "exec": { "command": ["check"] }, "periodSeconds": 2, "initialDelaySeconds": 5 } }),
    )
}

#[tokio::test(start_paused = true)]
async fn the_environment_must_exist_and_is_resolved_at_each_start() {
    let cluster = Cluster::start();
    let puppet = Puppet::default().install(&cluster);
    objects(&cluster, "secrets")
        .create(json!({ "metadata": { "name": "s" }, "stringData": { "k": "hush" } }))
        .await
        .unwrap();
    let container = json!({
        "envFrom": [{ "configMapRef": { "name": "env" }, "prefix": "X_" }, { "secretRef": { "name": "no", "optional": true } }],
        "env": [
            { "name": "IP", "valueFrom": { "fieldRef": { "fieldPath": "status.podIP" } } },
            { "name": "SECRET", "valueFrom": { "secretKeyRef": { "name": "s", "key": "k" } } },
            { "name": "URL", "value": "$(IP):$(X_PORT)" },
        ],
    });
    create(&cluster, pod("a", container)).await;
    settle(&cluster).await;
    let waiting = json!({ "reason": "CreateContainerConfigError", "message": r#"configmap "env" not found"# });
    assert_eq!(container_status(&cluster).await["state"]["waiting"], waiting);

    create(&cluster, config_map("env", json!({ "PORT": "1" }))).await;
    settle(&cluster).await;
    merge(&cluster, "cm", "env", json!({ "data": { "PORT": "2" } })).await;
    cluster.crash_pod("default", "a").unwrap();
    settle(&cluster).await;
    let ip = get(&cluster, "po", "a").await["status"]["podIP"].as_str().unwrap().to_owned();
    let seen: Vec<_> = puppet.lock().starts.iter().map(|start| json!(start.env("main"))).collect();
    assert_eq!(
        seen,
        ["1", "2"].map(|port| json!({ "IP": ip, "SECRET": "hush", "URL": format!("{ip}:{port}"), "X_PORT": port }))
    );
}

#[tokio::test(start_paused = true)]
async fn a_startup_probe_holds_back_readiness_and_kills_in_the_end() {
    let cluster = Cluster::start();
    let puppet = Puppet { startup_failure: Some("no disk".into()), ..Default::default() }.install(&cluster);
    let probe = json!({ "exec": { "command": ["check"] }, "periodSeconds": 2, "failureThreshold": 4 });
    create(&cluster, pod("a", json!({ "startupProbe": probe }))).await;
    wait(5).await;
    let status = container_status(&cluster).await;
    assert!(status["state"]["running"].is_object() && status["started"] == false && status["ready"] == false);

    wait(3).await;
    let exit = &container_status(&cluster).await["lastState"]["terminated"];
    assert_eq!((&exit["exitCode"], &exit["message"]), (&json!(137), &json!("no disk")));

    puppet.lock().startup_failure = None;
    wait(10).await;
    puppet.lock().startup_failure = Some("it is asked no more".into());
    wait(60).await;
    let status = container_status(&cluster).await;
    assert!(status["started"] == true && status["restartCount"] == 1 && is_ready(&cluster).await);
}

#[tokio::test(start_paused = true)]
async fn a_projected_volume_needs_its_sources() {
    let cluster = Cluster::start();
    let mut projecting = pod("a", json!({}));
    projecting["spec"]["volumes"] =
        json!([{ "name": "v", "projected": { "sources": [{ "configMap": { "name": "c" } }] } }]);
    create(&cluster, projecting).await;
    settle(&cluster).await;
    assert_eq!(container_status(&cluster).await["state"]["waiting"]["message"], r#"configmap "c" not found"#);
    create(&cluster, config_map("c", json!({}))).await;
    wait(6).await;
    assert!(is_ready(&cluster).await);
}

#[tokio::test(start_paused = true)]
async fn eager_probes_wait_for_no_delay_or_period() {
    let cluster = Cluster::start();
    cluster.probe_eagerly();
    let puppet = Puppet::default().install(&cluster);
    puppet.lock().probe_failure = Some("not yet".into());
    create(&cluster, probed_pod()).await;
    tokio::time::sleep(std::time::Duration::from_millis(800)).await;
    assert!(!is_ready(&cluster).await);
    puppet.lock().probe_failure = None;
    tokio::time::sleep(std::time::Duration::from_millis(150)).await;
    assert!(is_ready(&cluster).await);
}

#[tokio::test(start_paused = true)]
async fn probes_decide_readiness_and_failures_are_recorded() {
    let cluster = Cluster::start();
    let puppet = Puppet::default().install(&cluster);
    let pod = create(&cluster, probed_pod()).await;
    wait(5).await;
    assert!(!is_ready(&cluster).await);
    wait(1).await;
    assert!(is_ready(&cluster).await);

    puppet.lock().probe_failure = Some("no".into());
    wait(4).await;
    assert!(is_ready(&cluster).await);
    wait(2).await;
    assert!(!is_ready(&cluster).await);
    let [event] = &objects(&cluster, "ev").list().await[..] else { panic!("expected one Event") };
    assert_eq!(
        [&event["type"], &event["reason"], &event["message"]],
        ["Warning", "Unhealthy", "Readiness probe failed: no"]
    );
    assert_eq!(event["involvedObject"]["fieldPath"], "spec.containers{main}");
    assert_eq!(event["involvedObject"]["uid"], pod["metadata"]["uid"]);
    assert_eq!([&event["count"], &event["eventTime"]], [&json!(3), &Value::Null]);

    settle(&cluster).await;
    assert_eq!(objects(&cluster, "ev").list().await[0]["count"], 25);
}

#[tokio::test(start_paused = true)]
async fn an_idle_pod_causes_no_writes() {
    let cluster = Cluster::start();
    create(&cluster, probed_pod()).await;
    wait(10).await;
    let from = cluster.changes(0).len();
    wait(600).await;
    assert_eq!(cluster.changes(from), []);
}

#[tokio::test(start_paused = true)]
async fn a_crashed_pod_restarts_in_place_ever_more_slowly() {
    let cluster = Cluster::start();
    let puppet = Puppet::default().install(&cluster);
    create(&cluster, pod("a", json!({}))).await;
    wait(1).await;
    for (restarts, backoff) in [(1, 10), (2, 20)] {
        cluster.crash_pod("default", "a").unwrap();
        wait(backoff - 1).await;
        assert_eq!(puppet.lock().alive, 0);
        assert_eq!(container_status(&cluster).await["state"]["waiting"]["reason"], "CrashLoopBackOff");
        assert_eq!(cluster.crash_pod("default", "a"), Err(FaultError::PodNotRunning("default/a".into())));
        wait(2).await;
        let status = container_status(&cluster).await;
        assert_eq!([&status["restartCount"], &status["lastState"]["terminated"]["exitCode"]], [restarts, 137]);
        assert!(is_ready(&cluster).await);
    }
    assert_eq!(cluster.crash_pod("default", "b"), Err(FaultError::NoSuchPod("default/b".into())));
}

#[tokio::test(start_paused = true)]
async fn a_deleted_pod_lasts_until_it_exits_or_its_grace_period_ends() {
    for (ignores_sigterm, periods, lasts) in
        [(false, &[30][..], 0), (true, &[30], 30), (true, &[30, 5], 5), (true, &[0], 0)]
    {
        let cluster = Cluster::start();
        let puppet = Puppet { ignores_sigterm, ..Default::default() }.install(&cluster);
        create(&cluster, pod("a", json!({}))).await;
        wait(1).await;
        for period in periods {
            objects(&cluster, "po").delete("a", DeleteParams::default().grace_period(*period)).await.unwrap();
        }
        settle(&cluster).await;
        let last = cluster.changes(0).pop().unwrap();
        assert_eq!((last.after, last.at.as_secs() - 1, puppet.lock().alive), (None, lasts, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn pods_on_a_stopped_node_go_stale_and_come_back_with_it() {
    let cluster = Cluster::start();
    let puppet = Puppet::default().install(&cluster);
    for name in ["a", "b"] {
        create(&cluster, with(pod(name, json!({})), json!({ "spec": { "nodeName": "node-1" } }))).await;
    }
    wait(1).await;
    cluster.stop_node("node-1").unwrap();
    delete(&cluster, "po", "b").await;
    assert_eq!(puppet.lock().alive, 0);
    wait(39).await;
    assert!(is_ready(&cluster).await);
    wait(2).await;
    assert!(!is_ready(&cluster).await);
    assert_eq!(container_status(&cluster).await["ready"], true);
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "po").names().await, ["a", "b"]);

    cluster.start_node("node-1").unwrap();
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "po").names().await, ["a"]);
    assert!(is_ready(&cluster).await);
    assert_eq!(container_status(&cluster).await["restartCount"], 1);
    assert_eq!(cluster.stop_node("node-9"), Err(FaultError::NoSuchNode("node-9".into())));
}
