//! How long after Galera's own view change a write succeeds through HAProxy, when the writer is killed.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::{ResourceExt, api::LogParams};
use quorate_e2e::{alone_in_namespace, eventually, is_ready, kill_container_timed};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::{Spread, first_success, met};
use crate::{
    mysql::Login,
    pxc::database::{Database, WRITER},
};

const KILLS: u32 = 5;
const TARGET_SECONDS: f64 = 1.5;
const ORIGINAL_CHECKS: &str = "check inter 10000 rise 1 fall 2 weight 1";

#[tokio::test]
#[ignore = "run by make bench"]
async fn a_write_follows_galeras_view_change() -> Result<()> {
    alone_in_namespace("bench-pxc", async |namespace| {
        let db = Database::start(namespace).await?;
        let login = db.through(WRITER).await?;
        login.execute("CREATE DATABASE app").await?;
        login.execute("CREATE TABLE app.written (n INT AUTO_INCREMENT PRIMARY KEY)").await?;

        let ours = measure(&db, &login, "our checks", Duration::from_secs(1)).await?;
        use_checks(&db, ORIGINAL_CHECKS).await?;
        measure(&db, &login, "the original's checks", Duration::from_secs(10)).await?;
        namespace.vanish().await?;
        met([(ours.median <= TARGET_SECONDS, format!("at most {TARGET_SECONDS} s over Galera"))])
    })
    .await
}

/// Returns by how many seconds the write trailed the view change. `period` is that of the checks.
async fn measure(db: &Database<'_>, login: &Login, checks: &str, period: Duration) -> Result<Spread> {
    let (writer, mut times) = (db.node(0), Vec::new());
    for kill in 0..KILLS {
        writer.keep_down().await?;
        // So that the kills do not all fall on the same part of a period.
        sleep(period * kill / KILLS).await;
        let pod = writer.pod().await?;
        let killed = kill_container_timed(&pod, "pxc").await?;
        let written =
            timeout(Duration::from_secs(90), first_write(login, "app.written")).await.context("no write succeeded")?;
        // A write that waited can be acknowledged before the line has reached the log.
        let viewed = eventually("the view change to be logged", async || view_change(db, killed).await).await?;
        times.push([viewed, written].map(|moment| moment.duration_since(killed).as_secs_f64()));

        // A new pod, which has no restart back-off.
        writer.runs_again(&pod).await?;
        writer.delete().await?;
        writer.release().await?;
        db.settled().await?;
        db.switch_over(0).await?;
    }
    let spread = |of: fn(&[f64; 2]) -> f64| Spread::of(times.iter().map(of));
    let (viewed, written, difference) = (spread(|it| it[0])?, spread(|it| it[1])?, spread(|it| it[1] - it[0])?);
    println!(
        "\n{checks}, {KILLS} kills: view change {viewed:.2} s, write {written:.2} s, difference {difference:.2} s"
    );
    Ok(difference)
}

pub(super) async fn first_write(login: &Login, table: &str) -> Timestamp {
    let insert = format!("INSERT INTO {table} VALUES ()");
    first_success(|| login.execute(&insert)).await
}

/// When a survivor logged its first primary component since `killed`. The node's clock is this host's.
async fn view_change(db: &Database<'_>, killed: Timestamp) -> Result<Timestamp> {
    let stamped = LogParams { container: Some("pxc".to_owned()), timestamps: true, ..LogParams::default() };
    let log = db.namespace.api::<Pod>().logs(&db.node(2).name, &stamped).await?;
    let views = log.lines().filter(|line| line.contains("view(view_id(PRIM,"));
    let mut times = views.filter_map(|line| line.split_once(' ')?.0.parse::<Timestamp>().ok());
    times.find(|time| *time > killed).context("the survivor logged no view change")
}

async fn use_checks(db: &Database<'_>, options: &str) -> Result<()> {
    let old: Vec<_> = db.pods("haproxy").await?.iter().map(ResourceExt::uid).collect();
    let (metadata, data) = (json!({"name": "db-env-vars-haproxy"}), json!({"HA_SERVER_OPTIONS": options}));
    db.namespace
        .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}))
        .await?;
    eventually("new proxies", async || {
        let new = db.pods("haproxy").await?.iter().filter(|pod| is_ready(pod) && !old.contains(&pod.uid())).count();
        ensure!(new == old.len(), "{new} are Ready");
        Ok(())
    })
    .await?;
    db.settled().await
}
