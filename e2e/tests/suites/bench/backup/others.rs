//! A backup to encrypted S3 and its restore, for NDB, etcd and Valkey. The bare tool only writes to the engine's volume.

use anyhow::{Context, Result};
use quorate_e2e::{Namespace, in_namespace};
use serde_json::json;
use tokio::time::Instant;

use super::{by_hand, cost};
use crate::{
    backup::{
        requests::{ETCD, NDB, Requests, VALKEY, succeeds},
        storage::Storage,
    },
    bench::met,
    ndb::database::{Database, example},
    rsm::{etcd::Etcd, valkey::Valkey},
};

/// Prints a value of 1 MB that compresses to half.
const VALUE: &str = r"head -c 500000 /dev/urandom | od -An -v -tx8 | tr -d ' \n'";

/// Prints one row. `empty` runs before the restore.
async fn measure(
    (name, requests): (&str, &Requests),
    namespace: &Namespace,
    bare: f64,
    empty: impl Future<Output = Result<()>>,
) -> Result<()> {
    let backup = cost(requests.backup(namespace, "measured", "s3")).await?;
    let status = requests.backup(namespace, "measured", "s3").await?.status().await?;
    let size = status["sizeBytes"].as_u64().context("it has no size")? >> 20;
    empty.await?;
    let started = Instant::now();
    succeeds(&requests.restore(namespace, "back", json!({"backupName": "measured"})).await?).await?;
    println!(
        "\n{name}, {size} MiB: bare tool {bare:.1} s, Job {:.1} s, whole Backup {:.1} s, whole Restore {:.1} s, agent {:.1} MiB",
        backup.seconds,
        backup.total_seconds,
        started.elapsed().as_secs_f64(),
        backup.peak_mebibytes
    );
    namespace.vanish().await?;
    met([(backup.peak_mebibytes < 100.0, format!("under 100 MiB for {name}"))])
}

#[tokio::test]
#[ignore = "run by make bench"]
async fn etcd_has_a_row() -> Result<()> {
    in_namespace("bench-backup-etcd", async |namespace| {
        let storages = Storage::start(namespace).await?.give_to(namespace).await?;
        Etcd::start(namespace, |spec| spec["backup"]["storages"] = storages).await?;
        by_hand(namespace, "etcd-0", &format!("for n in $(seq 150); do {VALUE} | etcdctl put bulk/$n || exit; done"))
            .await?;
        let bare = by_hand(namespace, "etcd-1", "etcdctl snapshot save /var/lib/etcd/bare.db").await?;
        measure(("etcd", &ETCD), namespace, bare, async { Ok(()) }).await
    })
    .await
}

#[tokio::test]
#[ignore = "run by make bench"]
async fn valkey_has_a_row() -> Result<()> {
    in_namespace("bench-backup-valkey", async |namespace| {
        let storages = Storage::start(namespace).await?.give_to(namespace).await?;
        Valkey::start(namespace).await?.0.patch_spec(json!({"backup": {"storages": storages}})).await?;
        let fill = format!("for n in $(seq 90); do {VALUE} | valkey-cli -e -x set bulk/$n || exit; done");
        by_hand(namespace, "valkey-0", &fill).await?;
        let bare = by_hand(namespace, "valkey-1", "valkey-cli --rdb /data/bare.rdb").await?;
        measure(("Valkey", &VALKEY), namespace, bare, async { Ok(()) }).await
    })
    .await
}

#[tokio::test]
#[ignore = "run by make bench"]
async fn ndb_has_a_row() -> Result<()> {
    in_namespace("bench-backup-ndb", async |namespace| {
        let (mut manifest, storages) = (example()?, Storage::start(namespace).await?.give_to(namespace).await?);
        // With two threads for rows, a data node writes its share in two parts.
        let config = json!({"DataMemory": "200M", "NoOfFragmentLogFiles": 16, "RedoBuffer": "16M", "AutomaticThreadConfig": 0, "MaxNoOfExecutionThreads": 4});
        let changes = json!({"dataNode": {"config": config}, "mysqlNode": {"nodeCount": 1}, "backup": {"storages": storages}});
        json_patch::merge(&mut manifest["spec"], &changes);
        let root = Database::start(namespace, &manifest).await?.root().await?;
        root.execute("CREATE DATABASE app").await?;
        root.execute("CREATE TABLE app.bulk (n INT AUTO_INCREMENT PRIMARY KEY, data VARBINARY(1000))").await?;
        let numbers = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 500)";
        for _ in 0..200 {
            root.execute(&format!("INSERT INTO app.bulk (data) {numbers} SELECT HEX(RANDOM_BYTES(500)) FROM numbers")).await?;
        }
        let bare = by_hand(namespace, "db-mgmd-0", "ndb_mgm -c localhost -e 'START BACKUP WAIT COMPLETED'").await?;
        println!("{}", namespace.exec("db-ndbmtd-0", &["ls", "/var/lib/ndb/data/BACKUP/BACKUP-1"]).await?);
        measure(("NDB", &NDB), namespace, bare, root.execute("DROP DATABASE app")).await
    })
    .await
}
