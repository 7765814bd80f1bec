//! Bad manifests are refused by the real API server, or else by a condition, and the message names the field.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::apps::v1::StatefulSet;
use quorate_e2e::{in_namespace, refuses_each};
use serde_json::{Value, json};

use super::{etcd::example, resource::Rsm};

#[tokio::test]
async fn apply_refuses_a_bad_manifest_and_names_the_field() -> Result<()> {
    let leader = |name| json!({"name": name, "accessMode": "ReadWrite", "isLeader": true});
    let both = json!({"value": "a", "valueFrom": {"secretKeyRef": {"name": "a", "key": "a"}}});
    // The key of the spec to replace, its new value, and the field that the refusal must name.
    let cases = [
        ("replicas", json!(-1), "spec.replicas"),
        ("replicas", json!(257), "spec.replicas"),
        ("selector", Value::Null, "spec.selector"),
        ("roles", json!([{"name": "follower", "accessMode": "Readonly"}]), "spec.roles"),
        ("roles", json!([leader("leader"), leader("Leader")]), "spec.roles"),
        ("roles", json!([{"name": "leader", "accessMode": "Write", "isLeader": true}]), "spec.roles[0].accessMode"),
        ("roleProbe", json!({}), "spec.roleProbe"),
        ("roleProbe", json!({"builtinHandlerName": "mongodb"}), "builtinHandlerName"),
        ("roleProbe", json!({"builtinHandlerName": "etcd", "periodSeconds": 0}), "spec.roleProbe.periodSeconds"),
        ("membershipReconfiguration", json!({"promoteAction": {"command": []}}), "promoteAction.command"),
        ("memberUpdateStrategy", json!("Random"), "spec.memberUpdateStrategy"),
        ("service", json!({"spec": {"ports": []}}), "spec.service"),
        ("credential", json!({"username": {"value": "a"}, "password": both}), "spec.credential.password"),
        ("credential", json!({"username": {}, "password": {}, "generatePassword": true}), "spec.credential"),
        ("replica", json!(3), "spec.replica"),
    ];
    in_namespace("rsm-refused", async |namespace| refuses_each(namespace, &example()?, &cases).await).await
}

#[tokio::test]
async fn what_the_schema_cannot_see_is_reported_and_can_be_corrected() -> Result<()> {
    in_namespace("rsm-degraded", async |namespace| {
        let mut manifest = example()?;
        manifest["spec"]["replicas"] = json!(1);
        manifest["spec"]["selector"] = json!({"matchLabels": {"app": "other"}});
        let rsm = Rsm::apply(namespace, &manifest).await?;

        let degraded = rsm.condition("Degraded").await?;
        let message = degraded["message"].as_str().context("the condition has no message")?;
        ensure!(message.contains("spec.selector"), "the field is not named in: {message}");
        assert_eq!(namespace.list::<StatefulSet>().await?.len(), 0);

        rsm.patch_spec(json!({"selector": {"matchLabels": {"app": "etcd"}}})).await?;
        rsm.ready().await
    })
    .await
}
