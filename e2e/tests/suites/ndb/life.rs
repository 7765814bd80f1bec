//! One cluster lives through every phase while a client writes to it. Starting one for each would take too long.
//!
//! No phase needs another, so any of them can run alone: `PHASES=growth,encryption`.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::{FutureExt, future::LocalBoxFuture};
use quorate_e2e::{alone_in_namespace, chosen_phases};

use super::{
    changes,
    database::{Database, example, holds},
    defaults, deletion, passwords,
    tables::{self, Witness},
};
use crate::mysql::Client;

// The longest gap between two acknowledged writes, with room for a busy host. A single write may fail in any phase:
// NDB aborts the transactions of a node that stops, and a server closes its sessions.
const PLANNED: Duration = Duration::from_secs(15);
const CRASH: Duration = Duration::from_secs(25);

type Steps = for<'a> fn(&'a Database<'a>) -> LocalBoxFuture<'a, Result<()>>;

/// `encryption` follows `growth` so that one roll has two groups.
const PHASES: &[(&str, Duration, Steps)] = &[
    ("plain-table", PLANNED, |db| defaults::a_plain_table_is_on_every_server(db).boxed_local()),
    ("tls", PLANNED, |db| defaults::servers_are_verified(db).boxed_local()),
    ("memory", PLANNED, |db| defaults::requests_cover_the_memory_in_use(db).boxed_local()),
    ("data-memory", PLANNED, |db| changes::change_data_memory_and_lose_the_operator(db).boxed_local()),
    ("node-killed", CRASH, |db| changes::kill_a_data_node(db).boxed_local()),
    ("pod-killed", CRASH, |db| changes::kill_a_data_pod(db).boxed_local()),
    ("growth", PLANNED, |db| changes::grow(db).boxed_local()),
    ("root-password", PLANNED, |db| passwords::change_root(db).boxed_local()),
    ("encryption", PLANNED, |db| passwords::encrypt(db).boxed_local()),
    ("rest", PLANNED, |db| changes::rest(db).boxed_local()),
];

#[tokio::test]
async fn a_client_writes_through_restarts_crashes_and_growth() -> Result<()> {
    let chosen = chosen_phases(PHASES.iter().map(|(name, ..)| *name))?;
    alone_in_namespace("ndb-life", async |namespace| {
        let db = Database::start(namespace, &example()?).await.context("while the cluster first started")?;
        let witness = Witness::create(&db).await?;
        let client = tables::client(&db).await?;
        for phase in PHASES.iter().filter(|(name, ..)| chosen.contains(name)) {
            play(phase, &db, &client, &witness).await.with_context(|| format!("in phase {}", phase.0))?;
        }

        deletion::the_rows_outlive_the_stateful_set_and_the_resource(&db, &client).await?;
        let _held = client.hold().await;
        tables::hold_all_writes(&db, &client).await.context("after the last phase")?;
        println!("read {} acknowledged writes back from each server", client.acknowledged().await.len());
        db.delete().await.context("while the cluster was deleted")
    })
    .await
}

async fn play(
    (name, longest_gap, steps): &(&str, Duration, Steps),
    db: &Database<'_>,
    client: &Client,
    witness: &Witness,
) -> Result<()> {
    let history = db.history().await?;
    let phase = async {
        steps(db).await?;
        db.settled().await
    };
    let seen = client.throughout(phase).await?;
    println!("{name}: {seen}");
    if let Some(failure) = &seen.first_failure {
        println!("  the first failure came {failure}");
    }
    witness.saw_no_outage(db).await?;
    tables::hold_all_writes(db, client).await?;
    for version in history.finish().await? {
        holds(&version, "Available").context("the cluster must stay available")?;
    }
    seen.has_no_gap_over(*longest_gap)
}
