//! Backups and restores of MariaDB with Galera.
//!
//! The first cluster is the example's, and lives through these phases. `PHASES` chooses among them.
//!
//! - `backup`: A backup is taken, verified, read with the manual's commands, and deleted with its data.
//! - `interrupted`: The Job, the source and the operator are each killed after 40 MB. Each backup still succeeds.
//! - `bad-input`: A missing bucket or Secret, a wrong key or destination, an altered chunk and a full volume each give
//!   their reason, and no pod restarts.
//! - `pitr`: Logs are turned on, the writer and the collector's node change, and rows are deleted by mistake. The
//!   cluster is restored to the latest transaction, while the operator and the staging Job are killed. Then logs are
//!   purged before they are archived, which is reported and followed by a new backup.
//! - `elsewhere` (needs `pitr`): The namespace is deleted. A cluster with other passwords is restored from the bucket
//!   alone: to a date, to a transaction, with one skipped, and with no logs. Then it is restored from a claim.

mod faults;
mod pitr;

use anyhow::{Context, Result};
use quorate_e2e::{chosen_phases, in_namespace};
use serde_json::json;

use super::storage::Storage;
use crate::pxc::database::{Database, example};

#[tokio::test]
async fn galera_is_backed_up_and_restored_while_a_client_writes() -> Result<()> {
    let chosen = chosen_phases(["backup", "interrupted", "bad-input", "pitr", "elsewhere"])?;
    in_namespace("backup-storage", async |namespace| {
        let (storage, mut marks) = (Storage::start(namespace).await?, None);
        in_namespace("backup-first", async |namespace| {
            let mut manifest = example()?;
            manifest["spec"]["backup"] = json!({"storages": storage.give_to(namespace).await?});
            let db = Database::start_from(namespace, manifest).await?;
            let client = db.client().await?;
            faults::add_bulk(&db).await?;
            for name in chosen.iter().filter(|name| !matches!(**name, "pitr" | "elsewhere")) {
                let phase = async {
                    match *name {
                        "backup" => faults::take_verify_read_and_delete(&db, &storage).await,
                        "interrupted" => faults::kill_midway(&db, &storage).await,
                        _ => db.sparing(&["db-pxc", "db-haproxy"], faults::refuse_bad_input(&db, &storage)).await,
                    }
                };
                println!("{name}: {}", client.throughout(phase).await.with_context(|| format!("in phase {name}"))?);
                db.settled().await?;
                db.holds_all_writes(&client).await?;
            }
            if chosen.contains(&"pitr") {
                marks = Some(Box::pin(pitr::archive_and_restore(&db, &client)).await.context("in phase pitr")?);
            }
            namespace.vanish().await
        })
        .await?;
        if !chosen.contains(&"elsewhere") {
            return Ok(());
        }
        let marks = marks.context("the phase elsewhere needs the phase pitr")?;
        in_namespace("backup-second", async |namespace| {
            Box::pin(pitr::restore_elsewhere(namespace, &storage, &marks)).await
        })
        .await
    })
    .await
}
