//! An application that knows only its connection Secret.

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use quorate_e2e::alone_in_namespace;

use super::database::{Database, example};
use crate::mysql::accounts::{Application, MARIADB};

#[tokio::test]
async fn an_application_works_through_a_new_password_a_failover_and_an_update() -> Result<()> {
    alone_in_namespace("pxc-accounts", async |namespace| {
        let db = Database::start(namespace).await?;
        let image = &example()?["spec"]["pxc"]["image"];
        let application = Application::start(&db, image, MARIADB).await?;
        let schema = "CREATE TABLE sums (id INT PRIMARY KEY, total INT);
            CREATE TRIGGER summed AFTER INSERT ON orders FOR EACH ROW INSERT INTO sums VALUES (NEW.id, NEW.price * 2);
            CREATE VIEW totals AS SELECT SUM(total) FROM sums;
            INSERT INTO orders (price) VALUES (21); SELECT * FROM totals";
        let total = application.sql(schema).await?;
        ensure!(total.trim() == "42", "the view shows {total}");

        let nodes = db.nodes().await?;
        application.changes_its_account(&try_join_all(nodes.iter().map(|node| db.directly(node))).await?).await?;
        application.is_seen_by_the_plugin("db-pxc-0").await?;

        nodes[0].keep_down().await?;
        nodes[0].kill().await?;
        application.works().await?;
        nodes[0].is_down().await?;
        nodes[0].release().await?;
        db.settled().await?;

        let update = async {
            namespace.plugin(&["restart", "db", "--no-wait"]).await?;
            db.settled().await
        };
        db.deleting(&["db-pxc-1", "db-pxc-0", "db-pxc-2"], update).await?;
        application.works().await
    })
    .await
}
