//! One cluster lives through every phase while a client writes to it. Starting one for each would take too long.
//!
//! Each phase finds and leaves three settled nodes, with node 0 as the writer, so any of them can run alone: `PHASES=rotation,pause`.
//!
//! The test loads `operators/pxc/examples/cluster.yaml`, which has three MariaDB nodes with TLS behind two proxies, and
//! no other test runs. It makes the Services NodePorts, because the test's own process is the client, and shortens
//! HAProxy's liveness probe to 15 s.
//!
//! The client inserts a row through `db-haproxy` up to ten times a second, with a new connection for each and no retry.
//! It verifies the server's certificate and name. Each phase prints the acknowledged writes, the failed connections and
//! queries, and the longest gap between two acknowledged writes. A phase ends when the status, the pods, Galera and
//! both Services agree that the cluster is healthy. Every acknowledged write is then read back from every node.
//!
//! Below, "killed" means SIGKILL to the container, and "kept down" means that the file `sleep-forever` is in the data
//! directory. Unless a phase gives another limit, no write may fail and the longest gap may be 10 s.
//!
//! - `tls`: Sessions through both Services use TLS, and each node's replication port presents a certificate from the
//!   cluster's CA. A proxy has that CA, one password and no token.
//! - `accounts`: The five accounts exist, and accept their passwords but not an empty one. Only three may write. There
//!   is no other login and no test database.
//! - `writer-killed` (25 s): Node 0 is killed and kept down. Writes move to node 2, and port 3307 spreads reads over
//!   nodes 1 and 2. The writes stay there when node 0 returns.
//! - `reader-restarted`: Open sessions on the writer survive the replacement of node 1.
//! - `writer-deleted`: The writer's pod is deleted gracefully, and returns.
//! - `options`: Dynamic options, including `require_secure_transport`, are set and reset with no restart, and a slow
//!   query shows in the pod's log. Mistakes are refused before any pod stops.
//! - `update`: With node 1 as the writer, SmartUpdate applies a static option to one pod at a time, the writer last. A
//!   session that reconnects whenever it is cut is cut once.
//! - `bad-option`: A bad value that only a start can judge stops the update at one node, which keeps its position and
//!   asks for no donor. The status quotes the server, and reverting the option repairs the cluster.
//! - `rotation`: `monitor`, `root`, `operator` and `xtrabackup` get passwords with quotes and backslashes. Every node
//!   accepts the new ones and refuses the old ones, and no pod restarts.
//! - `secret-deleted`: `db-secrets` is deleted, and is recreated with root's password.
//! - `bad-affinity`: An affinity that no Kubernetes node satisfies stops the update at one pod, and reverting it
//!   repairs the cluster.
//! - `scaling` (10 s, and writes may fail): The cluster grows from 3 to 5 nodes, with a state transfer over TLS, and
//!   shrinks to 3, highest ordinal first. The PVCs remain.
//! - `resize`: A StorageClass that cannot expand is reported, and nothing changes. With one that can, the StatefulSet
//!   is recreated and no pod restarts. The test sets the PVCs' capacity itself, because kind has no driver that would.
//! - `all-killed` (180 s): All three nodes are killed at once, and one bootstrap command brings them back.
//! - `pause` (180 s): The nodes stop, highest ordinal first, and resume on their PVCs although `autoRecovery` is off.
//! - `staggered-loss` (180 s): Node 0 is killed and wiped, node 1 stops cleanly and node 2 is killed, with writes in
//!   between. Nodes 0 and 1 return and wait, and the status names node 2. Node 2 returns and bootstraps.
//! - `forced-bootstrap` (180 s): With `autoRecovery: false`, the cluster waits in the state `error` after a full crash.
//!   The annotation bootstraps node 1 under a new UUID while node 0 is missing, and is then removed.
//! - `schema-change` (180 s): While node 2 is behind, the others are killed during an `ALTER TABLE`. Node 2 does not
//!   bootstrap over them, the status names node 0, and forcing node 0 loses nothing.
//! - `rest`: The API server counts no write to the resource or to its children's kinds while a new operator process
//!   takes over and runs for 35 s.
//! - `deletion` (no limit): The finalizers stop the nodes in order, and delete the PVCs and Secrets. Another
//!   controller's finalizer is left alone.
//!
//! No HAProxy pod may restart in `all-killed`, `staggered-loss` or `forced-bootstrap`. The long gaps in the last four
//! phases that allow 180 s are mostly caused by the test, which keeps nodes down on purpose.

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
    ("options", Cost::Nothing, |db, _| changes::set_dynamic_options(db).boxed_local()),
    ("update", Cost::Nothing, |db, _| changes::update(db).boxed_local()),
    ("bad-option", Cost::Nothing, |db, _| changes::set_and_revert_a_bad_option(db).boxed_local()),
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
        db.settled().await?;
        db.switch_over(0).await
    };
    let seen = client.throughout(phase).await?;
    println!("{name}: {seen}");
    cost.covers(&seen)?;
    db.holds_all_writes(client).await
}
