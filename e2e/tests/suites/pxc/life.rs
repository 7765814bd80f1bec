//! One cluster lives through every phase while a client writes to it. Starting one for each would take too long.
//!
//! Each phase finds three settled nodes and leaves three, so any of them can run alone: `PHASES=rotation,pause`.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::{FutureExt, future::LocalBoxFuture};
use quorate_e2e::{alone_in_namespace, chosen_phases};

use super::{access, changes, database::Database, failover, recovery};
use crate::mysql::{Client, Seen};

/// What a phase may cost the client.
#[derive(Clone, Copy)]
enum Cost {
    /// No connection and no query fails.
    Nothing,
    /// A node may turn donor, which closes its sessions.
    Hiccup,
    /// Galera takes 5 s and more to expel a dead node, and HAProxy 2 s to give up on it.
    Failover,
    /// For a while no node runs.
    Outage,
}

impl Cost {
    /// With room for a busy host.
    fn longest_gap(self) -> Duration {
        Duration::from_secs(match self {
            Self::Nothing | Self::Hiccup => 10,
            Self::Failover => 25,
            Self::Outage => 180,
        })
    }

    fn covers(self, seen: &Seen) -> Result<()> {
        seen.has_no_gap_over(self.longest_gap())?;
        if let (Self::Nothing, Some(failure)) = (self, &seen.first_failure) {
            anyhow::bail!("no write may fail, and the first did {failure}");
        }
        Ok(())
    }
}

type Steps = for<'a> fn(&'a Database<'a>, &'a Client) -> LocalBoxFuture<'a, Result<()>>;

/// The state transfers of `scaling` and later phases need the passwords that `rotation` has set.
const PHASES: &[(&str, Cost, Steps)] = &[
    ("tls", Cost::Nothing, |db, _| access::traffic_is_encrypted(db).boxed_local()),
    ("accounts", Cost::Nothing, |db, _| access::only_the_documented_accounts_exist(db).boxed_local()),
    ("writer-killed", Cost::Failover, |db, client| failover::kill_the_writer(db, client).boxed_local()),
    ("reader-restarted", Cost::Nothing, |db, _| failover::restart_a_reader(db).boxed_local()),
    ("writer-deleted", Cost::Nothing, |db, _| failover::delete_the_writer(db).boxed_local()),
    ("update", Cost::Nothing, |db, _| changes::update(db).boxed_local()),
    ("bad-option", Cost::Nothing, |db, _| changes::set_and_revert_a_misspelt_option(db).boxed_local()),
    ("rotation", Cost::Nothing, |db, _| access::rotate_passwords(db).boxed_local()),
    ("secret-deleted", Cost::Nothing, |db, _| access::delete_the_users_secret(db).boxed_local()),
    ("bad-affinity", Cost::Nothing, |db, _| changes::set_and_revert_an_impossible_affinity(db).boxed_local()),
    ("scaling", Cost::Hiccup, |db, client| changes::grow_and_shrink(db, client).boxed_local()),
    ("resize", Cost::Nothing, |db, _| changes::resize(db).boxed_local()),
    ("all-killed", Cost::Outage, |db, _| recovery::kill_all(db).boxed_local()),
    ("pause", Cost::Outage, |db, _| changes::pause_and_resume(db).boxed_local()),
    ("staggered-loss", Cost::Outage, |db, client| recovery::lose_one_after_another(db, client).boxed_local()),
    ("forced-bootstrap", Cost::Outage, |db, client| recovery::force_a_bootstrap(db, client).boxed_local()),
    ("schema-change", Cost::Outage, |db, client| recovery::kill_during_a_schema_change(db, client).boxed_local()),
    ("rest", Cost::Nothing, |db, _| changes::rest(db).boxed_local()),
];
/// Leaves no cluster, so it comes last and has no client.
const DELETION: &str = "deletion";

#[tokio::test]
async fn a_client_writes_through_failures_changes_and_recoveries() -> Result<()> {
    let chosen = chosen_phases(PHASES.iter().map(|(name, ..)| *name).chain([DELETION]))?;
    alone_in_namespace("pxc-life", async |namespace| {
        let db = Database::start(namespace).await.context("while the cluster first started")?;
        let client = db.client().await?;
        for (name, cost, steps) in PHASES.iter().filter(|(name, ..)| chosen.contains(name)) {
            play(name, *cost, *steps, &db, &client).await.with_context(|| format!("in phase {name}"))?;
        }

        let _held = client.hold().await;
        db.holds_all_writes(&client).await.context("after the last phase")?;
        println!("read {} acknowledged writes back from each node", client.acknowledged().await.len());
        if chosen.contains(&DELETION) {
            changes::delete(&db).await.with_context(|| format!("in phase {DELETION}"))?;
        }
        Ok(())
    })
    .await
}

async fn play(name: &str, cost: Cost, steps: Steps, db: &Database<'_>, client: &Client) -> Result<()> {
    let phase = async {
        steps(db, client).await?;
        db.settled().await
    };
    let seen = client.throughout(phase).await?;
    println!("{name}: {seen}");
    cost.covers(&seen)?;
    db.holds_all_writes(client).await
}
