//! What the server refuses in ReplicaSets and DaemonSets.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

#[rstest]
#[case::other_labels(json!({ "template": { "metadata": { "labels": { "app": "web" } } } }), "does not match template")]
#[case::restart_policy(json!({ "template": { "spec": { "restartPolicy": "Never" } } }), "Unsupported value")]
#[case::selector(
    json!({ "selector": { "matchExpressions": [{ "key": "app", "operator": "Exists" }] } }),
    "field is immutable"
)]
#[tokio::test(start_paused = true)]
async fn the_template_must_fit_a_selector_that_never_changes(
    #[values("ReplicaSet", "DaemonSet")] kind: &str,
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
