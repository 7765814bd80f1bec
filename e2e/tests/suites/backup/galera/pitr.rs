//! Point-in-time recovery, and restores from the bucket alone.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::jiff::Timestamp;
use quorate_e2e::{Custom, Namespace, eventually, kill_container, signal};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::backup::{
    requests::{PXC, fails, running_pod, succeeds},
    storage::Storage,
};
use crate::{
    mysql::Client,
    pxc::database::{Database, WRITER, example},
};

type Rows = Vec<usize>;

/// Points of the first cluster's history, each with the rows that a restore to it must give.
pub(super) struct Marks {
    /// The backup that leads into the logs.
    destination: Value,
    targets: Vec<(Value, Rows)>,
    /// The rows that were acknowledged before that backup began.
    before_backup: Rows,
}

fn settings() -> Value {
    json!({"enabled": true, "storageName": "s3", "timeBetweenUploads": 3})
}

async fn rows(db: &Database<'_>, ordinal: usize) -> Result<Rows> {
    db.directly(&db.node(ordinal))
        .await?
        .rows("SET STATEMENT wsrep_sync_wait = 1 FOR SELECT n FROM app.written ORDER BY n")
        .await
}

async fn has_exactly(db: &Database<'_>, expected: &Rows) -> Result<()> {
    db.settled().await?;
    for ordinal in 0..db.nodes().await?.len() {
        let found = rows(db, ordinal).await?;
        let ends = |rows: &Rows| format!("{} rows up to {:?}", rows.len(), rows.last());
        ensure!(found == *expected, "node {ordinal} has {}, and should have {}", ends(&found), ends(expected));
    }
    Ok(())
}

/// Waits for a Backup other than `known` that leads into the logs, and returns its name.
async fn leads_into_logs(db: &Database<'_>, known: &str) -> Result<String> {
    let name = eventually("a recovery window", async || {
        let backups = db.status().await?["backup"].take();
        let name =
            backups["lastSuccess"]["name"].as_str().filter(|name| name.starts_with("db-pitr-") && *name != known);
        name.map(str::to_owned).with_context(|| format!("the status has {backups}"))
    })
    .await?;
    has_pitr_condition(db, &name, "LogsFollow").await.map(|()| name)
}

