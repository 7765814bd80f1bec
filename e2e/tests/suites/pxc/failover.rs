//! Phases in which one node goes and comes back.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use quorate_e2e::{consistently, eventually};

use super::database::{Database, READERS, WRITER};
use crate::mysql::Client;

pub(super) async fn kill_the_writer(db: &Database<'_>, client: &Client) -> Result<()> {
    let writer = db.node(0);
    let failover = async {
        writer.keep_down().await?;
        writer.kill().await?;
        client.writes(10).await?;
        eventually("the rest to take over", async || {
            db.leads(WRITER, &["db-pxc-2"]).await?;
            db.leads(READERS, &["db-pxc-1", "db-pxc-2"]).await
        })
        .await?;
        writer.is_down().await?;
        writer.release().await?;
        db.settled().await?;
        db.leads(WRITER, &["db-pxc-2"]).await
    };
    db.sparing(&["db-pxc-1", "db-pxc-2", "db-haproxy"], failover).await
}

pub(super) async fn restart_a_reader(db: &Database<'_>) -> Result<()> {
    // Several, so that each proxy is likely to carry one.
    let login = db.through(WRITER).await?;
    let mut sessions = try_join_all((0..8).map(|_| login.open())).await?;
    db.node(1).delete().await?;
    db.settled().await?;

    // Had a proxy reloaded, its old worker would keep the sessions for 10 s more.
    consistently("the sessions to live on", Duration::from_secs(12), async || {
        for session in &mut sessions {
            let host: Vec<String> = session.rows("SELECT @@hostname").await.context("a session was cut")?;
            ensure!(host == ["db-pxc-0"], "a session is on {host:?}");
        }
        Ok(())
    })
    .await?;
    for session in sessions {
        session.close().await;
    }
    Ok(())
}

/// The client's writes move away before the server stops.
pub(super) async fn delete_the_writer(db: &Database<'_>) -> Result<()> {
    db.node(0).delete().await
}
