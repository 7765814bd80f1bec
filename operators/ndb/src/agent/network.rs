//! What the agent asks of the other pods, and of DNS.

use std::{
    net::{IpAddr, SocketAddr},
    path::Path,
    time::Duration,
};

use anyhow::Context;
use futures::future::join_all;
use hickory_resolver::{
    TokioResolver,
    config::{LookupIpStrategy, ResolveHosts},
};
use tokio::time::timeout;

use super::pod::Pod;
use crate::{
    engine::{Member, NodeType, Password, Server, management_nodes},
    keys,
    layout::{MANAGEMENT_PORT, TLS, env},
    management::{Client, Error, Node, NodeId, NodeKind},
    sql,
};

/// An old answer from DNS may lead nowhere, and each look then takes this long.
pub(super) const STATUS_TIMEOUT: Duration = Duration::from_secs(1);
/// A Service with no ready server may drop packets, and a reservation must still fit in the wait for the name.
const SQL_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) const NO_MANAGEMENT: &str = "no management node answers; see why their pods are not ready";

/// Management nodes are named by their ordinal.
pub(super) trait Network {
    /// The addresses of a full name, in the pod's own family. It is empty if the name does not exist.
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String>;

    async fn status(&self, management: u8) -> Result<Vec<Node>, Error>;

    async fn reserve(&self, management: u8, id: NodeId, kind: NodeKind, seconds: u16) -> Result<(), Error>;

    async fn stop(&self, management: u8, id: NodeId) -> Result<(), Error>;

    async fn stop_data_nodes(&self, management: u8) -> Result<(), Error>;
    /// A data node's row in `ndbinfo.restart_info`, if a server answers and has one.
    async fn restart_status(&self, id: NodeId) -> Option<String>;
}

/// What one management node says, if it answers soon.
pub(super) async fn view(network: &impl Network, management: u8) -> Option<Vec<Node>> {
    timeout(STATUS_TIMEOUT, network.status(management)).await.ok()?.ok()
}

/// What each management node that answers says. One that has just started sees running nodes as
/// down, so no single view will do.
pub(super) async fn views(network: &impl Network, member: &Member) -> Vec<Vec<Node>> {
    let ask = |ordinal| view(network, ordinal);
    join_all((0..management_nodes(member.redundancy)).map(ask)).await.into_iter().flatten().collect()
}

/// The network of a real pod.
///
/// It does not resolve through the C library. That would find the pod's own name in `/etc/hosts`, whatever DNS says,
/// and a static program cannot safely load the modules that the image's `nsswitch.conf` may name.
pub(super) struct PodNetwork<'a> {
    member: &'a Member,
    own_address: IpAddr,
    resolver: TokioResolver,
}

impl<'a> PodNetwork<'a> {
    pub(super) fn new(pod: &'a Pod) -> anyhow::Result<Self> {
        let (member, own_address) = (&pod.member, pod.address);
        let mut builder = TokioResolver::builder_tokio().context("could not use /etc/resolv.conf")?;
        let options = builder.options_mut();
        options.use_hosts_file = ResolveHosts::Never;
        // A pod comes back under its old name with a new address.
        options.cache_size = 0;
        options.positive_max_ttl = Some(Duration::ZERO);
        options.negative_max_ttl = Some(Duration::ZERO);
        options.timeout = Duration::from_millis(500);
        options.ip_strategy =
            if own_address.is_ipv4() { LookupIpStrategy::Ipv4Only } else { LookupIpStrategy::Ipv6Only };
        Ok(Self { member, own_address, resolver: builder.build()? })
    }

    async fn client(&self, ordinal: u8) -> Result<Client, Error> {
        let addresses = if (self.member.node_type(), self.member.ordinal()) == (NodeType::Management, ordinal) {
            vec![self.own_address]
        } else {
            let host = self.member.names.host(NodeType::Management, ordinal, &self.member.domain);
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
        // The final dot spares the search list.
        match self.resolver.lookup_ip(format!("{host}.")).await {
            Ok(found) => Ok(found.iter().collect()),
            Err(error) if error.is_no_records_found() => Ok(Vec::new()),
            Err(error) => Err(error.to_string()),
        }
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
        let names = &self.member.names;
        let service = format!("{}.{}.svc.{}", names.ready_servers(), names.namespace, self.member.domain);
        let ask = async {
            let address = self.addresses(&service).await.ok()?.first().copied()?;
            let authority = tokio::fs::read_to_string(Path::new(TLS).join(keys::AUTHORITY)).await.ok()?;
            let server = Server::new(address, Some(authority));
            sql::restart_status(&server, &reader, id).await.inspect_err(|why| log!("{service}: {why}")).ok()?
        };
        timeout(SQL_TIMEOUT, ask).await.ok()?
    }
}
