//! Mistakes that only a real API server or kubelet objects to. The resource must name each one.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use quorate_e2e::{Custom, Namespace, alone_in_namespace};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::chart;
use crate::fleet::example;

const NAMED_WITHIN: Duration = Duration::from_secs(30);

#[tokio::test]
async fn a_resource_names_why_its_pods_do_not_run() -> Result<()> {
    alone_in_namespace("install-causes", async |namespace| {
        chart::install(namespace.cluster(), &[]).await?;
        let profile = "pod-security.kubernetes.io/enforce=baseline";
        namespace.kubectl(&["label", "--overwrite", "namespace", namespace.name(), profile]).await?;

        let member = |spec: Value| json!({"replicas": 1, "template": {"spec": spec}});
        let crashing =
            json!({"name": "etcd", "image": crate::rsm::etcd::IMAGE, "command": ["sh", "-c", "echo no luck; exit 3"]});
        let privileged = json!({"containerSecurityContext": {"privileged": true, "allowPrivilegeEscalation": true}});
        let mistakes = [
            ("rsm", "host", member(json!({"hostPID": true})), "violates PodSecurity"),
            ("rsm", "account", member(json!({"serviceAccountName": "nobody"})), r#"serviceaccount "nobody" not found"#),
            ("rsm", "crash", member(json!({"containers": [crashing]})), "exited with code 3: no luck"),
            ("pxc", "privileged", json!({"pxc": privileged, "haproxy": privileged}), "violates PodSecurity"),
            (
                "pxc",
                "nobody",
                json!({"pxc": {"serviceAccountName": "nobody"}, "haproxy": {"serviceAccountName": "nobody"}}),
                r#"serviceaccount "nobody" not found"#,
            ),
        ];
        try_join_all(mistakes.map(|(operator, name, spec, cause)| is_named(namespace, operator, name, spec, cause)))
            .await?;
        namespace.vanish().await
    })
    .await
}

async fn is_named(namespace: &Namespace, operator: &str, name: &str, spec: Value, cause: &str) -> Result<()> {
    let mut manifest = example(operator, name)?;
    json_patch::merge(&mut manifest["spec"], &spec);
    let resource = Custom::apply(namespace, &manifest).await?;
    let named = timeout(NAMED_WITHIN, resource.says("Degraded", true, cause)).await;
    let status = resource.status().await?;
    named.with_context(|| format!("{name} does not say '{cause}': {status}"))??;
    let condition = resource.condition("Degraded").await?;
    ensure!(["PodNotCreated", "ContainerCrashing"].map(Value::from).contains(&condition["reason"]), "{condition}");
    Ok(())
}
