//! Creates Backups and Restores, and waits for them.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use quorate_e2e::{Custom, Namespace, eventually, within};
use serde_json::{Value, json};

async fn create<'a>(namespace: &'a Namespace, kind: &str, name: &str, mut spec: Value) -> Result<Custom<'a>> {
    spec["pxcCluster"] = "db".into();
    let kind = format!("PerconaXtraDBCluster{kind}");
    Custom::apply(
        namespace,
        &json!({"apiVersion": "pxc.percona.com/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}),
    )
    .await
}

pub(crate) async fn backup<'a>(namespace: &'a Namespace, name: &str, storage: &str) -> Result<Custom<'a>> {
    create(namespace, "Backup", name, json!({"storageName": storage})).await
}

pub(crate) async fn restore<'a>(namespace: &'a Namespace, name: &str, spec: Value) -> Result<Custom<'a>> {
    create(namespace, "Restore", name, spec).await
}

async fn ends(request: &Custom<'_>) -> Result<Value> {
    within(Duration::from_mins(5), &format!("{} to end", request.name), async || {
        let status = request.status().await?;
        ensure!(status["state"] == "Succeeded" || status["state"] == "Failed", "its status is {status}");
        Ok(status)
    })
    .await
}

/// Returns its status.
pub(crate) async fn succeeds(request: &Custom<'_>) -> Result<Value> {
    let status = ends(request).await?;
    ensure!(status["state"] == "Succeeded", "{} has failed: {status}", request.name);
    Ok(status)
}

/// Waits until it has failed for this `reason`, with a message that has these `words`.
pub(crate) async fn fails(request: Custom<'_>, reason: &str, words: &str) -> Result<()> {
    let status = ends(&request).await?;
    let message = status["error"].as_str().or(status["comments"].as_str()).unwrap_or_default();
    println!("{}: {}: {message}", request.name, status["reason"]);
    ensure!(
        status["reason"] == reason && message.contains(words),
        "{} should fail as {reason}: {status}",
        request.name
    );
    ensure!(status["committed"].is_null(), "{} was committed", request.name);
    Ok(())
}

/// Waits for a running pod with this label.
pub(crate) async fn running_pod(namespace: &Namespace, label: &str) -> Result<Pod> {
    let running = ListParams::default().labels(label).fields("status.phase=Running");
    eventually(label, async || namespace.api::<Pod>().list(&running).await?.items.pop().context("no such pod runs"))
        .await
}
