//! Creates Backups and Restores, and waits for them.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use quorate_e2e::{Custom, Namespace, eventually, within};
use serde_json::{Value, json};

use super::storage::Storage;

/// The resources that back up and restore one cluster.
pub(crate) struct Requests {
    api_version: &'static str,
    /// The cluster's kind, with which their own begin.
    kind: &'static str,
    /// The field that names the cluster, and its value.
    cluster: (&'static str, &'static str),
}

const NATIVE: &str = "quorate.dev/v1alpha1";
pub(crate) const PXC: Requests =
    Requests { api_version: "pxc.percona.com/v1", kind: "PerconaXtraDBCluster", cluster: ("pxcCluster", "db") };
pub(crate) const NDB: Requests = Requests { api_version: NATIVE, kind: "NdbCluster", cluster: ("clusterName", "db") };
pub(crate) const ETCD: Requests =
    Requests { api_version: NATIVE, kind: "ReplicatedStateMachine", cluster: ("clusterName", "etcd") };
pub(crate) const VALKEY: Requests = Requests { cluster: ("clusterName", "valkey"), ..ETCD };
pub(crate) const POSTGRES: Requests = Requests { cluster: ("clusterName", "postgres"), ..ETCD };

impl Requests {
    async fn create<'a>(
        &self,
        namespace: &'a Namespace,
        kind: &str,
        name: &str,
        mut spec: Value,
    ) -> Result<Custom<'a>> {
        spec[self.cluster.0] = self.cluster.1.into();
        let kind = format!("{}{kind}", self.kind);
        let manifest = json!({"apiVersion": self.api_version, "kind": kind, "metadata": {"name": name}, "spec": spec});
        Custom::apply(namespace, &manifest).await
    }

    pub(crate) async fn backup<'a>(&self, namespace: &'a Namespace, name: &str, storage: &str) -> Result<Custom<'a>> {
        self.create(namespace, "Backup", name, json!({"storageName": storage})).await
    }

    pub(crate) async fn restore<'a>(&self, namespace: &'a Namespace, name: &str, spec: Value) -> Result<Custom<'a>> {
        self.create(namespace, "Restore", name, spec).await
    }

    /// Has a Backup verified, and waits for this result.
    pub(crate) async fn verify(&self, backup: &Custom<'_>, is_good: bool, words: &str) -> Result<()> {
        let kind = format!("{}Backup", self.kind);
        backup.namespace.kubectl(&["annotate", &kind, &backup.name, "quorate.dev/verify=now"]).await?;
        backup.says("Verified", is_good, words).await
    }

    /// Takes and verifies a backup, and returns its status.
    pub(crate) async fn sound_backup(&self, namespace: &Namespace) -> Result<Value> {
        let backup = self.backup(namespace, "sound", "s3").await?;
        succeeds(&backup).await?;
        self.verify(&backup, true, "").await?;
        backup.status().await
    }

    /// Takes a backup and alters a chunk of `stream`. Verification must find that, and a Restore must fail.
    pub(crate) async fn refuse_damage(&self, namespace: &Namespace, storage: &Storage<'_>, stream: &str) -> Result<()> {
        let backup = self.backup(namespace, "damaged", "s3").await?;
        let chunk = storage.alter(&succeeds(&backup).await?, &format!("/{stream}/00000000")).await?;
        self.verify(&backup, false, &chunk).await?;
        fails(self.restore(namespace, "damaged", json!({"backupName": "damaged"})).await?, "Corrupt", &chunk).await
    }
}

/// Returns the spec of a Restore that needs only the bucket and the Secrets. `backup` is a Backup's status.
pub(crate) fn from_bucket(backup: &Value) -> Value {
    json!({"backupSource": {"destination": backup["destination"], "s3": backup["s3"], "encryptionSecret": "key"}})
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
