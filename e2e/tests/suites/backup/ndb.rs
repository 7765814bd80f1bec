//! A backup of two NDB data nodes, restored from the bucket alone into four.

use anyhow::{Context, Result, ensure};
use quorate_e2e::{Namespace, eventually, in_namespace, sparing};
use serde_json::{Value, json};

use super::{
    requests::{NDB, fails, from_bucket, succeeds},
    storage::{Storage, folder},
};
use crate::{
    mysql::COMMAND_DENIED,
    ndb::{
        database::{DATA, Database, SERVERS, example},
        tables::{self, WRITTEN},
    },
};

/// These run on the second server, so that only it has the definitions and the local accounts.
const OBJECTS: [&str; 15] = [
    "CREATE DATABASE `é mpty` CHARACTER SET latin1",
    "CREATE TABLE app.parent (id INT AUTO_INCREMENT PRIMARY KEY, code INT UNIQUE, body BLOB) ENGINE = NDBCLUSTER",
    "CREATE TABLE app.child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES app.parent (id)) \
     ENGINE = NDBCLUSTER",
    "INSERT INTO app.parent (code, body) VALUES (7, REPEAT('body', 15000)), (8, NULL)",
    "INSERT INTO app.child VALUES (1, 2)",
    "CREATE TABLE app.local (n INT) ENGINE = InnoDB",
    "CREATE VIEW app.codes AS SELECT code FROM app.parent",
    "CREATE FUNCTION app.twice (n INT) RETURNS INT DETERMINISTIC BEGIN SET n = 2 * n; RETURN n; END",
    "CREATE TRIGGER app.round BEFORE INSERT ON app.parent FOR EACH ROW SET NEW.code = 10 * NEW.code",
    "CREATE EVENT app.nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM app.child",
    "CREATE ROLE viewer",
    "GRANT SELECT ON app.codes TO viewer",
    r#"CREATE USER `o'reader` IDENTIFIED BY 'reader' DEFAULT ROLE viewer ATTRIBUTE '{"name": "O\'R"}'"#,
    "GRANT EXECUTE ON FUNCTION app.twice TO `o'reader`",
    "GRANT SELECT ON app.local TO `o'reader`",
];

/// Each gives one column of text, which must be the same after the restore.
const FACTS: [&str; 7] = [
    "SELECT CONCAT_WS(' ', id, code, SHA2(body, 256)) FROM app.parent ORDER BY id",
    "SELECT CONCAT(id, ' ', parent) FROM app.child",
    "SELECT CONCAT(n, ' ', text) FROM app.filled ORDER BY n",
    "SELECT CONCAT(SCHEMA_NAME, ' ', DEFAULT_COLLATION_NAME) FROM information_schema.SCHEMATA ORDER BY 1",
    "SELECT CONCAT(TABLE_NAME, ' ', CONSTRAINT_TYPE) FROM information_schema.TABLE_CONSTRAINTS \
     WHERE TABLE_SCHEMA = 'app' ORDER BY 1",
    "SELECT CONCAT(TRIGGER_NAME, DEFINER, ACTION_STATEMENT) FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = 'app'",
    "SELECT CONCAT(ATTRIBUTE) FROM information_schema.USER_ATTRIBUTES WHERE USER = 'o''reader'",
];

/// What the first cluster leaves to compare with.
struct First {
    backup: Value,
    facts: Vec<Vec<String>>,
    /// The rows that were acknowledged before the backup began, and all of them.
    earlier: Vec<usize>,
    all: Vec<usize>,
}

async fn facts(db: &Database<'_>, server: &str) -> Result<Vec<Vec<String>>> {
    let root = db.root_on(server).await?;
    futures::future::try_join_all(FACTS.map(|query| root.rows(query))).await
}

#[tokio::test]
async fn ndb_is_restored_into_twice_as_many_data_nodes() -> Result<()> {
    in_namespace("backup-storage", async |namespace| {
        let (storage, mut first) = (Storage::start(namespace).await?, None);
        in_namespace("backup-ndb", async |namespace| {
            first = Some(Box::pin(back_up(namespace, &storage)).await?);
            namespace.vanish().await
        })
        .await?;
        let first = first.context("the first cluster has left nothing")?;
        in_namespace("backup-ndb-again", async |namespace| {
            Box::pin(restore(namespace, &storage, &first)).await?;
            namespace.vanish().await
        })
        .await
    })
    .await
}

