//! What a backup and its staging cost, beside the engine's bare tools, on one node with over 1 GiB.

use anyhow::{Context, Result};
use kube::ResourceExt;
use quorate_e2e::{Custom, in_namespace, lifetime, memory};
use serde_json::json;
use tokio::time::Instant;

use super::met;
use crate::{
    backup::{
        requests::{backup, restore, running_pod, succeeds},
        storage::{IMAGE, Storage},
    },
    mysql::{Client, Login},
    pxc::database::{Database, WRITER, example},
};

const TAKE: &str = r#"mariadb-backup --no-defaults --backup --stream=xbstream --galera-info --skip-ssl --user=xtrabackup \
    --password="$(cat /etc/mysql/mysql-users-secret/xtrabackup)" --socket=/tmp/mysql.sock --target-dir=/tmp \
    | zstd > /tmp/bare.zst && sync /tmp/bare.zst"#;
const STAGE: &str = r"mkdir /tmp/bare && zstd -dc /tmp/bare.zst | mbstream -x -C /tmp/bare \
    && mariadb-backup --no-defaults --prepare --target-dir=/tmp/bare && echo 'SHUTDOWN;' > /tmp/stop.sql \
    && mariadbd --no-defaults --datadir=/tmp/bare --skip-networking --socket=/tmp/bare.sock --init-file=/tmp/stop.sql \
    && sync -f /tmp/bare";
/// Each adds about 11 MiB of rows, which compress to half.
const BATCHES_IN_A_QUARTER: usize = 25;

/// What a Job cost.
struct Cost {
    /// From the start of its agent to the end.
    seconds: f64,
    /// From the creation of the resource to its success.
    total_seconds: f64,
    peak_mebibytes: f64,
}

#[tokio::test]
#[ignore = "run by make bench"]
async fn a_backup_costs_little_more_than_the_bare_tools() -> Result<()> {
    in_namespace("bench-backup", async |namespace| {
        let (storage, mut manifest) = (Storage::start(namespace).await?, example()?);
        let backups = json!({"storages": storage.give_to(namespace).await?});
        let changes = json!({"unsafeFlags": {"pxcSize": true}, "pxc": {"size": 1, "image": IMAGE}, "backup": backups});
        json_patch::merge(&mut manifest["spec"], &changes);
        let db = Database::start_from(namespace, manifest).await?;
        let (client, root) = (db.client().await?, db.through(WRITER).await?);
        root.execute("CREATE TABLE app.bulk (n INT AUTO_INCREMENT PRIMARY KEY, data VARBINARY(1000))").await?;

        add_quarters(&root, 1).await?;
        let small = cost(&db, backup(namespace, "quarter", "s3")).await?;
        add_quarters(&root, 3).await?;
        db.node(0).exec(&["sync"]).await?;
        let (bare, bare_pause) = with_pause(&client, by_hand(&db, TAKE)).await?;
        let (on_claim, pause) = with_pause(&client, cost(&db, backup(namespace, "on-claim", "claim"))).await?;
        let in_s3 = cost(&db, backup(namespace, "in-s3", "s3")).await?;
        let sender = memory(&db.node(0).pod().await?, "pxc").await?.peak;
        let size = namespace
            .kubectl(&["get", "pxc-backup", "in-s3", "-o=jsonpath={.status.sizeBytes}"])
            .await?
            .parse::<u64>()?
            >> 20;
        drop(client);
        let bare_staging = by_hand(&db, STAGE).await?;
        let staging = cost(&db, restore(namespace, "staged", json!({"backupName": "on-claim"}))).await?;

        println!("\n{size} MiB. Seconds in the Job, seconds for the whole request, and the agent's peak MiB:");
        for (name, it) in
            [("a quarter to S3", &small), ("to S3", &in_s3), ("to a claim", &on_claim), ("restore", &staging)]
        {
            println!("{name:>16}: {:.1}, {:.1}, {:.1}", it.seconds, it.total_seconds, it.peak_mebibytes);
        }
        println!("bare tools: backup {bare:.1} s, staging {bare_staging:.1} s. The node's agent: {sender:.1} MiB");
        println!("longest pause of writes: {pause:.2} s, and {bare_pause:.2} s under the bare tool");
        namespace.vanish().await?;
        let targets = [
            (size >= 1024, "at least 1 GiB"),
            (on_claim.seconds <= 1.5 * bare, "a backup in 1.5 times the bare tool's time"),
            (staging.seconds <= 1.5 * bare_staging, "staging in 1.5 times the bare tools' time"),
            (pause <= 1.2 * bare_pause + 1.0, "a pause of at most 1.2 times the bare tool's, plus 1 s"),
            (in_s3.peak_mebibytes <= 1.1 * small.peak_mebibytes, "1.1 times the memory for a quarter of the data"),
            (
                [in_s3.peak_mebibytes, on_claim.peak_mebibytes, staging.peak_mebibytes, sender]
                    .iter()
                    .all(|it| *it < 100.0),
                "under 100 MiB",
            ),
        ];
        met(targets.map(|(is_met, target)| (is_met, target.to_owned())))
    })
    .await
}

async fn add_quarters(root: &Login, count: usize) -> Result<()> {
    for _ in 0..count * BATCHES_IN_A_QUARTER {
        root.execute("INSERT INTO app.bulk (data) SELECT HEX(RANDOM_BYTES(500)) FROM app.seq_1_to_10000").await?;
    }
    Ok(())
}

/// Returns for how many seconds a script ran in the node's pod.
async fn by_hand(db: &Database<'_>, script: &str) -> Result<f64> {
    let timed = format!("set -o pipefail; TIMEFORMAT=%R; {{ time {{ {script}; }} >/tmp/bare.log 2>&1; }} 2>&1");
    Ok(db.node(0).exec(&["bash", "-c", &timed]).await?.trim().parse()?)
}

/// Returns the result of `work`, and the longest time in seconds between two acknowledged writes meanwhile.
async fn with_pause<T>(client: &Client, work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
    let mut result = None;
    let seen = client.throughout(async { work.await.map(|it| result = Some(it)) }).await?;
    Ok((result.context("the work has not ended")?, seen.longest_gap.as_secs_f64()))
}

/// Measures the first Job of a Backup or a Restore.
async fn cost<'a>(db: &Database<'a>, request: impl Future<Output = Result<Custom<'a>>>) -> Result<Cost> {
    let (started, request) = (Instant::now(), request.await?);
    let label = format!("quorate.dev/owner-uid={}", request.get().await?.uid().unwrap_or_default());
    let (seconds, memory) = lifetime(&running_pod(db.namespace, &label).await?, "backup").await?;
    succeeds(&request).await?;
    Ok(Cost { seconds, total_seconds: started.elapsed().as_secs_f64(), peak_mebibytes: memory.peak })
}
