//! How long a new cluster takes to accept a write, beside the same processes started by a script.

use std::time::Duration;

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use quorate_e2e::{Namespace, alone_in_namespace, eventually};
use serde_json::json;
use tokio::time::timeout;

use super::{etcd_gateway::Session, first_success, ndb, rounds, script, timeline};
use crate::{
    pxc::{self, database::WRITER},
    rsm::{etcd, resource::Rsm},
};

const PATIENCE: Duration = Duration::from_secs(300);

#[tokio::test]
#[ignore = "run by make bench"]
async fn etcd() -> Result<()> {
    let mut manifest = etcd::example()?;
    manifest["spec"]["service"]["spec"]["type"] = json!("NodePort");
    let by_script =
        async |namespace: &Namespace| script::run(namespace, etcd::IMAGE, script::ETCD, &[], ["written"]).await;
    measure("etcd", by_script, async |namespace| {
        let rsm = Rsm::apply(namespace, &manifest).await?;
        Ok(first_success(async || Session::open(&rsm).await?.put().await).await)
    })
    .await
}

/// Both times end with a write that all three nodes take part in.
#[tokio::test]
#[ignore = "run by make bench"]
async fn galera() -> Result<()> {
    let manifest = pxc::database::example()?;
    let image = manifest["spec"]["pxc"]["image"].as_str().context("the example has no image")?;
    let by_script = async |namespace: &Namespace| script::run(namespace, image, script::GALERA, &[], ["written"]).await;
    measure("Galera", by_script, async |namespace| {
        let db = pxc::database::Database::apply(namespace, manifest.clone()).await?;
        let login = eventually("the Service and the Secrets", async || db.through(WRITER).await).await?;
        let write = async || {
            let size = login.status("wsrep_cluster_size").await?;
            anyhow::ensure!(size == "3", "the cluster has {size} nodes");
            login.execute("CREATE DATABASE IF NOT EXISTS app").await
        };
        Ok(first_success(write).await)
    })
    .await
}

#[tokio::test]
#[ignore = "run by make bench"]
async fn ndb() -> Result<()> {
    const WRITE: &str = "CREATE DATABASE IF NOT EXISTS app; \
        CREATE TABLE IF NOT EXISTS app.t (n INT AUTO_INCREMENT PRIMARY KEY) ENGINE = NDB; INSERT INTO app.t VALUES ()";
    let manifest = ndb::with_one_server()?;
    let by_script = async |namespace: &Namespace| ndb::by_script(namespace, &manifest, "start", ["written"]).await;
    measure("NDB", by_script, async |namespace| {
        let db = crate::ndb::database::Database::apply(namespace, &manifest).await?;
        eventually("the Services", async || db.expose().await).await?;
        let login = eventually("root's password", async || db.root().await).await?;
        let write = async || {
            let mut session = login.open().await?;
            for statement in WRITE.split("; ") {
                session.rows::<mysql_async::Row>(statement).await?;
            }
            Ok(())
        };
        Ok(first_success(write).await)
    })
    .await
}

/// `by_operator` applies a resource, and returns when its first write was acknowledged.
async fn measure(
    engine: &str,
    by_script: impl AsyncFn(&Namespace) -> Result<[f64; 1]>,
    by_operator: impl AsyncFn(&Namespace) -> Result<Timestamp>,
) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..rounds()? {
        alone_in_namespace("bench-start", async |namespace| {
            let [baseline] = by_script(namespace).await?;
            let start = async {
                let began = Timestamp::now();
                let written = timeout(PATIENCE, by_operator(namespace)).await.context("no write succeeded")??;
                Ok(written.duration_since(began).as_secs_f64())
            };
            times.push([timeline::printing(namespace, start).await?, baseline]);
            namespace.vanish().await
        })
        .await?;
    }
    script::compare(&format!("a new {engine} cluster accepts a write"), &times)
}