async fn back_up(namespace: &Namespace, storage: &Storage<'_>) -> Result<First> {
    let mut manifest = example()?;
    manifest["spec"]["backup"] = json!({"storages": storage.give_to(namespace).await?});
    let db = Database::start(namespace, &manifest).await?;
    // A Restore looks at the cluster before it reads the backup, so this one must still be empty.
    sparing(namespace, &["db-"], NDB.refuse_damage(namespace, storage, "node-4")).await?;

    let (first, second) = (db.root_on("db-mysqld-0").await?, db.root_on("db-mysqld-1").await?);
    first.execute("CREATE DATABASE app").await?;
    tables::create_filled(&first, "filled", "").await?;
    for statement in OBJECTS {
        second.execute(statement).await?;
    }
    let client = tables::client(&db).await?;
    client.writes(20).await?;
    let (earlier, mut backup) = (client.acknowledged().await, Value::Null);
    let seen = client.throughout(async { NDB.sound_backup(namespace).await.map(|status| backup = status) }).await?;
    println!("backup and verification: {seen}");
    ensure!(seen.first_failure.is_none(), "a write failed: {:?}", seen.first_failure);
    ensure!(backup["omission"].as_str().is_some_and(|it| it.ends_with("app.local")), "its status is {backup}");
    for pod in db.names(DATA).await? {
        eventually("the backup's files to go", async || {
            let left = namespace.exec(&pod, &["ls", "/var/lib/ndb/data/BACKUP"]).await?;
            ensure!(left.is_empty(), "{pod} has {left}");
            Ok(())
        })
        .await?;
    }
    let occupied = NDB.restore(namespace, "occupied", json!({"backupName": "sound"})).await?;
    fails(occupied, "TargetNotEmpty", "`app`.`child`").await?;
    tables::hold_all_writes(&db, &client).await?;
    Ok(First { backup, facts: facts(&db, "db-mysqld-1").await?, earlier, all: client.acknowledged().await })
}

async fn restore(namespace: &Namespace, storage: &Storage<'_>, first: &First) -> Result<()> {
    storage.give_to(namespace).await?;
    let mut manifest = example()?;
    manifest["spec"]["dataNode"]["nodeCount"] = 4.into();
    let request = NDB.restore(namespace, "back", from_bucket(&first.backup)).await?;
    let db = Database::start(namespace, &manifest).await?;
    let status = succeeds(&request).await?;
    ensure!(status["omission"].as_str().is_some_and(|it| it.contains("app.local")), "its status is {status}");
    db.settled().await?;
    for server in db.names(SERVERS).await? {
        ensure!(facts(&db, &server).await? == first.facts, "{server} has {:?}", facts(&db, &server).await?);
        has_the_objects(&db, &server).await?;
        let rows: Vec<usize> = db.root_on(&server).await?.rows(&format!("SELECT n FROM {WRITTEN} ORDER BY n")).await?;
        let is_prefix = rows.starts_with(&first.earlier) && first.all.starts_with(&rows) && rows != first.all;
        ensure!(is_prefix, "{server} has {} rows, and {} were written before", rows.len(), first.earlier.len());
        println!("{server} has the first {} of {} rows", rows.len(), first.all.len());
    }
    let root = db.root_on("db-mysqld-0").await?;
    tables::is_on(&root, "filled", &db.data_ids().await?).await?;
    root.execute("INSERT INTO app.parent (code) VALUES (9)").await?;
    ensure!(root.value("SELECT CONCAT(id > 2) FROM app.parent WHERE code = 90").await? == "1", "an id was used again");
    root.with_account("app", "app").execute(&format!("INSERT INTO {WRITTEN} VALUES (-1)")).await?;
    run_the_script(&db, storage, &first.backup).await
}

async fn has_the_objects(db: &Database<'_>, server: &str) -> Result<()> {
    let root = db.root_on(server).await?;
    let reader = root.with_account("o'reader", "reader");
    let doubled: Vec<usize> = reader.rows("SELECT app.twice(code) FROM app.codes WHERE code < 9 ORDER BY 1").await?;
    ensure!(doubled == [14, 16], "{server} gives {doubled:?}");
    reader.is_denied("SELECT * FROM app.parent", COMMAND_DENIED).await?;
    root.with_account("app", "app").is_denied(&format!("DELETE FROM {WRITTEN}"), COMMAND_DENIED).await?;
    let event = root.value("SELECT STATUS FROM information_schema.EVENTS WHERE EVENT_SCHEMA = 'app'").await?;
    ensure!((event == "ENABLED") == server.ends_with("-0"), "the event of {server} is {event}");
    Ok(())
}

/// Drops some objects, and gets them back from the stream `sql` with no operator.
async fn run_the_script(db: &Database<'_>, storage: &Storage<'_>, backup: &Value) -> Result<()> {
    let chunk = storage.objects(backup).await?.into_iter().find(|key| key.contains("/sql/"));
    let chunk = chunk.with_context(|| format!("{:?} has no script", folder(backup)))?;
    let script = storage.run(&format!("s3 /{chunk} | age -d -i /tmp/key | zstd -d")).await?;
    let root = db.root_on("db-mysqld-1").await?;
    for statement in ["DROP FUNCTION app.twice", "DROP VIEW app.codes", "DROP USER `o'reader`"] {
        root.execute(statement).await?;
    }
    let run = r#"printf %s "$1" | MYSQL_PWD=$2 mysql -u root --force"#;
    db.namespace.exec("db-mysqld-1", &["sh", "-c", &format!("{run} || true"), "sh", &script, &root.password]).await?;
    has_the_objects(db, "db-mysqld-1").await
}
