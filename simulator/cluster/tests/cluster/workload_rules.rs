//! What the server refuses in Deployments, ReplicaSets and DaemonSets.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn rolling(bounds: Value) -> Value {
    json!({ "strategy": { "rollingUpdate": bounds } })
}

#[rstest]
#[case::no_room(rolling(json!({ "maxSurge": 0, "maxUnavailable": "0%" })), "may not be 0 when `maxSurge` is 0")]
#[case::not_a_percentage(rolling(json!({ "maxSurge": "3" })), "a valid percent string")]
#[case::negative(rolling(json!({ "maxSurge": -1 })), "greater than or equal to 0")]
#[case::more_than_all(rolling(json!({ "maxUnavailable": "101%" })), "must not be greater than 100%")]
#[case::both_strategies(json!({ "strategy": { "type": "Recreate", "rollingUpdate": {} } }), "may not be specified")]
#[case::deadline(json!({ "minReadySeconds": 600 }), "must be greater than minReadySeconds")]
#[tokio::test(start_paused = true)]
async fn a_deployment_needs_a_workable_strategy(#[case] spec: Value, #[case] message: &str) {
    assert_refused(objects(&Cluster::api_only(), "deploy").create(workload("Deployment", spec)).await, 422, message);
}

#[rstest]
#[case::other_labels(json!({ "template": { "metadata": { "labels": { "app": "web" } } } }), "does not match template")]
#[case::restart_policy(json!({ "template": { "spec": { "restartPolicy": "Never" } } }), "Unsupported value")]
#[case::selector(
    json!({ "selector": { "matchExpressions": [{ "key": "app", "operator": "Exists" }] } }),
    "field is immutable"
)]
#[tokio::test(start_paused = true)]
async fn the_template_must_fit_a_selector_that_never_changes(
    #[values("Deployment", "ReplicaSet", "DaemonSet")] kind: &str,
    #[case] spec: Value,
    #[case] message: &str,
) {
    let cluster = Cluster::api_only();
    create(&cluster, workload(kind, json!({}))).await;
    assert_refused(objects(&cluster, kind).merge("db", json!({ "spec": spec })).await, 422, message);
}

#[tokio::test(start_paused = true)]
async fn a_surging_daemon_set_is_not_simulated() {
    let surging = json!({ "updateStrategy": { "rollingUpdate": { "maxSurge": 1, "maxUnavailable": 0 } } });
    assert_refused(objects(&Cluster::api_only(), "ds").create(workload("DaemonSet", surging)).await, 501, "maxSurge");
}
