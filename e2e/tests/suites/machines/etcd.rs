//! etcd under rsm.

use std::time::Duration;

use anyhow::Result;
use quorate_e2e::{Custom, Namespace, Writer, alone_in_namespace, eventually};

use super::{Engine, survives_every_loss};
use crate::rsm::etcd::Etcd;

#[tokio::test]
async fn survives() -> Result<()> {
    alone_in_namespace("machines-etcd", async |namespace| survives_every_loss(&Written::start(namespace).await?).await)
        .await
}

pub(crate) struct Written<'a> {
    pub(crate) etcd: Etcd<'a>,
    pub(crate) writer: Writer<'a>,
}

impl<'a> Written<'a> {
    pub(crate) async fn start(namespace: &'a Namespace) -> Result<Self> {
        let etcd = Etcd::start(namespace, |_| {}).await?;
        Ok(Self { writer: etcd.writer().await?, etcd })
    }
}

impl Engine for Written<'_> {
    const OPERATOR: &'static str = "rsm";
    const SERVICE: &'static str = "etcd";
    const LONGEST_GAP: Duration = Duration::from_secs(15);

    fn resource(&self) -> &Custom<'_> {
        &self.etcd.rsm
    }

    async fn leader(&self) -> Result<String> {
        self.etcd.leader().await
    }

    /// The status of a machine that has just come back may still be that from before it left.
    async fn settled(&self) -> Result<()> {
        eventually("etcd to settle", async || self.etcd.settled().await).await
    }

    async fn throughout(&self, name: &str, limit: Duration, phase: impl Future<Output = Result<()>>) -> Result<()> {
        self.writer.throughout(name, limit, phase).await
    }

    async fn writes(&self) -> Result<()> {
        self.writer.writes(5).await.map(drop)
    }

    async fn holds_all_writes(&self) -> Result<()> {
        self.etcd.holds_all_writes(&self.writer).await
    }
}