async fn has_pitr_condition(db: &Database<'_>, backup: &str, reason: &str) -> Result<()> {
    let wanted = format!(r#"--for=jsonpath={{.status.conditions[?(@.type=="PITRReady")].reason}}={reason}"#);
    db.namespace.kubectl(&["wait", "pxc-backup", backup, &wanted, "--timeout=120s"]).await.map(drop)
}

pub(super) async fn archive_and_restore(db: &Database<'_>, client: &Client) -> Result<Marks> {
    let root = db.through(WRITER).await?;
    root.execute("DROP TABLE app.bulk").await?;
    let (before_backup, mut name) = (client.acknowledged().await, String::new());
    let enable = async {
        db.patch_spec(json!({"backup": {"pitr": settings()}})).await?;
        name = leads_into_logs(db, "").await?;
        db.settled().await
    };
    println!("turning logs on: {}", client.throughout(enable).await?);
    let destination =
        db.namespace.kubectl(&["get", "pxc-backup", &name, "-o=jsonpath={.status.destination}"]).await?.into();

    // The collector reads from node 1, and the client writes to node 0.
    db.node(1).kill().await?;
    db.settled().await?;
    db.node(0).keep_down().await?;
    db.node(0).delete().await?;
    client.writes(10).await?;
    let held = client.hold().await;
    sleep(Duration::from_secs(2)).await;
    let date = (json!({"type": "date", "date": Timestamp::now().strftime("%F %T").to_string()}), rows(db, 2).await?);
    drop(held);
    client.writes(10).await?;
    db.node(0).release().await?;
    db.settled().await?;

    let held = client.hold().await;
    let (before_mistake, mut session) = (rows(db, 0).await?, root.open().await?);
    session.rows::<String>("DELETE FROM app.written WHERE n % 2 = 0").await?;
    let gtid = session.rows::<String>("SELECT @@last_gtid").await?.concat();
    let gtid = format!("{}:{}", db.uuid().await?, gtid.rsplit('-').next().unwrap_or_default());
    // The restored data must still get the cluster's own passwords.
    session.rows::<String>("ALTER USER replication IDENTIFIED BY 'changed by hand'").await?;
    drop(held);
    client.writes(10).await?;

    let early = json!({"backupName": name, "pitr": {"type": "date", "date": "2001-01-01 00:00:00"}});
    fails(PXC.restore(db.namespace, "too-early", early).await?, "TargetOutOfRange", "reaches a date from").await?;

    let held = client.hold().await;
    let latest = rows(db, 0).await?;
    let mut skipped = [before_mistake.clone(), latest.clone()].concat();
    skipped.sort_unstable();
    skipped.dedup();
    restore_with_kills(db, &name).await?;
    has_exactly(db, &latest).await?;
    root.with_account("replication", &db.secret("db-secrets", "replication").await?).execute("SELECT 1").await?;
    drop(held);
    force_a_gap(db, client, &name).await?;

    let (transaction, skip) = (json!({"type": "transaction", "gtid": gtid}), json!({"type": "skip", "gtid": gtid}));
    Ok(Marks { destination, targets: vec![date, (transaction, before_mistake), (skip, skipped)], before_backup })
}

async fn restore_with_kills(db: &Database<'_>, backup: &str) -> Result<()> {
    let (history, operator) = (db.uuid().await?, db.namespace.cluster().operator("pxc"));
    let request =
        PXC.restore(db.namespace, "latest", json!({"backupName": backup, "pitr": {"type": "latest"}})).await?;
    kill_container(&running_pod(db.namespace, "quorate.dev/restore=latest").await?, "backup").await?;
    for state in ["Stopping Cluster", "Starting Cluster"] {
        let wanted = format!("--for=jsonpath={{.status.state}}={state}");
        db.namespace.kubectl(&["wait", "pxc-restore", "latest", &wanted, "--timeout=120s"]).await?;
        operator.delete_pods().await?;
    }
    println!("latest: restored to {}", succeeds(&request).await?["restoredTo"]);
    ensure!(db.uuid().await? != history, "the history is the old one");
    Ok(())
}

async fn force_a_gap(db: &Database<'_>, client: &Client, of_old_history: &str) -> Result<()> {
    let before_gap = leads_into_logs(db, of_old_history).await?;
    let collector = running_pod(db.namespace, "quorate.dev/collector=db").await?;
    // The archive must pass the backup, or no logs at all would follow it.
    sleep(Duration::from_secs(5)).await;
    signal(&collector, "backup", "STOP").await?;
    client.writes(10).await?;
    for node in db.nodes().await? {
        let login = db.directly(&node).await?;
        login.execute("FLUSH LOCAL BINARY LOGS").await?;
        eventually("the purge", async || {
            login.execute("PURGE BINARY LOGS BEFORE '2100-01-01'").await?;
            ensure!(login.rows::<(String, u64)>("SHOW BINARY LOGS").await?.len() == 1, "a log is still in use");
            Ok(())
        })
        .await?;
    }
    signal(&collector, "backup", "CONT").await?;

    has_pitr_condition(db, &before_gap, "LogGap").await?;
    leads_into_logs(db, &before_gap).await?;
    let warning = db
        .namespace
        .kubectl(&["get", "events", "--field-selector=reason=LogGap", "-o=jsonpath={.items[*].message}"])
        .await?;
    ensure!(warning.contains("no node has the logs"), "the Warnings are: {warning}");
    let across = json!({"backupName": before_gap, "pitr": {"type": "latest"}});
    fails(PXC.restore(db.namespace, "across-a-gap", across).await?, "TargetOutOfRange", "beyond a gap").await?;
    db.says("BackupHealthy", true, "").await
}

pub(super) async fn restore_elsewhere(namespace: &Namespace, storage: &Storage<'_>, marks: &Marks) -> Result<()> {
    let (mut manifest, storages) = (example()?, storage.give_to(namespace).await?);
    let backups = json!({"storages": storages, "pitr": settings()});
    json_patch::merge(
        &mut manifest["spec"],
        &json!({"unsafeFlags": {"pxcSize": true}, "pxc": {"size": 1}, "backup": backups}),
    );
    let db = Database::start_from(namespace, manifest).await?;
    let source = json!({"destination": marks.destination, "s3": storages["s3"]["s3"], "encryptionSecret": "key"});
    let restored = async |request: Result<Custom<'_>>| {
        succeeds(&request?).await.map(|it| println!("restored to {}", it["restoredTo"]))
    };
    for (pitr, rows) in &marks.targets {
        let name = pitr["type"].as_str().unwrap_or_default();
        restored(PXC.restore(namespace, name, json!({"backupSource": source, "pitr": pitr})).await).await?;
        has_exactly(&db, rows).await.with_context(|| format!("after the restore of type {name}"))?;
    }
    restored(PXC.restore(namespace, "plain", json!({"backupSource": source})).await).await?;
    db.settled().await?;
    let plain = rows(&db, 0).await?;
    ensure!(marks.before_backup.iter().all(|row| plain.contains(row)), "the backup lacks acknowledged rows");

    succeeds(&PXC.backup(namespace, "on-claim", "claim").await?).await?;
    db.through(WRITER).await?.execute("DROP DATABASE app").await?;
    restored(PXC.restore(namespace, "from-claim", json!({"backupName": "on-claim"})).await).await?;
    has_exactly(&db, &plain).await
}
