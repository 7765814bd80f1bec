//! An HAProxy pod: two containers that share volumes and the network of a third, which also serves DNS.

use std::{
    collections::BTreeSet,
    fs,
    net::{IpAddr, SocketAddr},
};

use anyhow::{Context, Result, ensure};
use testcontainers::{GenericImage, ImageExt, runners::AsyncRunner};

use super::{
    client,
    database::{Database, MONITOR_PASSWORD},
    volumes::{AGENT, PROGRAMS, Volumes},
};
use crate::lab::{Container, Lab, PATIENCE, docker, within};

pub(crate) const PASSWORD_FILE: &str = "/etc/mysql/mysql-users-secret/monitor";
pub(crate) const CUSTOM_GLOBAL: &str = "/etc/haproxy-custom/haproxy-global.cfg";

const RESOLV_CONF: &str = "search shop.svc.cluster.local svc.cluster.local\nnameserver 127.0.0.1\noptions ndots:5\n";
const ZONE: &str = "/zone/pods";
const VOLUMES: [&str; 7] = [
    PROGRAMS,
    "/etc/haproxy-custom",
    "/etc/haproxy/pxc",
    "/etc/mysql/mysql-users-secret",
    "/etc/mysql/haproxy-env-secret",
    "/opt/percona/hookscript",
    "/zone",
];

pub(crate) struct Template<'a> {
    /// Whether the image has only HAProxy 2.6, and the agent comes from the init container as from `crVersion` 1.15 on.
    pub has_plain_image: bool,
    pub user: Option<&'a str>,
    pub variables: &'a [(&'a str, &'a str)],
    /// Paths in the volumes, with their contents.
    pub files: &'a [(&'a str, &'a str)],
}

impl Default for Template<'_> {
    fn default() -> Self {
        Self { has_plain_image: false, user: None, variables: &[], files: &[(PASSWORD_FILE, MONITOR_PASSWORD)] }
    }
}

pub(crate) struct Pod {
    pub haproxy: Container,
    pub sidecar: Container,
    pub address: IpAddr,
    _sandbox: Container,
    volumes: Volumes,
}

impl Pod {
    pub(crate) async fn start(lab: &Lab, template: Template<'_>) -> Result<Self> {
        let pod = Self::launch(lab, template).await?;
        within(PATIENCE, async || pod.metrics().await).await?;
        Ok(pod)
    }

    /// Starts the containers, and does not wait for HAProxy.
    pub(crate) async fn launch(lab: &Lab, template: Template<'_>) -> Result<Self> {
        let volumes =
            Volumes::new(&VOLUMES, &[template.files, &[("/etc/resolv.conf", RESOLV_CONF), (ZONE, "")]].concat())?;
        let sandbox = image().with_entrypoint("perl").with_cmd(["-e", include_str!("dns.pl")]).with_user("0");
        let sandbox = sandbox.with_mount(volumes.mount("/zone")).with_network(&lab.network).start().await?;
        let start = async |arguments: &[&str]| {
            let image = if template.has_plain_image {
                GenericImage::new("quorate.invalid/plain-haproxy", "2.6")
            } else {
                image()
            };
            let mut request = image.with_cmd(arguments.iter().copied()).with_readonly_rootfs(true);
            for path in VOLUMES.into_iter().chain(["/etc/resolv.conf"]) {
                request = request.with_mount(volumes.mount(path));
            }
            for (name, value) in template.variables {
                request = request.with_env_var(*name, *value);
            }
            if let Some(user) = template.user {
                request = request.with_user(user);
            }
            let network = format!("container:{}", sandbox.id());
            let request = request.with_host_config_modifier(move |host| {
                (host.network_mode, host.publish_all_ports) = (Some(network.clone()), None);
            });
            request.start().await
        };
        let (haproxy, sidecar) = if template.has_plain_image {
            volumes.install_agent()?;
            let on_change = format!("-on-change={AGENT} proxy-set-peers");
            (
                start(&[AGENT, "proxy-entrypoint", "haproxy"]).await?,
                start(&[AGENT, "peer-list", &on_change, "-service=db-pxc"]).await?,
            )
        } else {
            (
                start(&[]).await?,
                start(&["/usr/bin/peer-list", "-on-change=/usr/bin/add_pxc_nodes.sh", "-service=db-pxc"]).await?,
            )
        };
        Ok(Self { haproxy, sidecar, address: sandbox.get_bridge_ip_address().await?, _sandbox: sandbox, volumes })
    }

