//! What a test sees of the cluster as a whole: the journal, failures, settling, Events, repeatability.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::{ConfigMap, Event, Pod};
use kube::{
    Resource,
    runtime::events::{self, EventType, Recorder},
};
use parking_lot::Mutex;
use quorate_simulator::{Cluster, Model, PodContext, Process, SettleError};
use serde_json::json;

use crate::{puppet::Puppet, support::*};

#[tokio::test(start_paused = true)]
async fn observers_see_every_change_as_it_is_stored() {
    let cluster = Cluster::start();
    let (from, seen) = (cluster.changes(0).len(), Arc::new(Mutex::new(Vec::new())));
    cluster.on_change({
        let (cluster, seen) = (cluster.clone(), seen.clone());
        move |change| {
            if change.kind == "Pod"
                && cluster.get::<Pod>("default", &change.name) != change.after.as_deref().cloned().map(typed)
            {
                cluster.fail("storage has moved on");
            }
            seen.lock().push(change.clone());
        }
    });
    create(&cluster, stateful_set(json!({ "replicas": 2 }))).await;
    settle(&cluster).await;
    assert!(seen.lock().len() > 10);
    assert_eq!(*seen.lock(), cluster.changes(from));
}

#[tokio::test(start_paused = true)]
async fn settling_names_what_keeps_changing_and_stops_at_a_failure() {
    let cluster = Cluster::api_only();
    create(&cluster, config_map("busy", json!({}))).await;
    let maps = objects(&cluster, "cm");
    tokio::spawn(async move {
        for round in 0..100 {
            wait(1).await;
            maps.merge("busy", json!({ "data": { "round": round.to_string() } })).await.unwrap();
        }
    });
    let (quiet, limit) = (Duration::from_secs(5), Duration::from_secs(30));
    let error = cluster.settle(quiet, limit).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "the cluster has not settled after 30s; still changing: ConfigMap default/busy (5 changes)"
    );
    let fail = async {
        wait(1).await;
        cluster.fail("first");
        cluster.fail("second");
    };
    assert_eq!(tokio::join!(cluster.settle(quiet, limit), fail).0, Err(SettleError::Failed("first".into())));
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_a_model_fails_the_run() {
    struct Broken;
    impl Model for Broken {
        fn start(&self, _: &PodContext) -> Option<Arc<dyn Process>> {
            panic!("oops")
        }
    }
    let cluster = Cluster::start();
    cluster.add_model(Arc::new(Broken));
    create(&cluster, pod("a", json!({}))).await;
    assert_eq!(cluster.failed().await, "pod default/a panicked: oops");
}

#[tokio::test(start_paused = true)]
async fn recorded_events_show_in_the_core_api_unless_dropped() {
    let cluster = Cluster::api_only();
    let about = typed::<ConfigMap>(create(&cluster, config_map("a", json!({}))).await).object_ref(&());
    let recorder = Recorder::new(cluster.client(), "operator".into());
    for (note, dropped) in [("lost", true), ("kept", false)] {
        cluster.drop_events(dropped);
        let event = events::Event {
            type_: EventType::Normal,
            reason: note.into(),
            note: Some(note.into()),
            action: "Test".into(),
            secondary: None,
        };
        for _ in 0..2 {
            recorder.publish(&event, &about).await.unwrap();
        }
    }
    let [event] = &cluster.list::<Event>("default")[..] else { panic!("expected one Event") };
    assert_eq!((event.message.as_deref(), &event.involved_object), (Some("kept"), &about));
    assert_eq!(event.series.as_ref().unwrap().count, Some(2));
}

#[tokio::test(start_paused = true)]
async fn two_runs_leave_the_same_journal() {
    let run = async || {
        let cluster = Cluster::start();
        create(&cluster, service(json!({}))).await;
        create(&cluster, job("Never", json!({}))).await;
        let spec =
            json!({ "replicas": 5, "podManagementPolicy": "Parallel", "volumeClaimTemplates": claim_templates() });
        create(&cluster, stateful_set(spec)).await;
        settle(&cluster).await;
        cluster.stop_node("node-2").unwrap();
        merge(&cluster, "sts", "db", running(json!({ "image": "db:2" }))).await;
        settle(&cluster).await;
        cluster.start_node("node-2").unwrap();
        settle(&cluster).await;
        cluster.changes(0)
    };
    assert!(run().await == run().await);
}

#[tokio::test(start_paused = true)]
async fn dropping_the_last_handle_ends_the_pods() {
    let cluster = Cluster::start();
    let puppet = Puppet::default().install(&cluster);
    create(&cluster, pod("a", json!({}))).await;
    settle(&cluster).await;
    assert_eq!(puppet.lock().alive, 1);
    drop(cluster);
    wait(1).await;
    assert_eq!(puppet.lock().alive, 0);
}

#[tokio::test]
async fn it_also_runs_on_the_real_clock() {
    let cluster = Cluster::start();
    create(&cluster, pod("a", json!({}))).await;
    let pods = kube::Api::<Pod>::default_namespaced(cluster.client());
    let running = kube::runtime::wait::await_condition(pods, "a", kube::runtime::conditions::is_pod_running());
    assert!(tokio::time::timeout(Duration::from_secs(30), running).await.unwrap().unwrap().is_some());
}
