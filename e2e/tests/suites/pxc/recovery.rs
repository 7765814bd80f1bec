//! Phases in which no node is left running. The proxies must sit each of them out without a restart.

use std::time::Duration;

use anyhow::{Result, ensure};
use kube::ResourceExt;
use quorate_e2e::{consistently, eventually};
use serde_json::json;

use super::{database::Database, node::Node};
use crate::mysql::Client;

const FORCE: &str = "percona.com/force-bootstrap";
/// Long enough for a node to find its position and act on it, and for a liveness probe to give up on a proxy.
const STANDSTILL: Duration = Duration::from_secs(20);

pub(super) async fn kill_all(db: &Database<'_>) -> Result<()> {
    let uuid = db.uuid().await?;
    let crash = async {
        Node::kill_together(&[&db.node(0), &db.node(1), &db.node(2)]).await?;
        db.settled().await
    };
    let orders = db.orders_during(db.sparing(&["db-haproxy"], crash)).await?;
    ensure!(matches!(&orders[..], [order] if order["forced"] == false), "the orders to bootstrap were {orders:?}");
    ensure!(db.uuid().await? == uuid, "the cluster began a new history");
    Ok(())
}

/// Node 0 comes back empty and node 1 clean but behind. Only node 2, which crashed, has every write.
pub(super) async fn lose_one_after_another(db: &Database<'_>, client: &Client) -> Result<()> {
    let uuid = db.uuid().await?;
    let [wiped, behind, last] = [0, 1, 2].map(|ordinal| db.node(ordinal));
    let losses = async {
        wiped.keep_down().await?;
        wiped.kill().await?;
        wiped.wipe().await?;
        client.writes(20).await?;

        behind.keep_down().await?;
        behind.delete().await?;
        let saved = behind.exec(&["grep", "^seqno", "/var/lib/mysql/grastate.dat"]).await?;
        ensure!(!saved.contains("-1"), "{} did not stop cleanly: it saved {saved}", behind.name);
        client.writes(20).await?;

        last.keep_down().await?;
        last.kill().await?;

        // The two that must not bootstrap return first, and get every chance to.
        wiped.release().await?;
        behind.release().await?;
        all_stay_down(db).await?;
        db.reports(&format!("recovery waits for {}", last.name)).await?;
        last.release().await?;
        db.settled().await
    };
    let orders = db.orders_during(db.sparing(&["db-haproxy"], losses)).await?;
    ensure!(matches!(&orders[..], [order] if order["pod"] == last.name), "the orders to bootstrap were {orders:?}");
    ensure!(db.uuid().await? == uuid, "the cluster began a new history");
    Ok(())
}

/// With `autoRecovery` off nothing happens until a person chooses, who may do so although a member is missing.
pub(super) async fn force_a_bootstrap(db: &Database<'_>, client: &Client) -> Result<()> {
    let uuid = db.uuid().await?;
    let [missing, chosen, other] = [0, 1, 2].map(|ordinal| db.node(ordinal));
    db.patch_spec(json!({"pxc": {"autoRecovery": false}})).await?;
    db.settled().await?;
    let crash = async {
        // A forced node gives up what it had not yet applied, so it gets the time to apply everything.
        let held = client.hold().await;
        db.holds_all_writes(client).await?;
        Node::kill_together(&[&missing, &chosen, &other]).await?;
        drop(held);
        all_stay_down(db).await?;
        db.reports(FORCE).await?;
        db.reaches("error").await?;
        db.namespace.kubectl(&["wait", "pxc/db", "--for=condition=ready=false", "--timeout=10s"]).await?;

        missing.keep_down().await?;
        missing.delete().await?;
        db.namespace.kubectl(&["annotate", "pxc", "db", &format!("{FORCE}={}", chosen.name)]).await?;
        client.writes(20).await?;
        missing.release().await?;
        db.settled().await
    };
    let orders = db.orders_during(db.sparing(&["db-haproxy"], crash)).await?;
    let is_as_asked = matches!(&orders[..], [order] if order["pod"] == chosen.name && order["forced"] == true);
    ensure!(is_as_asked, "the orders to bootstrap were {orders:?}");
    ensure!(db.uuid().await? != uuid, "the history went on, although the missing member might have been ahead");
    ensure!(!db.get().await?.annotations().contains_key(FORCE), "the annotation is still there, to be used again");
    db.patch_spec(json!({"pxc": {"autoRecovery": null}})).await
}

/// Galera blanks the UUID of a node during a schema change. Recovering from the third node would lose writes.
pub(super) async fn kill_during_a_schema_change(db: &Database<'_>, client: &Client) -> Result<()> {
    let [first, second, behind] = [0, 1, 2].map(|ordinal| db.node(ordinal));
    let root = db.directly(&first).await?;
    root.execute("CREATE OR REPLACE DATABASE slow").await?;
    root.execute("CREATE TABLE slow.copy (id INT PRIMARY KEY) SELECT seq AS id FROM slow.seq_1_to_9999").await?;
    behind.keep_down().await?;
    behind.delete().await?;
    client.writes(20).await?;

    let held = client.hold().await;
    let change = root.execute("ALTER TABLE slow.copy ADD digest TEXT AS (SHA2(REPEAT(id, 2000000), 512)) STORED");
    let crash = async {
        eventually("both nodes to blank their UUID", async || {
            for node in [&first, &second] {
                node.exec(&["grep", "00000000-0000-0000-0000-000000000000", "/var/lib/mysql/grastate.dat"]).await?;
            }
            Ok(())
        })
        .await?;
        Node::kill_together(&[&first, &second]).await
    };
    let (changed, crashed) = tokio::join!(change, crash);
    crashed?;
    ensure!(changed.is_err(), "the schema change finished before the crash");
    drop(held);

    behind.release().await?;
    db.reports(&format!("{} has the newest writes", first.name)).await?;
    db.namespace.kubectl(&["annotate", "pxc", "db", &format!("{FORCE}={}", first.name)]).await?;
    db.settled().await
}

async fn all_stay_down(db: &Database<'_>) -> Result<()> {
    let nodes = db.nodes().await?;
    let all_are_down = async || {
        for node in &nodes {
            node.is_down().await?;
        }
        Ok(())
    };
    // A pod's readiness lags behind its container.
    eventually("every node to be down", all_are_down).await?;
    consistently("every node to stay down", STANDSTILL, all_are_down).await
}
