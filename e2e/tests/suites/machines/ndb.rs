//! NDB with the operator's own placement. A `NOLOGGING` table shows whether the cluster ever stopped, and a view whether
//! a new SQL server has copied what each server keeps for itself.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use quorate_e2e::{Custom, Machine, Namespace, alone_in_namespace, eventually};

use super::{Engine, survives_every_loss};
use crate::{
    mysql::Client,
    ndb::{
        database::{DATA, Database, MANAGEMENT, SERVERS, example},
        tables::{self, Witness},
    },
};

#[tokio::test]
async fn survives() -> Result<()> {
    alone_in_namespace("machines-ndb", async |namespace| survives_every_loss(&Written::start(namespace).await?).await)
        .await
}

pub(crate) struct Written<'a> {
    pub(crate) db: Database<'a>,
    client: Client,
    witness: Witness,
}

impl<'a> Written<'a> {
    pub(crate) async fn start(namespace: &'a Namespace) -> Result<Self> {
        let mut manifest = example()?;
        for section in ["managementNode", "dataNode", "mysqlNode"] {
            json_patch::merge(&mut manifest["spec"][section], &serde_json::json!({"ndbPodSpec": null}));
        }
        let db = Database::start(namespace, &manifest).await?;
        let witness = Witness::create(&db).await?;
        for server in db.names(SERVERS).await? {
            db.root_on(&server).await?.execute("CREATE VIEW app.one AS SELECT 1 AS n").await?;
        }
        Ok(Self { client: tables::client(&db).await?, witness, db })
    }

    async fn arbitrator(&self) -> Result<String> {
        let ids: Vec<usize> = self.db.root().await?.rows("SELECT DISTINCT arbitrator FROM ndbinfo.membership").await?;
        let [id @ (1 | 2)] = ids[..] else { bail!("the data nodes name the arbitrators {ids:?}") };
        Ok(format!("{MANAGEMENT}-{}", id - 1))
    }
}

impl Engine for Written<'_> {
    const OPERATOR: &'static str = "ndb";
    const SERVICE: &'static str = "db-mysqld-ready";
    /// NDB takes a silent data node for dead after four missed heartbeats of 5 s each, and commits nothing until then.
    const LONGEST_GAP: Duration = Duration::from_secs(45);

    fn resource(&self) -> &Custom<'_> {
        &self.db
    }

    async fn leader(&self) -> Result<String> {
        eventually("an arbitrator", async || self.arbitrator().await).await
    }

    /// A data node, and if possible one whose machine has an SQL server too.
    async fn member_to_lose(&self) -> Result<String> {
        let names = self.db.names(DATA).await?;
        for name in &names {
            if Machine::of(self.db.namespace, name).await?.pods().await?.iter().any(|pod| pod.starts_with(SERVERS)) {
                return Ok(name.clone());
            }
        }
        names.into_iter().next().context("there is no data node")
    }

    async fn settled(&self) -> Result<()> {
        self.db.settled().await?;
        eventually("the arbitrator to be away from the data nodes", async || {
            let neighbours = Machine::of(self.db.namespace, &self.arbitrator().await?).await?.pods().await?;
            ensure!(!neighbours.iter().any(|pod| pod.starts_with(DATA)), "its machine has {neighbours:?}");
            Ok(())
        })
        .await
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
        self.witness.saw_no_outage(&self.db).await?;
        for server in self.db.names(SERVERS).await? {
            self.db.root_on(&server).await?.execute("SELECT n FROM app.one").await.context(server)?;
        }
        tables::hold_all_writes(&self.db, &self.client).await
    }
}
