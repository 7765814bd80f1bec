//! What the conformance suite cannot ask of a real server: pages that expire, and the simulator's own refusals.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, api::ListParams};
use quorate_simulator::Cluster;
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_page_expires_with_the_changes_that_it_missed() {
    let cluster = Cluster::api_only();
    for name in ["a", "b"] {
        create(&cluster, config_map(name, json!({}))).await;
    }
    let maps = Api::<ConfigMap>::all(cluster.client());
    let first = maps.list(&ListParams::default().limit(1)).await.unwrap();
    delete(&cluster, "cm", "b").await;
    let next = ListParams::default().continue_token(first.metadata.continue_.as_ref().unwrap());
    maps.list(&next).await.unwrap();
    wait(400).await;
    assert_refused(reply(maps.list(&next).await), 410, "too old");
}

#[tokio::test(start_paused = true)]
async fn what_is_not_simulated_is_refused() {
    let cluster = Cluster::api_only();
    create(&cluster, pod("a", json!({}))).await;
    assert_refused(reply(objects(&cluster, "po").0.get_subresource("resize", "a").await), 501, "pods/resize");
    let indexed = job("Never", json!({ "completionMode": "Indexed" }));
    assert_refused(objects(&cluster, "job").create(indexed).await, 501, "Indexed");
    let old_version = Api::<k8s_openapi::api::autoscaling::v1::HorizontalPodAutoscaler>::all(cluster.client());
    assert_refused(reply(old_version.list(&Default::default()).await), 404, "does not serve horizontalpodautoscalers");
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
