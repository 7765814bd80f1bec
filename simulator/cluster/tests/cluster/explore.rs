//! Three controllers with planted bugs pass a clean run, and the explorer catches each.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures::{StreamExt, future::pending};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{
    Api, Client, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{WatchStreamExt, reflector, watcher},
};
use quorate_simulator::{Cluster, Exploration, Explorer, Mishap, Plan};
use serde_json::{Value, from_value, json};
use tokio::time::sleep;

const SECOND: Duration = Duration::from_secs(1);

async fn put<K>(api: &Api<K>, mut object: Value) -> kube::Result<K>
where
    K: k8s_openapi::Resource + Clone + serde::de::DeserializeOwned + std::fmt::Debug,
{
    object["apiVersion"] = K::API_VERSION.into();
    object["kind"] = K::KIND.into();
    api.patch(object["metadata"]["name"].as_str().unwrap(), &PatchParams::apply("test"), &Patch::Apply(&object)).await
}

/// Retries until the write is known to be stored, as a reconciler would.
async fn insist(api: &Api<ConfigMap>, name: &str, value: &str) {
    while put(api, json!({"metadata": {"name": name}, "data": {"value": value}})).await.is_err() {
        sleep(SECOND).await;
    }
}

fn explore<F>(controller: fn(Client) -> F, scenario: impl AsyncFn(Cluster) + Sync) -> Exploration
where
    F: Future<Output = ()> + Send + 'static,
{
    Explorer::new().run(async |cluster| {
        let rules = from_value(json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}]))?;
        cluster.grant("default", "c", rules).await?;
        cluster.supervise("default", "c", controller);
        scenario(cluster).await;
        Ok(())
    })
}

/// The mishaps that showed a bug. The clean run must not have.
fn caught_by(exploration: &Exploration) -> BTreeSet<Mishap> {
    let plan = |failure: &quorate_simulator::Failure| failure.plan.unwrap_or_else(|| panic!("{failure}"));
    exploration.failures.iter().map(|failure| plan(failure).mishap).collect()
}

#[test]
fn a_sound_controller_passes_every_plan() {
    let controller = |client| async {
        let api = Api::default_namespaced(client);
        insist(&api, "first", "").await;
        insist(&api, "second", "").await;
        pending().await
    };
    let exploration = explore(controller, async |_| {});
    assert_eq!((exploration.plans, exploration.failures.len()), (14, 0));
}

#[test]
fn a_crash_between_two_writes_is_caught() {
    let controller = |client| async {
        let api = Api::default_namespaced(client);
        if matches!(api.get_opt("first").await, Ok(None)) {
            insist(&api, "first", "").await;
            insist(&api, "second", "").await;
        }
        pending().await
    };
    let exploration = explore(controller, async |_| {});
    let [failure] = &exploration.failures[..] else { panic!("{exploration:?}") };
    let report = failure.to_string();
    assert!(
        report.starts_with("crash:1: it ends with 0 of ConfigMap default/second, and the clean run with 1"),
        "{report}"
    );
    assert!(report.contains("Created ConfigMap first"), "{report}");
}

#[test]
fn a_deletion_on_a_stale_view_is_caught() {
    // It deletes the Secret whenever its cache lacks the ConfigMap that it made a second ago.
    let controller = |client: Client| async {
        let (maps, secrets) = (Api::default_namespaced(client.clone()), Api::<Secret>::default_namespaced(client));
        let (cache, writer) = reflector::store::<ConfigMap>();
        let watching = watcher(maps.clone(), Default::default()).default_backoff().reflect(writer).count();
        let working = async {
            cache.wait_until_ready().await.unwrap();
            sleep(SECOND).await;
            insist(&maps, "owner", "").await;
            sleep(SECOND).await;
            if cache.is_empty() {
                let _ = secrets.delete("data", &Default::default()).await;
            }
        };
        tokio::join!(watching, working);
    };
    let exploration = explore(controller, async |cluster| {
        put::<Secret>(&Api::default_namespaced(cluster.client()), json!({"metadata": {"name": "data"}})).await.unwrap();
    });
    assert_eq!(caught_by(&exploration), [Mishap::WatchLag, Mishap::WatchRewind, Mishap::WatchCut].into());
}

#[test]
fn relying_on_every_event_is_caught() {
    // It keeps a copy of each Secret's name, and removes one only on seeing the deletion.
    let controller = |client: Client| async {
        let (maps, secrets) = (Api::default_namespaced(client.clone()), Api::<Secret>::default_namespaced(client));
        let mut events = watcher(secrets, Default::default()).default_backoff().boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Apply(it) | watcher::Event::InitApply(it)) => {
                    insist(&maps, &it.name_any(), "here").await
                }
                Ok(watcher::Event::Delete(it)) => insist(&maps, &it.name_any(), "gone").await,
                _ => {}
            }
        }
    };
    let exploration = explore(controller, async |cluster| {
        let secrets = Api::<Secret>::default_namespaced(cluster.client());
        put(&secrets, json!({"metadata": {"name": "a"}})).await.unwrap();
        sleep(5 * SECOND).await;
        secrets.delete("a", &Default::default()).await.unwrap();
    });
    assert_eq!(caught_by(&exploration), [Mishap::WatchCut].into());
}

