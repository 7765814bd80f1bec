//! Installing and removing the release that `e2e/run` also makes.

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use quorate_e2e::{Cluster, eventually};

pub(crate) const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy");
pub(crate) const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/chart/quorate");

/// Replaces whatever an earlier test left.
pub(crate) async fn install(cluster: &Cluster, flags: &[&str]) -> Result<()> {
    uninstall(cluster).await?;
    cluster.helm(&[&["install", "quorate", CHART, "--wait"], flags].concat()).await?;
    all_lead(cluster).await
}

pub(crate) async fn uninstall(cluster: &Cluster) -> Result<()> {
    cluster.helm(&["uninstall", "quorate", "--ignore-not-found", "--wait"]).await?;
    all_gone(cluster).await
}

pub(crate) async fn all_lead(cluster: &Cluster) -> Result<()> {
    try_join_all(cluster.operators().map(async |operator| operator.leader().await)).await.map(drop)
}

pub(crate) async fn all_gone(cluster: &Cluster) -> Result<()> {
    eventually("the operators' pods to go", async || {
        for operator in cluster.operators() {
            ensure!(operator.pods().await?.is_empty(), "{} has some", operator.name);
        }
        Ok(())
    })
    .await
}
