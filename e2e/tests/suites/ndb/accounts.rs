//! An application that knows only its connection Secret.

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use kube::ResourceExt;
use quorate_e2e::{alone_in_namespace, kill_container};

use super::database::{Database, SERVERS, example};
use crate::mysql::accounts::{Application, MYSQL};

#[tokio::test]
async fn an_application_works_through_a_new_password_a_failover_and_an_update() -> Result<()> {
    alone_in_namespace("ndb-accounts", async |namespace| {
        let manifest = example()?;
        let db = Database::start(namespace, &manifest).await?;
        let image = &manifest["spec"]["image"];
        let application = Application::start(&db, image, MYSQL).await?;
        let servers = db.names(SERVERS).await?;
        application.changes_its_account(&try_join_all(servers.iter().map(|name| db.root_on(name))).await?).await?;
        application.is_seen_by_the_plugin(&servers[0]).await?;

        let first = db.pod(&servers[0]).await?;
        kill_container(&first, "mysqld-container").await?;
        application.works().await?;
        db.settled().await?;

        namespace.plugin(&["restart", "db", "--no-wait"]).await?;
        db.settled().await?;
        ensure!(db.pod(&servers[0]).await?.uid() != first.uid(), "the update replaced no pod");
        application.works().await
    })
    .await
}
