//! A database pod.

use std::net::IpAddr;

use anyhow::Result;
use futures::future::try_join_all;
use testcontainers::{GenericImage, ImageExt, runners::AsyncRunner};

use super::client::{self, Session};
use crate::lab::{Container, Lab, PATIENCE, within};

pub(crate) const MONITOR_PASSWORD: &str = "first password";

pub(crate) struct Database {
    pub name: String,
    pub address: IpAddr,
    pub container: Container,
}

impl Database {
    pub(crate) async fn start(lab: &Lab, ordinal: usize) -> Result<Self> {
        let name = format!("db-pxc-{ordinal}");
        let container = GenericImage::new("quorate.invalid/mariadb-galera", "11.8")
            .with_cmd(["bash", "-c", include_str!("database.sh")])
            .with_env_var("MONITOR_PASSWORD", MONITOR_PASSWORD)
            .with_hostname(&name)
            .with_network(&lab.network)
            .start()
            .await?;
        let address = container.get_bridge_ip_address().await?;
        within(PATIENCE, async || client::value((address, 33062).into(), "@@hostname").await).await?;
        Ok(Self { name, address, container })
    }

    /// Starts the nodes with ordinals 0 to `N - 1`.
    pub(crate) async fn several<const N: usize>(lab: &Lab) -> Result<[Self; N]> {
        let started = try_join_all((0..N).map(|ordinal| Self::start(lab, ordinal))).await?;
        started.try_into().map_err(|_| anyhow::anyhow!("some nodes are missing"))
    }

    pub(crate) async fn execute(&self, statement: &str) -> Result<()> {
        Session::open((self.address, 33062).into()).await?.execute(statement).await
    }

    /// Marks the node as leaving, as its agent does on SIGTERM.
    pub(crate) async fn announce_leaving(&self) -> Result<()> {
        self.execute("SET GLOBAL init_slave = '/* leaving */'").await
    }

    /// Puts the node in the donor state, or takes it out.
    pub(crate) async fn set_donor(&self, is_donor: bool) -> Result<()> {
        self.execute(&format!("SET GLOBAL wsrep_desync = {is_donor}")).await
    }
}