    /// A pod that sends reads to all of `nodes`, and writes to the first.
    pub(crate) async fn serving(lab: &Lab, template: Template<'_>, nodes: &[&Database]) -> Result<Self> {
        let pod = Self::start(lab, template).await?;
        pod.list(nodes)?;
        within(PATIENCE, async || pod.reads_from(nodes).await).await?;
        within(PATIENCE, async || pod.writes_to(nodes[0]).await).await?;
        Ok(pod)
    }

    pub(crate) fn port(&self, port: u16) -> SocketAddr {
        (self.address, port).into()
    }

    /// Makes `nodes` the ready pods of the database's Service.
    pub(crate) fn list(&self, nodes: &[&Database]) -> Result<()> {
        self.write(ZONE, &nodes.iter().map(|node| format!("{} {}\n", node.name, node.address)).collect::<String>())
    }

    pub(crate) fn break_dns(&self) -> Result<()> {
        Ok(fs::remove_file(self.volumes.on_host(ZONE))?)
    }

    pub(crate) fn write(&self, path: &str, text: &str) -> Result<()> {
        self.volumes.write(path, text)
    }

    pub(crate) fn read(&self, path: &str) -> Result<String> {
        Ok(fs::read_to_string(self.volumes.on_host(path))?)
    }

    pub(crate) async fn writes_to(&self, node: &Database) -> Result<()> {
        self.spreads(3306, &[node]).await
    }

    pub(crate) async fn reads_from(&self, nodes: &[&Database]) -> Result<()> {
        self.spreads(3307, nodes).await
    }

    /// Succeeds if new connections to `port` reach each of `nodes`, and no other.
    pub(crate) async fn spreads(&self, port: u16, nodes: &[&Database]) -> Result<()> {
        let mut reached = BTreeSet::new();
        for _ in 0..4 {
            reached.insert(client::value(self.port(port), "@@hostname").await?);
        }
        ensure!(reached.iter().eq(nodes.iter().map(|node| &node.name)), "port {port} leads to {reached:?}");
        Ok(())
    }

    pub(crate) async fn metrics(&self) -> Result<String> {
        client::exchange(self.port(8404), "GET /metrics HTTP/1.0\r\n\r\n").await
    }

    /// Succeeds if HAProxy has servers for just these pods, whatever their state.
    pub(crate) async fn has_servers(&self, nodes: &[&Database]) -> Result<()> {
        let metrics = self.metrics().await?;
        let servers: BTreeSet<_> =
            metrics.split(",server=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
        ensure!(servers.iter().eq(nodes.iter().map(|node| &node.name)), "the servers are {servers:?}");
        Ok(())
    }
}

impl Drop for Pod {
    /// Prints the pod's logs, which the test runner shows only if the test failed.
    fn drop(&mut self) {
        for container in [&self.haproxy, &self.sidecar] {
            let logs = std::process::Command::new("docker").args(["logs", container.id()]).output();
            let errors = logs.map(|logs| logs.stderr).unwrap_or_default();
            eprintln!("{}", String::from_utf8_lossy(&errors));
        }
    }
}

fn image() -> GenericImage {
    GenericImage::new("quorate.invalid/pxc-haproxy", env!("CARGO_PKG_VERSION"))
}

/// Sends `signal`, or else the image's stop signal, and returns the exit code.
pub(crate) async fn stop(container: &Container, signal: Option<&str>) -> Result<i64> {
    match signal {
        Some(signal) => drop(docker(&["kill", "--signal", signal, container.id()])?),
        None => container.stop_with_timeout(Some(30)).await?,
    }
    within(PATIENCE, async || container.exit_code().await?.context("it still runs")).await
}
