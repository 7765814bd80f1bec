//! Seeded search, and the mishaps that only it draws.

use std::time::Duration;

use futures::{StreamExt, future::pending};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client,
    runtime::{Controller, controller::Action},
};
use quorate_simulator::{Cluster, Explorer, Mishap, Plan};
use rstest::rstest;
use serde_json::{from_value, json};

use crate::support::*;

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

async fn install<F: Future<Output = ()> + Send + 'static>(cluster: &Cluster, controller: fn(Client) -> F) -> Outcome {
    cluster
        .grant("default", "c", from_value(json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}]))?)
        .await?;
    cluster.supervise("default", "c", controller);
    Ok(())
}

/// The bug: it gives an object up after two failed attempts.
async fn tries_twice(client: Client) {
    let api = Api::<ConfigMap>::default_namespaced(client);
    for name in ["a", "b", "c"] {
        for _ in 0..2 {
            if api.create(&Default::default(), &typed(config_map(name, json!({})))).await.is_ok() {
                break;
            }
        }
    }
    pending().await
}

#[test]
fn a_bug_that_needs_two_mishaps_is_found_shrunk_and_found_again() {
    let scenario = async |cluster: Cluster| install(&cluster, tries_twice).await;
    assert!(Explorer::new().run(scenario).failures.is_empty());
    let exploration = Explorer::new().search(0..40, scenario);
    let failure = &exploration.failures[0];
    assert!(failure.reason.starts_with("it ends with 0 of ConfigMap"), "{failure}");
    assert!(matches!(failure.plans[..], [first, second] if second.write == first.write + 1), "{failure}");
    assert_eq!(Explorer::new().search(failure.seed, scenario).failures[0].to_string(), failure.to_string());
}

#[test]
fn a_seed_changes_how_long_things_take() {
    let times = |seed: Option<u64>| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(async {
            let cluster = Cluster::start();
            seed.into_iter().for_each(|seed| cluster.vary(seed));
            create(&cluster, stateful_set(json!({}))).await;
            settle(&cluster).await;
            Vec::from_iter(cluster.changes(0).into_iter().map(|change| change.at))
        })
    };
    assert_eq!(times(Some(1)), times(Some(1)));
    assert!(times(Some(1)) != times(Some(2)) && times(Some(1)) != times(None));
}

#[rstest]
#[case(Mishap::Conflict, [Some(409), Some(404)])]
#[case(Mishap::Throttled, [Some(429), Some(404)])]
#[case(Mishap::FailedRead, [None, Some(500)])]
#[tokio::test(start_paused = true)]
async fn a_write_and_the_read_after_it_get_the_mishaps_answers(
    #[case] mishap: Mishap,
    #[case] codes: [Option<u16>; 2],
) {
    let cluster = Cluster::start();
    install(&cluster, |_| pending()).await.unwrap();
    cluster.follow(Plan::new(mishap, 1));
    let maps = objects_as(&cluster, cluster.connect("default", "c").client(), "ConfigMap");
    let replies = [maps.create(config_map("a", json!({}))).await, maps.get("a").await];
    assert_eq!(replies.map(|reply| reply.err().map(|status| status.code)), codes);
}

#[tokio::test(start_paused = true)]
async fn an_old_leaders_write_arrives_after_its_successors() {
    let cluster = Cluster::start();
    cluster.follow(Plan::new(Mishap::OldLeader, 1));
    let write = |client| async {
        let named = with(config_map("", json!({})), json!({ "metadata": { "name": null, "generateName": "a-" } }));
        Api::<ConfigMap>::default_namespaced(client).create(&Default::default(), &typed(named)).await.unwrap();
        pending().await
    };
    install(&cluster, write).await.unwrap();
    wait(60).await;
    let changes = cluster.changes(0).into_iter().filter(|change| change.kind == "ConfigMap");
    assert_eq!(Vec::from_iter(changes.map(|change| change.at.as_secs())), [15, 20]);
}

#[test]
fn a_controller_may_listen_for_signals_and_its_panic_is_reported() {
    async fn reconcile(_: std::sync::Arc<ConfigMap>, _: std::sync::Arc<()>) -> kube::Result<Action> {
        panic!("it cannot cope")
    }
    let controller = |client| async {
        let controller = Controller::new(Api::<ConfigMap>::all(client), Default::default()).shutdown_on_signal();
        controller.run(reconcile, |_, _, _| Action::requeue(Duration::ZERO), ().into()).count().await;
    };
    let exploration = Explorer::new().run(async |cluster| {
        create(&cluster, config_map("a", json!({}))).await;
        install(&cluster, controller).await
    });
    let reason = &exploration.failures[0].reason;
    assert!(reason.starts_with("the controller c panicked") && reason.contains("it cannot cope"), "{reason}");
}
