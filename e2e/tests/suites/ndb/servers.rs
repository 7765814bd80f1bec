//! The phase in which a server is added and rebuilt, and gets from its peers what NDB does not share.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use quorate_e2e::{eventually, sparing};
use serde_json::json;

use super::database::{DATA, Database, MANAGEMENT, SERVERS};

const ADDED: &str = "db-mysqld-2";
/// The first view's name sorts before that of the view it uses.
const DEFINITIONS: [&str; 6] = [
    "CREATE FUNCTION app.twice(n INT) RETURNS INT DETERMINISTIC RETURN n * 2",
    "CREATE VIEW app.doubled AS SELECT app.twice(n) AS n, note FROM app.noted",
    "CREATE VIEW app.`a ``view` AS SELECT CONCAT(n, note) AS text FROM app.doubled",
    "CREATE TRIGGER app.note BEFORE INSERT ON app.noted FOR EACH ROW SET NEW.note = 'é'",
    "SET sql_mode = 'ANSI_QUOTES'; CREATE DEFINER = 'root'@'localhost' PROCEDURE app.\"list\"() SELECT \"n\" FROM app.noted",
    "CREATE EVENT app.daily ON SCHEDULE EVERY 1 DAY DO DO 1",
];

pub(super) async fn add_and_rebuild(db: &Database<'_>) -> Result<()> {
    let first = db.root_on(&format!("{SERVERS}-0")).await?;
    first.execute("CREATE TABLE app.noted (n INT PRIMARY KEY, note VARCHAR(8)) ENGINE = NDBCLUSTER").await?;
    // The new server may copy from either.
    for server in db.names(SERVERS).await? {
        for statement in DEFINITIONS {
            db.root_on(&server).await?.execute(statement).await.with_context(|| format!("on {server}"))?;
        }
    }
    let change = async {
        db.patch_spec(json!({"mysqlNode": {"nodeCount": 3}})).await?;
        db.up_to_date().await?;
        db.expose().await?;
        db.settled().await?;
        has_the_definitions(db, 1).await.context("after the server was added")?;
        rebuild(db).await?;
        has_the_definitions(db, 2).await.context("after the server was rebuilt")?;
        db.patch_spec(json!({"mysqlNode": {"nodeCount": 2}})).await?;
        db.settled().await
    };
    sparing(db.namespace, &[MANAGEMENT, DATA, "db-mysqld-0", "db-mysqld-1"], change).await
}

async fn rebuild(db: &Database<'_>) -> Result<()> {
    let (claims, claim) = (db.namespace.api::<PersistentVolumeClaim>(), format!("mysqld-data-vol-{ADDED}"));
    let before = claims.get(&claim).await?.uid();
    db.namespace.kubectl(&["annotate", "ndb", "db", &format!("quorate.dev/rebuild={ADDED}")]).await?;
    eventually("the rebuild to end", async || {
        let replacement = db.status().await?["replacement"].take();
        ensure!(replacement["phase"] == "Succeeded", "the replacement is {replacement}");
        Ok(())
    })
    .await?;
    ensure!(claims.get(&claim).await?.uid() != before, "{ADDED} has its old claim");
    db.settled().await
}

/// Inserts `row` through the new server, and reads it back through the views.
async fn has_the_definitions(db: &Database<'_>, row: u8) -> Result<()> {
    let root = db.root_on(ADDED).await?;
    root.execute(&format!("INSERT INTO app.noted (n) VALUES ({row})")).await?;
    let procedure = "SELECT CONCAT(DEFINER, ' ', SQL_MODE) FROM information_schema.ROUTINES \
        WHERE ROUTINE_SCHEMA = 'app' AND ROUTINE_NAME = 'list'";
    for (query, expected) in [
        ("SELECT MAX(text) FROM app.`a ``view`", &*format!("{}é", row * 2)),
        (procedure, "root@localhost ANSI_QUOTES"),
        ("SELECT STATUS FROM information_schema.EVENTS WHERE EVENT_NAME = 'daily'", "DISABLED"),
        ("SELECT COUNT(*) FROM mysql.user WHERE User = 'ndb-copier'", "0"),
    ] {
        let found = root.value(query).await?;
        ensure!(found == expected, "{query} gives {found}, not {expected}");
    }
    Ok(())
}

pub(super) async fn stay_ready_at_max_connections(db: &Database<'_>) -> Result<()> {
    const SERVER: &str = "db-mysqld-1";
    let mut root = db.root_on(SERVER).await?.open().await?;
    root.rows::<String>("SET GLOBAL max_connections = 1").await?;
    let probed = db.namespace.exec(SERVER, &["/var/lib/ndb/bin/ndb-agent", "probe"]).await;
    root.rows::<String>("SET GLOBAL max_connections = DEFAULT").await?;
    root.close().await;
    probed.map(drop)
}

pub(super) async fn set_dynamic_options(db: &Database<'_>) -> Result<()> {
    let usual = db.get().await?.data["spec"]["mysqlNode"]["myCnf"].as_str().unwrap_or_default().to_owned();
    let edit = async |text: &str| db.patch_spec(json!({"mysqlNode": {"myCnf": format!("{usual}{text}")}})).await;
    let servers = [db.root_on("db-mysqld-0").await?, db.root_on("db-mysqld-1").await?];
    crate::mysql::options::change_without_restart(db, edit, &servers, ("db-mysqld-0", "mysqld-container")).await
}

pub(super) async fn name_a_view_that_one_lacks(db: &Database<'_>) -> Result<()> {
    let server = db.root_on("db-mysqld-0").await?;
    server.execute("CREATE DATABASE lonely").await?;
    let named = json!([{"kind": "view", "name": "lonely.one", "missingOn": ["db-mysqld-1"]}]);
    for (statement, expected) in [("CREATE VIEW lonely.one AS SELECT 1", named), ("DROP DATABASE lonely", json!(null))]
    {
        server.execute(statement).await?;
        eventually("the status to follow", async || {
            let unshared = db.status().await?["unshared"].take();
            ensure!(unshared == expected, "it has {unshared}");
            Ok(())
        })
        .await?;
    }
    Ok(())
}
