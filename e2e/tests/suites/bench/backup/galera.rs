//! What a backup and its staging cost, beside the engine's bare tools, on one node with over 1 GiB.

use anyhow::{Context, Result};
use quorate_e2e::{in_namespace, memory};
use serde_json::json;

use super::{by_hand, cost};
use crate::{
    backup::{
        requests::PXC,
        storage::{IMAGE, Storage},
    },
    bench::met,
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

#[tokio::test]
#[ignore = "run by make bench"]
async fn a_galera_backup_costs_little_more_than_the_bare_tools() -> Result<()> {
    in_namespace("bench-backup", async |namespace| {
        let (storage, mut manifest) = (Storage::start(namespace).await?, example()?);
        let backups = json!({"storages": storage.give_to(namespace).await?});
        let changes = json!({"unsafeFlags": {"pxcSize": true}, "pxc": {"size": 1, "image": IMAGE}, "backup": backups});
        json_patch::merge(&mut manifest["spec"], &changes);
        let db = Database::start_from(namespace, manifest).await?;
        let (client, root) = (db.client().await?, db.through(WRITER).await?);
        root.execute("CREATE TABLE app.bulk (n INT AUTO_INCREMENT PRIMARY KEY, data VARBINARY(1000))").await?;

        add_quarters(&root, 1).await?;
        let small = cost(PXC.backup(namespace, "quarter", "s3")).await?;
        add_quarters(&root, 3).await?;
        db.node(0).exec(&["sync"]).await?;
        let (bare, bare_pause) = with_pause(&client, by_hand(namespace, "db-pxc-0", TAKE)).await?;
        let (on_claim, pause) = with_pause(&client, cost(PXC.backup(namespace, "on-claim", "claim"))).await?;
        let in_s3 = cost(PXC.backup(namespace, "in-s3", "s3")).await?;
        let sender = memory(&db.node(0).pod().await?, "pxc").await?.peak;
        let size = namespace
            .kubectl(&["get", "pxc-backup", "in-s3", "-o=jsonpath={.status.sizeBytes}"])
            .await?
            .parse::<u64>()?
            >> 20;
        drop(client);
        let bare_staging = by_hand(namespace, "db-pxc-0", STAGE).await?;
        let staging = cost(PXC.restore(namespace, "staged", json!({"backupName": "on-claim"}))).await?;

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

/// Returns the result of `work`, and the longest time in seconds between two acknowledged writes meanwhile.
async fn with_pause<T>(client: &Client, work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
    let mut result = None;
    let seen = client.throughout(async { work.await.map(|it| result = Some(it)) }).await?;
    Ok((result.context("the work has not ended")?, seen.longest_gap.as_secs_f64()))
}
