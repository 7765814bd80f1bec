//! The tables with which the tests see what the data nodes hold.

use anyhow::{Context, Result, ensure};

use super::database::{Database, SERVERS};
use crate::mysql::{Client, Login};

/// Its name needs quotes wherever the operator uses it.
pub(crate) const WRITTEN: &str = "app.`order-items`";
/// Enough for every fragment to get some.
const ROWS: usize = 200;
/// In each row of a table that [`create_filled`] makes.
pub(crate) const TEXT: &str = "a text to look for on the volume";

/// Makes its table and an account of its own, which no change of password touches, and starts to write.
pub(crate) async fn client(db: &Database<'_>) -> Result<Client> {
    // Until the last of these, only the server that made the account knows it.
    let root = db.root_on(&format!("{SERVERS}-0")).await?;
    for statement in [
        &format!("CREATE TABLE {WRITTEN} (n INT PRIMARY KEY) ENGINE = NDBCLUSTER"),
        "CREATE USER app IDENTIFIED BY 'app'",
        &format!("GRANT INSERT ON {WRITTEN} TO app"),
        // NDB then gives the account to every server.
        "GRANT NDB_STORED_USER ON *.* TO app",
    ] {
        root.execute(statement).await?;
    }
    Ok(Client::start(db.root().await?.with_account("app", "app"), WRITTEN))
}

pub(crate) async fn hold_all_writes(db: &Database<'_>, client: &Client) -> Result<()> {
    let query = format!("SELECT n FROM {WRITTEN} ORDER BY n");
    for server in db.names(SERVERS).await? {
        let login = db.root_on(&server).await?;
        client.finds_its_writes_on(&login, &query).await.with_context(|| format!("reading back from {server}"))?;
    }
    Ok(())
}

/// Rows that are never written to disk. They outlive a restart of any node, by being copied from its partner, but not
/// the loss of a whole group, however short. So they show what sampling the nodes' states could miss.
pub(crate) struct Witness(());

impl Witness {
    /// Also makes the database of the other tables.
    pub(crate) async fn create(db: &Database<'_>) -> Result<Self> {
        let root = db.root().await?;
        root.execute("CREATE DATABASE app").await?;
        create_filled(&root, "unlogged", "COMMENT = 'NDB_TABLE=NOLOGGING=1'").await.map(Self)
    }

    pub(crate) async fn saw_no_outage(&self, db: &Database<'_>) -> Result<()> {
        is_filled(&db.root().await?, "unlogged").await.context("looking for the rows that only memory holds")
    }
}

pub(crate) async fn create_filled(root: &Login, table: &str, options: &str) -> Result<()> {
    let columns = "n INT PRIMARY KEY, text VARCHAR(64)";
    root.execute(&format!("CREATE TABLE app.{table} ({columns}) ENGINE = NDBCLUSTER {options}")).await?;
    let numbers =
        format!("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {ROWS})");
    root.execute(&format!("INSERT INTO app.{table} {numbers} SELECT n, '{TEXT}' FROM numbers")).await
}

pub(crate) async fn is_filled(root: &Login, table: &str) -> Result<()> {
    let rows: Vec<usize> = root.rows(&format!("SELECT n FROM app.{table} WHERE text = '{TEXT}' ORDER BY n")).await?;
    ensure!(rows.iter().copied().eq(1..=ROWS), "{table} has {} rows of {ROWS}", rows.len());
    Ok(())
}

/// Fails unless just these data nodes are primaries of the table's fragments, and just these hold its rows.
pub(crate) async fn is_on(root: &Login, table: &str, ids: &[usize]) -> Result<()> {
    let primaries = format!(
        "SELECT DISTINCT current_primary FROM ndbinfo.table_fragments JOIN ndbinfo.dictionary_tables USING (table_id) \
         WHERE database_name = 'app' AND table_name = '{table}' ORDER BY 1"
    );
    let holders = format!(
        "SELECT DISTINCT node_id FROM ndbinfo.memory_per_fragment \
         WHERE fq_name = 'app/def/{table}' AND fixed_elem_count > 0 ORDER BY 1"
    );
    for (what, query) in [("primaries", primaries), ("rows", holders)] {
        let found: Vec<usize> = root.rows(&query).await?;
        ensure!(found == ids, "the {what} of {table} are on nodes {found:?}, not {ids:?}");
    }
    Ok(())
}
