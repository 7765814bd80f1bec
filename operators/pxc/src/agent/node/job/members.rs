//! Finds the nodes that a Job can read from.

use std::{net::IpAddr, time::Duration};

use futures::future::join_all;
use quorate_agent::dns::{Dns, LookupIpStrategy, ResolveHosts};
use quorate_backup::{
    Failure, OrFail, Reason,
    transfer::{self, Connection},
};
use tokio::time::timeout;

use crate::{
    agent::node::backup::wire::Request,
    engine::{self, Engines, Network, Report},
    layout::AGENT_PORT,
};

const DEADLINE: Duration = Duration::from_secs(10);

pub(super) struct Members {
    /// The nodes in the primary component, from the best source to the worst.
    pub serving: Vec<Member>,
    pub is_any_silent: bool,
}

pub(super) struct Member {
    pub name: String,
    address: IpAddr,
    report: Report,
}

impl Members {
    /// `hosts` are the nodes' host names, by ordinal.
    pub(super) async fn find(hosts: &[String]) -> Result<Self, Failure> {
        let dns = Dns::new(Duration::from_secs(2), LookupIpStrategy::default(), ResolveHosts::Auto);
        let dns = dns.or_fail(Reason::JobFailed, "set up DNS")?;
        let ask = async |host: &String| {
            let address = *dns.addresses(host).await.ok()?.first()?;
            Some(Member { name: host.split('.').next()?.to_owned(), address, report: Network.report(address).await? })
        };
        let mut answers = join_all(hosts.iter().map(|host| async { timeout(DEADLINE, ask(host)).await.ok()? })).await;
        let health =
            (0..).zip(&answers).filter_map(|(ordinal, it)| Some((ordinal, it.as_ref()?.report.state.health())));
        let rank_of = |ordinal: u32| answers.get(ordinal as usize)?.as_ref()?.report.rank;
        let order = engine::sources(&Vec::from_iter(health), |ordinal| rank_of(ordinal).unwrap_or(0));
        let serving: Vec<_> =
            order.into_iter().filter_map(|ordinal| answers.get_mut(ordinal as usize)?.take()).collect();
        Ok(Self { is_any_silent: serving.len() < hosts.len(), serving })
    }
}

impl Member {
    pub(super) async fn request(&self, request: &Request) -> Result<Connection, Failure> {
        self.report.require_backups(&self.name)?;
        Connection::request((self.address, transfer::PORT).into(), &super::token()?, request).await
    }
}

pub(super) fn none_serves() -> Failure {
    let ports = format!("{AGENT_PORT} and {}", transfer::PORT);
    let message = format!(
        "no synced node answers; check the cluster, and that NetworkPolicies let backup pods reach ports {ports}"
    );
    Failure::new(Reason::TransferFailed, message)
}
