//! Full backups, and what can go wrong with them.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use quorate_e2e::{eventually, kill_container, mount_small_directory};
use serde_json::json;

use crate::backup::{
    requests::{PXC, fails, running_pod, succeeds},
    storage::{Storage, folder},
};
use crate::pxc::database::{Database, WRITER};

const MANUAL: &str = include_str!("../../../../../docs/backups.md");
/// Stops the backup tool once it has sent more than two chunks.
const FREEZE_THE_TOOL: &str = r#"
    until pid=$(pgrep -x mariadb-backup); do sleep 0.02; done
    until [ "$(sed -n 's/^wchar: //p' /proc/$pid/io)" -gt 40000000 ]; do :; done
    kill -STOP $pid"#;

/// Adds about 80 MB, so that a backup has several chunks.
pub(super) async fn add_bulk(db: &Database<'_>) -> Result<()> {
    let root = db.through(WRITER).await?;
    root.execute("CREATE TABLE app.bulk (n INT AUTO_INCREMENT PRIMARY KEY, data VARBINARY(1000))").await?;
    for _ in 0..7 {
        root.execute("INSERT INTO app.bulk (data) SELECT RANDOM_BYTES(1000) FROM app.seq_1_to_10000").await?;
    }
    Ok(())
}

pub(super) async fn take_verify_read_and_delete(db: &Database<'_>, storage: &Storage<'_>) -> Result<()> {
    let first = PXC.backup(db.namespace, "first", "s3").await?;
    let status = succeeds(&first).await?;
    ensure!(status["history"] == db.uuid().await?, "it is of another history: {status}");
    PXC.verify(&first, true, "all its data was read").await?;
    db.says("BackupHealthy", true, "").await?;
    eventually("the gauge to show the verification", async || {
        let metrics = db.namespace.cluster().operator("pxc").metrics().await?;
        let time =
            metrics.sum("quorate_backup_last_verified_timestamp_seconds", &[("namespace", &[db.namespace.name()])])?;
        ensure!(time > 0, "it is 0");
        Ok(())
    })
    .await?;

    let keys = storage.objects(&status).await?.join(" ");
    let commands =
        MANUAL.split("```sh\n").filter_map(|rest| rest.split_once("```")).find(|(block, _)| block.contains("mbstream"));
    let (commands, folder) = (commands.context("the manual has no such commands")?.0, folder(&status)?);
    let count = r#"
        mariadbd --no-defaults --datadir="$PWD/data" --socket=/tmp/read.sock --skip-networking --skip-grant-tables >&2 &
        mariadb-admin --no-defaults --socket=/tmp/read.sock --wait=30 ping >&2
        mariadb --no-defaults --socket=/tmp/read.sock -N -e 'SELECT COUNT(*) FROM app.bulk; SHUTDOWN'"#;
    let download = format!(
        "cd /tmp; for key in {keys}; do s3 /$key --create-dirs -o $key; done; cd {folder}; cp /tmp/key key.txt"
    );
    let rows = storage.run(&format!("{download}\n{commands}\n{count}")).await?;
    ensure!(rows.trim() == "70000", "the manual's commands gave {rows} rows");

    let finalizer = r#"{"metadata": {"finalizers": ["delete-s3-backup"]}}"#;
    db.namespace.kubectl(&["patch", "pxc-backup", "first", "--type=merge", "-p", finalizer]).await?;
    db.namespace.kubectl(&["delete", "pxc-backup", "first"]).await?;
    let left = storage.objects(&status).await?;
    ensure!(left.is_empty(), "these objects remain: {left:?}");
    Ok(())
}

pub(super) async fn kill_midway(db: &Database<'_>, storage: &Storage<'_>) -> Result<()> {
    let source = db.node(1);
    for victim in ["job", "operator", "source"] {
        let (_, request) =
            tokio::try_join!(source.exec(&["bash", "-c", FREEZE_THE_TOOL]), PXC.backup(db.namespace, victim, "s3"))?;
        match victim {
            "job" => kill_container(&running_pod(db.namespace, "quorate.dev/backup=job").await?, "backup").await?,
            "source" => source.kill().await?,
            _ => {
                db.namespace.cluster().operator("pxc").delete_pods().await?;
                source.exec(&["pkill", "-CONT", "-x", "mariadb-backup"]).await?;
            }
        }
        let status = succeeds(&request).await?;
        ensure!(
            status["jobCount"] == if victim == "operator" { 1 } else { 2 },
            "after the kill of the {victim}: {status}"
        );
        let objects = storage.objects(&status).await?;
        let attempts = objects.iter().filter_map(|key| key.split_once("/xbstream/")).map(|(attempt, _)| attempt);
        ensure!(BTreeSet::from_iter(attempts).len() == 1, "the chunks are not those of one attempt: {objects:?}");
        ensure!(source.exec(&["pgrep", "-x", "mariadb-backup"]).await.is_err(), "the tool still runs");
    }
    Ok(())
}

pub(super) async fn refuse_bad_input(db: &Database<'_>, storage: &Storage<'_>) -> Result<()> {
    let (namespace, history) = (db.namespace, db.uuid().await?);
    fails(PXC.backup(namespace, "no-bucket", "no-bucket").await?, "StorageRefused", "s3://missing").await?;
    fails(PXC.backup(namespace, "no-secret", "no-secret").await?, "CredentialsMissing", "Secret missing").await?;
    db.says("BackupHealthy", false, "no-secret").await?;
    let good = PXC.backup(namespace, "good", "s3").await?;
    let status = succeeds(&good).await?;

    let destination = status["destination"].as_str().context("it has no destination")?;
    let source = |destination: &str, key| json!({"backupSource": {"storageName": "s3", "destination": destination, "encryptionSecret": key}});
    fails(PXC.restore(namespace, "wrong-key", source(destination, "other-key")).await?, "WrongKey", "Secret other-key")
        .await?;
    fails(
        PXC.restore(namespace, "misspelt", source(&format!("{destination}x"), "key")).await?,
        "BackupNotFound",
        destination,
    )
    .await?;

    // A claim takes a volume that exists before a new one is made for it.
    let (name, class) = (
        namespace.name(),
        namespace.kubectl(&["get", "pvc", "datadir-db-pxc-0", "-o=jsonpath={.spec.storageClassName}"]).await?,
    );
    let path = mount_small_directory(&db.node(0).pod().await?, name).await?;
    let volume = json!({"storageClassName": class, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": path}});
    namespace
        .apply(&json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": volume}))
        .await?;
    fails(PXC.restore(namespace, "full-volume", json!({"backupName": "good"})).await?, "NoSpace", "storage request")
        .await?;
    namespace.kubectl(&["delete", "persistentvolume", name]).await?;

    let chunk = storage.alter(&status, "/00000002").await?;
    fails(PXC.restore(namespace, "damaged", json!({"backupName": "good"})).await?, "Corrupt", &chunk).await?;
    PXC.verify(&good, false, &chunk).await?;

    ensure!(db.uuid().await? == history, "the history has changed");
    eventually("the scratch claims to go", async || {
        let claims = db.claims().await?;
        ensure!(claims.len() == 3, "the claims are {claims:?}");
        Ok(())
    })
    .await
}
