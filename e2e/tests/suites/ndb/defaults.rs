//! What a user gets who chooses nothing: the engine of a table, TLS, memory requests and claims.
//!
//! A cluster with no settings waits for a default StorageClass and says so, gets PVCs, and uses less memory than it
//! requests. A stored routine survives the deletion of its server's pod.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::ResourceExt;
use quorate_e2e::{Namespace, alone_in_namespace, eventually, memory};
use serde_json::json;

use super::database::{Database, SERVERS, example, holds};
use crate::mysql::{ACCESS_DENIED, Login};

const TLS_SECRET: &str = "db-mysqld-tls";

#[tokio::test]
async fn a_cluster_with_no_settings_gets_claims_and_enough_memory() -> Result<()> {
    let mut manifest = example()?;
    manifest["spec"] = json!({"image": manifest["spec"]["image"], "dataNode": {"nodeCount": 2}, "mysqlNode": {}});
    alone_in_namespace("ndb-defaults", async |namespace| {
        set_default_class(namespace, false).await?;
        let waiting = async {
            let db = Database::apply(namespace, &manifest).await?;
            db.reports(&["claim ndbmtd-data-vol-db-ndbmtd-0 has no StorageClass"]).await
        };
        let outcome = waiting.await;
        set_default_class(namespace, true).await?;
        outcome?;

        let db = Database::start(namespace, &manifest).await?;
        holds(&db.get().await?, "Durable")?;
        let root = db.root().await?;
        root.execute("CREATE DATABASE app").await?;
        a_plain_table_is_on_every_server(&db).await?;
        requests_cover_the_memory_in_use(&db).await?;

        root.execute("CREATE PROCEDURE app.answer() SELECT 42").await?;
        namespace.kubectl(&["delete", "pod", "db-mysqld-0"]).await?;
        db.settled().await?;
        ensure!(
            root.value("SELECT ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = 'app'").await?
                == "answer"
        );
        db.delete().await
    })
    .await
}

async fn set_default_class(namespace: &Namespace, is_default: bool) -> Result<()> {
    let annotation = format!("storageclass.kubernetes.io/is-default-class={is_default}");
    namespace.kubectl(&["annotate", "--overwrite", "storageclass", "standard", &annotation]).await.map(drop)
}

pub(super) async fn a_plain_table_is_on_every_server(db: &Database<'_>) -> Result<()> {
    let first = db.root_on(&format!("{SERVERS}-0")).await?;
    first.execute("CREATE TABLE app.plain (n INT PRIMARY KEY)").await?;
    first.execute("INSERT INTO app.plain VALUES (7)").await?;
    let engine = first.value("SELECT ENGINE FROM information_schema.TABLES WHERE TABLE_NAME = 'plain'").await?;
    ensure!(engine == "ndbcluster", "the table's engine is {engine}");
    for server in db.names(SERVERS).await? {
        let rows: Vec<u8> = db.root_on(&server).await?.rows("SELECT n FROM app.plain").await?;
        ensure!(rows == [7], "{server} reads {rows:?}");
    }
    Ok(())
}

/// A client can verify the servers, and the operator sends no password to one that it cannot verify.
pub(super) async fn servers_are_verified(db: &Database<'_>) -> Result<()> {
    let namespace = db.namespace;
    let (ours, root) = (namespace.secret(TLS_SECRET, "ca.crt").await?, db.root().await?);
    let host = format!("db-mysqld-ready.{}.svc", namespace.name());
    let verified = Login { host, authority: Some(ours.clone().into()), ..root.clone() };
    ensure!(!verified.status("Ssl_cipher").await?.is_empty(), "the session has no TLS");

    // Once the operator trusts another authority, the servers look to it as an impostor would.
    let other = namespace.api::<ConfigMap>().get("kube-root-ca.crt").await?.data.and_then(|mut it| it.remove("ca.crt"));
    let set = async |secret: &str, key: &str, value: &str| {
        let patch = json!({"stringData": {key: value}}).to_string();
        namespace.kubectl(&["patch", "secret", secret, "--type=merge", "-p", &patch]).await.map(drop)
    };
    set(TLS_SECRET, "ca.crt", &other.context("Kubernetes has published no authority")?).await?;
    // A later phase searches the logs for this password, so it must not be an ordinary word.
    set("db-mysqld-root-password", "password", "set-over-tls").await?;
    db.reports(&["could not set the accounts", "certificate"]).await?;
    let changed = root.with_account("root", "set-over-tls");
    changed.is_denied("SELECT 1", ACCESS_DENIED).await?;
    set(TLS_SECRET, "ca.crt", &ours).await?;
    eventually("the new password to be set", async || changed.execute("SELECT 1").await).await
}

pub(super) async fn requests_cover_the_memory_in_use(db: &Database<'_>) -> Result<()> {
    for pod in db.namespace.list::<Pod>().await? {
        let main = pod.spec.as_ref().and_then(|spec| spec.containers.first()).context("a pod has no container")?;
        let request = main.resources.as_ref().and_then(|it| it.requests.as_ref()?.get("memory")?.0.strip_suffix("Mi"));
        let name = pod.name_any();
        let request: f64 = request.with_context(|| format!("{name} requests no memory in MiB"))?.parse()?;
        let peak = memory(&pod, &main.name).await?.peak;
        println!("  {name} requests {request} MiB, and has used {peak:.0}");
        ensure!(peak <= request, "{name} has used {peak:.0} MiB, and requests {request}");
    }
    Ok(())
}
