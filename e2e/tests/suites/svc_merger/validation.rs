//! Bad manifests and changes of fixed fields are refused by the real API server, and the message names the field.
//!
//! The fixed fields are `serviceName` and `strategy`.

use anyhow::Result;
use quorate_e2e::{Custom, in_namespace, refused, refuses_each};
use serde_json::{Value, json};

use super::resource::{WEB, example};

#[tokio::test]
async fn apply_refuses_a_bad_manifest_and_names_the_field() -> Result<()> {
    let port = |name, port| json!({"name": name, "port": port});
    let cases = [
        ("services", Value::Null, "spec.services"),
        ("services", json!(["blue", "blue"]), "spec.services[1]"),
        ("services", json!(["other/blue"]), "spec.services[0]"),
        ("services", (0..33).map(|index| format!("s{index}")).collect(), "spec.services"),
        ("services", json!([WEB]), "serviceName must not be one of services"),
        ("serviceName", json!("1st"), "spec.serviceName"),
        ("ports", json!([]), "spec.ports"),
        ("ports", json!([{"port": 80}]), "spec.ports[0].name"),
        ("ports", json!([port("a", 0)]), "spec.ports[0].port"),
        ("ports", json!([port("a", 80), port("a", 81)]), "spec.ports"),
        ("ports", json!([port("a", 80), port("b", 80)]), "spec.ports"),
        ("ports", json!([{"name": "a", "port": 80, "protocol": "HTTP"}]), "spec.ports[0].protocol"),
        ("ports", json!([{"name": "a", "port": 80, "nodePort": 30000}]), "nodePort in ports"),
        ("ports", json!([{"name": "a", "port": 80, "targetPort": "80"}]), "spec.ports[0].targetPort"),
        ("ports", json!([{"name": "a", "port": 80, "targetPort": 0}]), "spec.ports[0].targetPort"),
        ("type", json!("ExternalName"), "spec.type"),
        ("strategy", json!("Labels"), "spec.strategy"),
        ("sources", json!("Orphan"), "spec.sources"),
        ("source", json!("Keep"), "spec.source"),
    ];
    in_namespace("merge-refused", async |namespace| refuses_each(namespace, &example(json!({}))?, &cases).await).await
}

#[tokio::test]
async fn the_service_name_and_the_strategy_cannot_change() -> Result<()> {
    in_namespace("merge-immutable", async |namespace| {
        let merge = Custom::apply(namespace, &example(json!({"strategy": "PodLabels"}))?).await?;
        // Leaving a field out asks for its default, which is a change too.
        for (field, value) in [
            ("serviceName", json!("other")),
            ("serviceName", Value::Null),
            ("strategy", json!("EndpointSlices")),
            ("strategy", Value::Null),
        ] {
            let mut manifest = example(json!({"strategy": "PodLabels"}))?;
            manifest["spec"][field] = value;
            refused(namespace.apply(&manifest).await, &format!("spec.{field}: Invalid value"))?;
        }
        merge.patch_spec(json!({"sources": "Keep", "type": "NodePort", "services": []})).await
    })
    .await
}
