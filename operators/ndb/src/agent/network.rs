//! The agent's requests to the other pods and to DNS.

use std::{
    net::{IpAddr, SocketAddr},
    path::Path,
    time::Duration,
};

use futures::future::join_all;
use quorate_agent::dns::{Dns, LookupIpStrategy, ResolveHosts};
use tokio::time::timeout;

use super::pod::Pod;
use crate::{
    engine::{Member, NodeType, Password, Server, SqlError, management_nodes},
    keys,
    layout::{MANAGEMENT_PORT, TLS, env},
    management::{Client, Error, Node, NodeId, NodeKind},
    sql::{self, Definition, Session},
};

/// A stale DNS answer may name an address that does not respond, and each request then takes this long.
pub(super) const STATUS_TIMEOUT: Duration = Duration::from_secs(1);
/// A Service with no ready server may drop packets. The timeout is short, so that a reservation still fits within the
/// wait for the pod's name.
const SQL_TIMEOUT: Duration = Duration::from_secs(2);
/// A server may have thousands of views and routines, and each takes one query.
const COPY_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) const NO_MANAGEMENT: &str = "no management node answers; see why their pods are not ready";

/// The requests that the agent makes. The parameter `management` is the ordinal of a management node.
pub(super) trait Network {
    /// Returns the addresses of a fully qualified name in the pod's address family, or none if the name does not exist.
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String>;

    async fn status(&self, management: u8) -> Result<Vec<Node>, Error>;

    async fn reserve(&self, management: u8, id: NodeId, kind: NodeKind, seconds: u16) -> Result<(), Error>;

    async fn stop(&self, management: u8, id: NodeId) -> Result<(), Error>;

    async fn stop_data_nodes(&self, management: u8) -> Result<(), Error>;
    /// Returns a data node's status in `ndbinfo.restart_info`, if a server answers and has a row for it.
    async fn restart_status(&self, id: NodeId) -> Option<String>;

    /// Returns the views, routines, triggers and events of a ready server. `login` is the operator's password.
    async fn definitions(&self, login: &Password) -> Result<Vec<Definition>, SqlError>;
}

/// Returns one management node's status, if it answers in time.
pub(super) async fn view(network: &impl Network, management: u8) -> Option<Vec<Node>> {
    timeout(STATUS_TIMEOUT, network.status(management)).await.ok()?.ok()
}

/// Returns the status from every management node that answers. One is not enough, because a management node that has
/// just started shows running nodes as down.
pub(super) async fn views(network: &impl Network, member: &Member) -> Vec<Vec<Node>> {
    let ask = |ordinal| view(network, ordinal);
    join_all((0..management_nodes(member.redundancy)).map(ask)).await.into_iter().flatten().collect()
}

/// The network of a real pod.
pub(super) struct PodNetwork<'a> {
    member: &'a Member,
    own_address: IpAddr,
    dns: Dns,
}

impl<'a> PodNetwork<'a> {
    pub(super) fn new(pod: &'a Pod) -> anyhow::Result<Self> {
        let (member, own_address) = (&pod.member, pod.address);
        let family = if own_address.is_ipv4() { LookupIpStrategy::Ipv4Only } else { LookupIpStrategy::Ipv6Only };
        // `/etc/hosts` has the pod's own name, and would hide what DNS tells the other pods.
        let dns = Dns::new(Duration::from_millis(500), family, ResolveHosts::Never)?;
        Ok(Self { member, own_address, dns })
    }

    /// Returns how to reach the Service of the ready servers.
    async fn ready_server(&self) -> Result<Server, SqlError> {
        let names = &self.member.names;
        let service = format!("{}.{}.svc.{}", names.ready_servers(), names.namespace, self.member.dns.domain);
        let found = self.addresses(&service).await.map_err(SqlError::Unreachable)?;
        let address = found.first().ok_or_else(|| SqlError::Unreachable(format!("{service} does not resolve")))?;
        let authority = tokio::fs::read_to_string(Path::new(TLS).join(keys::AUTHORITY)).await;
        let authority = authority.map_err(|error| SqlError::Unreachable(format!("{}: {error}", keys::AUTHORITY)))?;
        Ok(Server::new(*address, Some(authority)))
    }

    async fn client(&self, ordinal: u8) -> Result<Client, Error> {
        let addresses = if (self.member.node_type(), self.member.ordinal()) == (NodeType::Management, ordinal) {
            vec![self.own_address]
        } else {
            let host = self.member.names.host(NodeType::Management, ordinal, &self.member.dns);
            let found = self.addresses(&host).await.map_err(|why| Error::Unreachable(format!("{host}: {why}")))?;
            if found.is_empty() {
                return Err(Error::Unreachable(format!("{host} does not resolve")));
            }
            found
        };
        Ok(Client::new(addresses.into_iter().map(|address| SocketAddr::new(address, MANAGEMENT_PORT).to_string())))
    }
}

impl Network for PodNetwork<'_> {
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String> {
        // The final dot makes the resolver skip the search list.
        self.dns.addresses(&format!("{host}.")).await.map_err(|error| error.to_string())
    }

    async fn status(&self, management: u8) -> Result<Vec<Node>, Error> {
        self.client(management).await?.status().await
    }

    async fn reserve(&self, management: u8, id: NodeId, kind: NodeKind, seconds: u16) -> Result<(), Error> {
        self.client(management).await?.reserve(id, kind, seconds).await
    }

    async fn stop(&self, management: u8, id: NodeId) -> Result<(), Error> {
        self.client(management).await?.stop(id).await
    }

    async fn stop_data_nodes(&self, management: u8) -> Result<(), Error> {
        self.client(management).await?.stop_data_nodes().await
    }

    async fn restart_status(&self, id: NodeId) -> Option<String> {
        let reader = Password::new(std::env::var(env::READER_PASSWORD).ok()?);
        let ask = async {
            let server = self.ready_server().await.ok()?;
            sql::restart_status(&server, &reader, id).await.inspect_err(|why| log!("{}: {why}", server.address)).ok()?
        };
        timeout(SQL_TIMEOUT, ask).await.ok()?
    }

    async fn definitions(&self, login: &Password) -> Result<Vec<Definition>, SqlError> {
        let read = async {
            let mut session = Session::administer(sql::tcp(&self.ready_server().await?), sql::OPERATOR, login).await?;
            let definitions = session.definitions().await;
            session.close().await;
            definitions
        };
        let is_late = |_| SqlError::Unreachable(format!("no answer within {COPY_TIMEOUT:?}"));
        timeout(COPY_TIMEOUT, read).await.map_err(is_late)?
    }
}
