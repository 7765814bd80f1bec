//! What is left after a StatefulSet or the resource itself has been deleted.

use anyhow::{Context, Result};
use quorate_e2e::sparing;
use serde_json::json;

use super::{
    database::{DATA, Database, MANAGEMENT},
    tables,
};
use crate::mysql::Client;

/// The database goes down twice under the writing client.
pub(super) async fn the_rows_outlive_the_stateful_set_and_the_resource(
    db: &Database<'_>,
    client: &Client,
) -> Result<()> {
    let namespace = db.namespace;
    let without_the_set = async {
        namespace.kubectl(&["delete", "statefulset", DATA, "--cascade=foreground"]).await?;
        db.settled().await
    };
    sparing(namespace, &[MANAGEMENT], without_the_set).await?;
    tables::hold_all_writes(db, client).await.context("after the data StatefulSet was deleted")?;

    let spec = db.get().await?.data["spec"].take();
    namespace.kubectl(&["delete", "ndb", "db"]).await?;
    namespace.loses_all("pods,statefulsets").await?;
    let manifest =
        json!({"apiVersion": "mysql.oracle.com/v1", "kind": "NdbCluster", "metadata": {"name": "db"}, "spec": spec});
    namespace.apply(&manifest).await?;
    db.settled().await?;
    tables::hold_all_writes(db, client).await.context("after the resource was deleted and made again")
}
