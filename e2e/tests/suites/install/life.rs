//! Databases of all kinds live through restarts of the API server, an upgrade, an uninstall and another install.
//!
//! The API server is killed and kept down for 20 s while etcd grows to five members and Galera and NDB first start. It
//! is killed again while etcd shrinks. All of these must finish. An upgrade, an uninstall, and applying and deleting
//! the plain manifests must then restart no database pod. A client writes to etcd throughout, with gaps of at most 20
//! s.
//!
//! The upgrade is to a second tag of the same images, which shows that a new agent image alone restarts nothing.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use quorate_e2e::{Cluster, ControlPlane, OPERATORS, alone_in_namespace, eventually, sparing};
use serde_json::json;
use tokio::time::sleep;

use super::chart::{self, CHART, DEPLOY};
use crate::{
    fleet::{Fleet, writes},
    rsm::etcd::Etcd,
};

/// `e2e/run` gives the operators' and the agents' images this second tag.
const NEXT: &str = "e2e-next";
const DATABASES: [&str; 6] = ["etcd-", "galera-", "ndb-", "blue-", "green-", "writer"];
/// In which an operator that means to restart a pod would have begun.
const GRACE: Duration = Duration::from_secs(15);
const LONGEST_GAP: Duration = Duration::from_secs(20);

#[tokio::test]
async fn databases_outlive_the_api_server_and_their_operators() -> Result<()> {
    alone_in_namespace("install-life", async |namespace| {
        let cluster = namespace.cluster();
        chart::install(cluster, &[]).await?;
        let etcd = Etcd::start(namespace, |_| {}).await?;
        let writer = etcd.writer().await?;

        let fleet = Fleet::apply(namespace).await?;
        // Every leader outlives its term, and exits.
        let long = scale_through_restart(&etcd, 5, Duration::from_secs(20));
        writer.throughout("3 to 5, the API server down for 20 s", LONGEST_GAP, long).await?;
        fleet.ready().await?;
        let short = scale_through_restart(&etcd, 3, Duration::from_secs(1));
        writer.throughout("5 to 3, the API server restarted at once", LONGEST_GAP, short).await?;
        fleet.ready().await?;

        let before = fleet.identities().await?;
        let changes = async {
            upgrade(cluster, &fleet).await?;
            chart::uninstall(cluster).await?;
            sleep(GRACE).await;
            plain_manifests(cluster, &fleet).await
        };
        writer.throughout("upgrade and uninstall", LONGEST_GAP, sparing(namespace, &DATABASES, changes)).await?;
        assert_eq!(fleet.identities().await?, before);
        etcd.holds_all_writes(&writer).await?;

        chart::install(cluster, &[]).await?;
        namespace.vanish().await
    })
    .await
}

async fn scale_through_restart(etcd: &Etcd<'_>, replicas: usize, outage: Duration) -> Result<()> {
    let control_plane = ControlPlane::of(etcd.rsm.namespace.cluster()).await?;
    etcd.rsm.patch_spec(json!({"replicas": replicas})).await?;
    let membership = eventually("the first step to begin", async || {
        let membership = etcd.rsm.status().await?["membership"].take();
        ensure!(membership["operation"].is_object(), "the membership is {membership}");
        Ok(membership)
    })
    .await?;
    ensure!(membership["members"] != replicas, "the flow was over before the restart");
    control_plane.restart_api_server(outage).await?;
    etcd.settled().await
}

async fn upgrade(cluster: &Cluster, fleet: &Fleet<'_>) -> Result<()> {
    let crds = format!("{CHART}/crds");
    cluster.kubectl(OPERATORS, &["apply", "--server-side", "--force-conflicts", "-f", &crds], "").await?;
    cluster.helm(&["upgrade", "quorate", CHART, "--wait", &format!("--set=image.tag={NEXT}")]).await?;
    fleet.ready().await?;
    sleep(GRACE).await;
    for operator in cluster.operators() {
        let image =
            operator.leader().await?.spec.and_then(|mut spec| spec.containers.pop()?.image).context("no image")?;
        ensure!(image.ends_with(NEXT), "{} still runs {image}", operator.name);
        assert_eq!(writes(operator).await?, 0, "the new {} wrote something", operator.name);
    }
    Ok(())
}

async fn plain_manifests(cluster: &Cluster, fleet: &Fleet<'_>) -> Result<()> {
    let manifests = format!("{DEPLOY}/manifests");
    cluster.kubectl(OPERATORS, &["apply", "-f", &manifests], "").await?;
    let served = fleet.ready().await;
    cluster.kubectl(OPERATORS, &["delete", "-f", &manifests], "").await?;
    chart::all_gone(cluster).await?;
    sleep(GRACE).await;
    served
}
