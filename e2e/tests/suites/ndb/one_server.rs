//! A cluster with a single server, which has no peer to stand in for it during a rolling restart.

use anyhow::Result;
use quorate_e2e::alone_in_namespace;
use serde_json::json;

use super::{
    changes::{has_the_new_data_memory, set_data_memory},
    database::{Database, example},
    roll::rolling,
    tables::Witness,
};

#[tokio::test]
async fn a_small_cluster_starts_and_rolls() -> Result<()> {
    let mut manifest = example()?;
    manifest["spec"]["mysqlNode"]["nodeCount"] = json!(1);
    alone_in_namespace("ndb-one-server", async |namespace| {
        let db = Database::start(namespace, &manifest).await?;
        let witness = Witness::create(&db).await?;
        rolling(&db, set_data_memory(&db)).await?;
        db.settled().await?;
        has_the_new_data_memory(&db).await?;
        witness.saw_no_outage(&db).await?;
        db.delete().await
    })
    .await
}
