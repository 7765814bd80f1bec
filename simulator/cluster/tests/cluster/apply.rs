//! Server-side apply and field ownership.

use quorate_simulator::Cluster;
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn an_intent_must_fit_the_schema() {
    let cluster = Cluster::api_only();
    let services = objects(&cluster, "svc");
    assert_refused(
        services.apply("m", service(json!({ "typo": 1 }))).await,
        500,
        ".spec.typo: field not declared in schema",
    );
    let twice = service(json!({ "ports": [{ "port": 80, "name": "a" }, { "port": 80, "name": "b" }] }));
    assert_refused(services.apply("m", twice).await, 500, r#"duplicate entries for key [port=80,protocol="TCP"]"#);
}