#[test]
fn a_stale_view_of_a_kind_that_is_only_read_is_caught_by_its_dead_reference() {
    // It copies the UID of a Secret from its cache, once, having announced that it will.
    let controller = |client: Client| async {
        let (maps, secrets) = (Api::default_namespaced(client.clone()), Api::<Secret>::default_namespaced(client));
        let (cache, writer) = reflector::store();
        let watching = watcher(secrets, Default::default()).default_backoff().reflect(writer).count();
        let working = async {
            sleep(SECOND).await;
            insist(&maps, "copy", "soon").await;
            sleep(3 * SECOND).await;
            insist(&maps, "copy", &cache.state()[0].uid().unwrap()).await;
        };
        tokio::join!(watching, working);
    };
    let exploration = explore(controller, async |cluster| {
        let secrets = Api::<Secret>::default_namespaced(cluster.client());
        put(&secrets, json!({"metadata": {"name": "a"}})).await.unwrap();
        sleep(2 * SECOND).await;
        secrets.delete("a", &Default::default()).await.unwrap();
        put(&secrets, json!({"metadata": {"name": "a"}})).await.unwrap();
    });
    assert_eq!(caught_by(&exploration), [Mishap::OthersLag, Mishap::WatchCut].into());
    assert!(exploration.failures[0].reason.contains(r#".data.value ends as "(gone)""#), "{exploration:?}");
}

#[test]
fn only_the_secrets_that_clean_runs_disagree_on_are_ignored() {
    static DRAWN: AtomicUsize = AtomicUsize::new(0);
    let controller = |client| async {
        let api = Api::<Secret>::default_namespaced(client);
        let password = DRAWN.fetch_add(1, Ordering::Relaxed).to_string();
        for user in ["root", "retried"] {
            let secret = json!({"metadata": {"name": "a"}, "stringData": {"password": password, "user": user}});
            if put(&api, secret).await.is_ok() {
                break;
            }
        }
        pending().await
    };
    assert_eq!(caught_by(&explore(controller, async |_| {})), [Mishap::FailedWrite, Mishap::LostReply].into());
}

#[test]
fn a_controller_that_never_writes_or_never_stops_fails_the_clean_run() {
    let idle = explore(|_| pending(), async |_| {});
    assert!(idle.failures[0].reason.contains("Cluster::supervise"), "{idle:?}");

    let restless = |client| async {
        let api = Api::default_namespaced(client);
        loop {
            insist(&api, "a", "").await;
            sleep(SECOND / 2).await;
        }
    };
    let restless = explore(restless, async |_| {});
    assert!(restless.failures[0].reason.starts_with("it never rests"), "{restless:?}");
}

#[test]
fn a_write_that_is_not_retried_or_not_idempotent_is_caught() {
    let careless = |client| async {
        let _ = put::<ConfigMap>(&Api::default_namespaced(client), json!({"metadata": {"name": "a"}})).await;
        pending().await
    };
    assert_eq!(caught_by(&explore(careless, async |_| {})), [Mishap::FailedWrite].into());

    let repetitive = |client| async {
        let map: ConfigMap = from_value(json!({"metadata": {"generateName": "a-"}})).unwrap();
        let api = Api::default_namespaced(client);
        while api.create(&Default::default(), &map).await.is_err() {
            sleep(SECOND).await;
        }
        pending().await
    };
    assert_eq!(caught_by(&explore(repetitive, async |_| {})), [Mishap::Crash, Mishap::LostReply].into());
}

#[test]
fn a_scenario_that_panics_is_a_failure_of_the_clean_run() {
    let exploration = explore(|_| pending(), async |_| panic!("not so"));
    assert_eq!((exploration.plans, &*exploration.failures[0].reason), (0, "the scenario panicked: not so"));
}

#[test]
fn a_run_is_freed_even_if_an_observer_holds_its_cluster() {
    let witness = Arc::new(());
    let exploration = explore(
        |client| async {
            insist(&Api::default_namespaced(client), "a", "").await;
            pending().await
        },
        async |cluster| {
            let held = (cluster.clone(), witness.clone());
            cluster.on_change(move |_| drop(held.clone()));
        },
    );
    assert_eq!((exploration.failures.len(), Arc::strong_count(&witness)), (0, 1));
}

#[test]
fn plans_read_back_from_their_text() {
    assert_eq!("watch-cut:7".parse::<Plan>().unwrap().to_string(), "watch-cut:7");
    for text in ["crash", "crash:0", "crash:-1", "fire:1"] {
        assert!(text.parse::<Plan>().unwrap_err().to_string().contains("like crash:12"));
    }
}
