//! One cluster lives through every phase while a client writes to it. Starting one for each would take too long.
//!
//! No phase needs another, so any of them can run alone: `PHASES=growth,encryption`.
//!
//! The client inserts a row into `order-items` up to ten times a second, with a new connection for each and no retry.
//! It connects through a NodePort copy of `db-mysqld-ready`. A write may fail, because NDB aborts the transactions of a
//! node that stops. The gap between two acknowledged writes may be at most 25 s in the two phases that kill a node, and
//! 15 s in the others. Each phase prints its duration and its longest gap.
//!
//! - `plain-table`: A table that names no engine is visible on every server.
//! - `tls`: A client verifies the servers. The operator sets no password through a server that it cannot verify.
//! - `memory`: No pod has used more memory than it requests.
//! - `full`: A server that has reached `max_connections` passes its readiness probe.
//! - `options`: Dynamic options are set and reset with no restart, and a slow query shows in the pod's log. Mistakes
//!   are refused before any pod stops.
//! - `unshared`: The status names a view that only one server has, until it is dropped.
//! - `data-memory`: A change of `DataMemory` restarts every pod, and `ndbinfo` reports the new value. The operator's
//!   pod is deleted as the first data node goes down.
//! - `redo-log`: A change of `NoOfFragmentLogFiles` restarts every pod, and each data node copies its rows anew.
//! - `node-killed`: A data node gets SIGKILL and rejoins in the same pod. No other pod restarts.
//! - `pod-killed`: The other data node gets SIGKILL, its pod is deleted, and it rejoins from a new pod.
//! - `new-server`: A third server is added, rebuilt on request and removed. Each time it has its peers' views, routines
//!   and trigger, and their event is disabled on it. No other pod restarts.
//! - `growth`: The cluster grows from 2 to 4 data nodes, and the rows of `order-items` are then on all four. A table
//!   with explicit `PARTITIONS` stays on two, and blocks nothing.
//! - `root-password`: A named Secret replaces the generated one. It is then edited, which restarts no pod. The
//!   passwords contain quotes. On each server, `root@%` and `root@localhost` accept the new password and refuse the old
//!   one.
//! - `encryption`: Setting `tdeSecretName` restarts every pod. A text that could be found on each data volume can no
//!   longer be found, and the redo log and the checkpoints have the header of encrypted files.
//! - `rest`: The API server counts no write to the resource or to its children's kinds, other than service accounts,
//!   while a new operator process takes over and runs for 35 s.
//!
//! A phase ends when the status, the pods and `ndbinfo` agree that the cluster is healthy. These must then be true:
//!
//! - Every acknowledged write can be read back from each server.
//! - `Available` was true in every version of the status.
//! - A `NOLOGGING` table still has its rows. They are never on disk, so the loss of a whole node group would have
//!   emptied it.
//!
//! After the phases, the data nodes' StatefulSet and then the resource are deleted while the client writes, and the
//! cluster comes back each time with every write. Finally, the finalizer deletes the PVCs and Secrets.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::{FutureExt, future::LocalBoxFuture};
use quorate_e2e::{alone_in_namespace, chosen_phases};

use super::{
    changes,
    database::{Database, example, holds},
    defaults, deletion, passwords, servers,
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
    ("full", PLANNED, |db| servers::stay_ready_at_max_connections(db).boxed_local()),
    ("options", PLANNED, |db| servers::set_dynamic_options(db).boxed_local()),
    ("unshared", PLANNED, |db| servers::name_a_view_that_one_lacks(db).boxed_local()),
    ("data-memory", PLANNED, |db| changes::change_data_memory_and_lose_the_operator(db).boxed_local()),
    ("redo-log", PLANNED, |db| changes::change_the_redo_log(db).boxed_local()),
    ("node-killed", CRASH, |db| changes::kill_a_data_node(db).boxed_local()),
    ("pod-killed", CRASH, |db| changes::kill_a_data_pod(db).boxed_local()),
    ("new-server", PLANNED, |db| servers::add_and_rebuild(db).boxed_local()),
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
