//! A management node, whose container also runs the data nodes.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use quorate_ndb::management::{Client, Node, NodeId, NodeState};
use testcontainers::{GenericImage, ImageExt, runners::AsyncRunner};

use crate::lab::{Container, Lab, PATIENCE, shell, within};

const IMAGE: &str = "QUORATE_E2E_NDB_IMAGE";

pub(super) struct Cluster {
    pub container: Container,
    pub client: Client,
}

#[allow(clippy::unwrap_used, reason = "the tests name no node 0")]
pub(super) fn id(id: u8) -> NodeId {
    NodeId::new(id).unwrap()
}

impl Cluster {
    /// No data node runs yet.
    pub(super) async fn start(lab: &Lab) -> Result<Self> {
        let image = std::env::var(IMAGE).with_context(|| format!("set {IMAGE} to what e2e/ndb-image prints"))?;
        let (name, tag) = image.rsplit_once(':').with_context(|| format!("{IMAGE} has no tag"))?;
        let container = GenericImage::new(name, tag)
            .with_entrypoint("/usr/sbin/ndb_mgmd")
            .with_cmd(["-f", "/tmp/config.ini", "--nodaemon", "--config-cache=0", "--ndb-nodeid=1"])
            .with_copy_to("/tmp/config.ini", include_bytes!("config.ini").to_vec())
            .with_network(&lab.network)
            .start()
            .await?;
        let address = SocketAddr::new(container.get_bridge_ip_address().await?, 1186);
        let mut cluster = Self { container, client: Client::new([address.to_string()]) };
        cluster.await_state(1, NodeState::Connected).await?;
        Ok(cluster)
    }

    pub(super) async fn start_data_nodes(&mut self, ids: &[u8]) -> Result<()> {
        for id in ids {
            let program = format!("/usr/sbin/ndbmtd -c 127.0.0.1 --foreground --ndb-nodeid={id}");
            shell(&self.container, &format!("{program} </dev/null &>/tmp/{id}.log &")).await?;
        }
        for id in ids {
            self.await_state(*id, NodeState::Started).await?;
        }
        Ok(())
    }

    pub(super) async fn node(&mut self, number: u8) -> Result<Node> {
        self.client.status().await?.into_iter().find(|node| node.id == id(number)).context("it is not listed")
    }

    pub(super) async fn await_state(&mut self, id: u8, state: NodeState) -> Result<()> {
        within(PATIENCE, async || {
            let node = self.node(id).await?;
            ensure!(node.state == state, "{node:?} is not {state:?}");
            Ok(())
        })
        .await
    }
}
