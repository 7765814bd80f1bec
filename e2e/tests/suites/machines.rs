//! NDB on three worker machines with the default placement, each of which loses power in turn.
//!
//! Each server has its own client, and each worker is off for 40 s. The client of a surviving server must never wait
//! more than 45 s for a write, a `NOLOGGING` table must keep its rows, and every acknowledged write is read back. A
//! killed worker keeps its page cache, so this test cannot show the loss of writes that were not synced.

use std::{collections::BTreeSet, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_e2e::{alone_in_namespace, eventually};
use tokio::time::sleep;

use crate::{
    mysql::Client,
    ndb::{
        database::{DATA, Database, MANAGEMENT, SERVERS, example},
        tables::Witness,
    },
};

const TOOL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/several-nodes");
/// One for each server, which has a client of its own. The Service would keep a dead server for most of a minute.
const TABLES: [&str; 2] = ["app.first", "app.second"];
/// NDB takes a silent node for dead after four missed heartbeats of 5 s each, and commits nothing until then.
const LONGEST_GAP: Duration = Duration::from_secs(45);
/// Longer than NDB needs to notice the loss and to decide whether it can go on.
const DOWNTIME: Duration = Duration::from_secs(40);

#[tokio::test]
async fn ndb_serves_through_the_loss_of_any_one_machine() -> Result<()> {
    alone_in_namespace("machines-ndb", async |namespace| {
        // Without the example's spread constraints, the operator's own placement is what is tested.
        let mut manifest = example()?;
        for section in ["managementNode", "dataNode", "mysqlNode"] {
            json_patch::merge(&mut manifest["spec"][section], &serde_json::json!({"ndbPodSpec": null}));
        }
        let db = Database::start(namespace, &manifest).await?;
        let witness = Witness::create(&db).await?;
        let mut clients = Vec::new();
        for (server, table) in db.names(SERVERS).await?.into_iter().zip(TABLES) {
            let root = db.root_on(&server).await?;
            root.execute(&format!("CREATE TABLE {table} (n INT PRIMARY KEY) ENGINE = NDBCLUSTER")).await?;
            clients.push((server, table, Client::start(root, table)));
        }
        let workers =
            namespace.kubectl(&["get", "nodes", "-l=!node-role.kubernetes.io/control-plane", "-o=name"]).await?;
        let workers: Vec<_> = workers.lines().filter_map(|line| line.strip_prefix("node/")).collect();
        ensure!(workers.len() == 3, "this test needs three workers, and there are {workers:?}");

        for worker in workers {
            let lost = pods_on(&db, worker).await?;
            let survivor = clients.iter().find(|(server, ..)| !lost.contains(server));
            let (_, _, client) = survivor.with_context(|| format!("{worker} has every server"))?;
            let outage = async {
                machine("kill", worker)?;
                sleep(DOWNTIME).await;
                Ok(())
            };
            let seen = client.throughout(outage).await;
            machine("boot", worker)?;
            let seen = seen.with_context(|| format!("while {worker} was off, with {lost:?}"))?;
            println!("{worker} was off, with {lost:?}: {seen}");
            seen.has_no_gap_over(LONGEST_GAP)?;

            db.settled().await?;
            eventually("the arbitrator to be away from the data nodes", async || has_safe_arbitrator(&db).await)
                .await?;
            db.settled().await?;
            witness.saw_no_outage(&db).await?;
            for (_, table, client) in &clients {
                client.writes(1).await?;
                client.finds_its_writes_on(&db.root().await?, &format!("SELECT n FROM {table} ORDER BY n")).await?;
            }
        }
        for (server, _, client) in &clients {
            println!("read back {} writes that {server} acknowledged", client.acknowledged().await.len());
        }
        Ok(())
    })
    .await
}

fn machine(verb: &str, name: &str) -> Result<()> {
    let output = Command::new(TOOL).args([verb, name]).output()?;
    ensure!(output.status.success(), "could not {verb} {name}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn machine_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

async fn pods_on(db: &Database<'_>, machine: &str) -> Result<BTreeSet<String>> {
    let pods = db.namespace.list::<Pod>().await?;
    Ok(pods.iter().filter(|pod| machine_of(pod) == Some(machine)).map(ResourceExt::name_any).collect())
}

async fn has_safe_arbitrator(db: &Database<'_>) -> Result<()> {
    let ids: Vec<usize> = db.root().await?.rows("SELECT DISTINCT arbitrator FROM ndbinfo.membership").await?;
    let [id @ (1 | 2)] = ids[..] else { anyhow::bail!("the data nodes name the arbitrators {ids:?}") };
    let arbitrator = db.pod(&format!("{MANAGEMENT}-{}", id - 1)).await?;
    let neighbours = pods_on(db, machine_of(&arbitrator).context("the arbitrator has no machine")?).await?;
    ensure!(!neighbours.iter().any(|pod| pod.starts_with(DATA)), "node {id} shares its machine: {neighbours:?}");
    Ok(())
}
