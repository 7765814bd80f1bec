//! Creating, listing, changing and deleting objects.

use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PostParams, Preconditions},
    runtime::{controller::Action, finalizer},
};
use quorate_simulator::Cluster;
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_name_is_taken_once_and_needs_its_namespace() {
    let cluster = Cluster::api_only();
    create(&cluster, config_map("a", json!({}))).await;
    let again = objects(&cluster, "cm").create(config_map("a", json!({}))).await;
    assert_refused(again, 409, r#"configmaps "a" already exists"#);
    let elsewhere = Api::<ConfigMap>::namespaced(cluster.client(), "absent");
    let created = elsewhere.create(&Default::default(), &typed(config_map("a", json!({})))).await;
    assert_refused(reply(created), 404, r#"namespaces "absent" not found"#);
}

#[tokio::test(start_paused = true)]
async fn generated_names_differ_and_fit() {
    let cluster = Cluster::api_only();
    for _ in 0..2 {
        objects(&cluster, "cm").create(json!({ "metadata": { "generateName": "x".repeat(70) } })).await.unwrap();
    }
    assert_eq!(objects(&cluster, "cm").names().await.iter().map(String::len).collect::<Vec<_>>(), [63, 63]);
}

#[tokio::test(start_paused = true)]
async fn stale_writes_are_refused_and_idle_ones_leave_no_trace() {
    let cluster = Cluster::api_only();
    let maps = objects(&cluster, "cm");
    let first = create(&cluster, config_map("a", json!({ "k": "1" }))).await;
    wait(5).await;
    assert_eq!(maps.replace(first.clone()).await.unwrap(), first);
    assert_eq!(maps.merge("a", json!({ "data": { "k": "1" } })).await.unwrap(), first);

    maps.merge("a", json!({ "data": { "k": "2" } })).await.unwrap();
    let stale = json!({ "metadata": { "resourceVersion": first["metadata"]["resourceVersion"] } });
    assert_refused(maps.replace(first).await, 409, "the object has been modified");
    assert_refused(maps.merge("a", stale.clone()).await, 409, "the object has been modified");
    assert_refused(maps.apply("m", with(config_map("a", json!({})), stale)).await, 409, "the object has been modified");
    assert_refused(maps.merge("a", json!({ "metadata": { "uid": "other" } })).await, 422, "metadata.uid");
    let preconditions = Preconditions { uid: Some("other".into()), resource_version: None };
    assert_refused(maps.delete("a", DeleteParams::default().preconditions(preconditions)).await, 409, "UID");
}

#[tokio::test(start_paused = true)]
async fn status_and_spec_are_written_apart_and_only_the_spec_counts_as_a_generation() {
    let cluster = Cluster::api_only();
    let sets = objects(&cluster, "sts");
    create(&cluster, stateful_set(json!({}))).await;
    let both = |count| json!({ "spec": { "replicas": count }, "status": { "replicas": count } });
    sets.merge("db", both(2)).await.unwrap();
    assert_eq!(sets.get("db").await.unwrap()["status"]["replicas"], 0);
    sets.0.patch_status("db", &Default::default(), &Patch::Merge(both(3))).await.unwrap();
    let set = sets.merge("db", json!({ "metadata": { "labels": { "a": "b" } } })).await.unwrap();
    assert_eq!([&set["spec"]["replicas"], &set["status"]["replicas"], &set["metadata"]["generation"]], [2, 3, 2]);
}

#[tokio::test(start_paused = true)]
async fn pages_show_the_moment_of_the_first() {
    let cluster = Cluster::api_only();
    for name in ["a", "b", "c"] {
        create(&cluster, config_map(name, json!({}))).await;
    }
    let maps = Api::<ConfigMap>::all(cluster.client());
    let first = maps.list(&ListParams::default().limit(2)).await.unwrap();
    delete(&cluster, "cm", "c").await;
    create(&cluster, config_map("d", json!({}))).await;
    let next = ListParams::default().limit(2).continue_token(first.metadata.continue_.as_ref().unwrap());
    let second = maps.list(&next).await.unwrap();
    assert_eq!(first.iter().chain(&second).map(ResourceExt::name_any).collect::<Vec<_>>(), ["a", "b", "c"]);
    assert_eq!(second.metadata.continue_, None);
    wait(400).await;
    assert_refused(reply(maps.list(&next).await), 410, "too old");
}

#[tokio::test(start_paused = true)]
async fn selectors_narrow_lists_and_deletions() {
    let cluster = Cluster::api_only();
    create(&cluster, pod("a", json!({}))).await;
    create(&cluster, with(pod("b", json!({})), json!({ "metadata": { "labels": { "app": "web" } } }))).await;
    let pods = Api::<Pod>::default_namespaced(cluster.client());
    let by_fields = pods.list(&ListParams::default().fields("metadata.name!=a,status.phase=Pending")).await.unwrap();
    assert_eq!(by_fields.iter().map(ResourceExt::name_any).collect::<Vec<_>>(), ["b"]);
    assert_refused(reply(pods.list(&ListParams::default().fields("spec.x=1")).await), 400, "field label not supported");
    pods.delete_collection(&Default::default(), &ListParams::default().labels("app in (web)")).await.unwrap();
    assert_eq!(objects(&cluster, "po").names().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn kubes_finalizer_helper_holds_and_releases_an_object() {
    let cluster = Cluster::api_only();
    let maps = Api::<ConfigMap>::default_namespaced(cluster.client());
    let reconcile = async || {
        let map = cluster.get::<ConfigMap>("default", "a").unwrap().into();
        finalizer(&maps, "example.com/hold", map, async |_| Ok::<_, std::io::Error>(Action::await_change()))
            .await
            .unwrap();
    };
    create(&cluster, config_map("a", json!({}))).await;
    reconcile().await;
    delete(&cluster, "cm", "a").await;
    assert!(get(&cluster, "cm", "a").await["metadata"]["deletionTimestamp"].is_string());
    let more = json!({ "metadata": { "finalizers": ["example.com/late"] } });
    assert_refused(objects(&cluster, "cm").merge("a", more).await, 422, "no new finalizers");
    reconcile().await;
    assert_eq!(cluster.get::<ConfigMap>("default", "a"), None);
}

#[tokio::test(start_paused = true)]
async fn a_strategic_patch_merges_containers_by_name() {
    let cluster = Cluster::api_only();
    create(&cluster, with(stateful_set(json!({})), running(json!({ "args": ["a"] })))).await;
    let patch = Patch::Strategic(running(json!({ "image": "db:2" })));
    let set = reply(objects(&cluster, "sts").0.patch("db", &Default::default(), &patch).await).unwrap();
    let container = &set["spec"]["template"]["spec"]["containers"][0];
    assert_eq!((&container["image"], &container["args"]), (&json!("db:2"), &json!(["a"])));
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_stores_nothing() {
    let cluster = Cluster::api_only();
    let maps = objects(&cluster, "cm");
    create(&cluster, config_map("a", json!({}))).await;
    maps.0
        .create(&PostParams { dry_run: true, field_manager: None }, &typed(config_map("b", json!({}))))
        .await
        .unwrap();
    maps.delete("a", DeleteParams::default().dry_run()).await.unwrap();
    assert_eq!(maps.names().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn what_is_not_simulated_is_refused() {
    let cluster = Cluster::api_only();
    create(&cluster, stateful_set(json!({}))).await;
    assert_refused(reply(objects(&cluster, "sts").0.get_scale("db").await), 501, "statefulsets/scale");
    let indexed = job("Never", json!({ "completionMode": "Indexed" }));
    assert_refused(objects(&cluster, "job").create(indexed).await, 501, "Indexed");
    let ingresses = Api::<k8s_openapi::api::networking::v1::Ingress>::all(cluster.client());
    assert_refused(reply(ingresses.list(&Default::default()).await), 404, "does not serve ingresses");
}

#[tokio::test(start_paused = true)]
async fn bodies_of_the_wrong_shape_are_refused() {
    let cluster = Cluster::api_only();
    create(&cluster, stateful_set(json!({}))).await;
    let journal = cluster.changes(0).len();
    let of_type = |rest: &str| format!(r#"{{"apiVersion": "apps/v1", "kind": "StatefulSet", {rest}}}"#);
    let bodies =
        ["", "7", "[7]", "{", r#""text""#, &"[".repeat(5000), &of_type(r#""spec": [1]"#), &of_type(r#""metadata": 1"#)];
    let url = "/apis/apps/v1/namespaces/default/statefulsets";
    let patches = ["json-patch+json", "merge-patch+json", "strategic-merge-patch+json", "apply-patch+yaml"];
    let ways =
        [("POST", "", "json"), ("PUT", "/db", "json")].into_iter().chain(patches.map(|form| ("PATCH", "/db", form)));
    for (method, name, form) in ways {
        for body in bodies {
            let request = http::Request::builder().method(method).uri(format!("{url}{name}?fieldManager=m"));
            let request = request.header("content-type", format!("application/{form}")).body(body.into()).unwrap();
            assert!(reply(cluster.client().request_text(request).await).is_err(), "{method} {form} {body}");
        }
    }
    assert_eq!(cluster.changes(journal), []);
}
