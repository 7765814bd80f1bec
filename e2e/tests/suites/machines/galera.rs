//! Galera behind HAProxy, under pxc.

use std::time::Duration;

use anyhow::Result;
use quorate_e2e::{Custom, Namespace, alone_in_namespace, eventually};

use super::{Engine, survives_every_loss};
use crate::{
    mysql::Client,
    pxc::database::{Database, WRITER},
};

#[tokio::test]
async fn survives() -> Result<()> {
    alone_in_namespace("machines-galera", async |namespace| {
        survives_every_loss(&Written::start(namespace).await?).await
    })
    .await
}

pub(crate) struct Written<'a> {
    pub(crate) db: Database<'a>,
    client: Client,
}

impl<'a> Written<'a> {
    pub(crate) async fn start(namespace: &'a Namespace) -> Result<Self> {
        let db = Database::start(namespace).await?;
        Ok(Self { client: db.client().await?, db })
    }
}

impl Engine for Written<'_> {
    const OPERATOR: &'static str = "pxc";
    const SERVICE: &'static str = WRITER;
    /// The client makes one attempt at a time, and waits 5 s for a silent proxy and 15 s for a silent writer.
    const LONGEST_GAP: Duration = Duration::from_secs(35);

    fn resource(&self) -> &Custom<'_> {
        &self.db
    }

    async fn leader(&self) -> Result<String> {
        eventually("a writer", async || self.db.through(WRITER).await?.value("SELECT @@hostname").await).await
    }

    async fn settled(&self) -> Result<()> {
        self.db.settled().await
    }

    async fn throughout(&self, name: &str, limit: Duration, phase: impl Future<Output = Result<()>>) -> Result<()> {
        let seen = self.client.throughout(phase).await?;
        println!("{name}: {seen}");
        seen.has_no_gap_over(limit)
    }

    async fn writes(&self) -> Result<()> {
        self.client.writes(5).await.map(drop)
    }

    async fn holds_all_writes(&self) -> Result<()> {
        self.db.holds_all_writes(&self.client).await
    }
}
