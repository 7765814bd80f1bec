//! Lookups that are never cached: a pod comes back under its old name with a new address.

use std::{collections::BTreeSet, net::IpAddr, time::Duration};

use anyhow::{Context, anyhow};
use hickory_resolver::{TokioResolver, config::LookupIpStrategy, proto::rr::RData};

#[derive(Clone)]
pub(super) struct Dns(TokioResolver);

impl Dns {
    pub(super) fn new() -> anyhow::Result<Self> {
        let mut builder = TokioResolver::builder_tokio().context("could not use /etc/resolv.conf")?;
        let options = builder.options_mut();
        options.cache_size = 0;
        options.positive_max_ttl = Some(Duration::ZERO);
        options.negative_max_ttl = Some(Duration::ZERO);
        options.timeout = Duration::from_secs(1);
        options.ip_strategy = LookupIpStrategy::Ipv4thenIpv6;
        Ok(Self(builder.build()?))
    }

    /// The hosts in the SRV records of `service`, which has one record for each host and port.
    pub(super) async fn hosts(&self, service: &str) -> anyhow::Result<BTreeSet<String>> {
        let lookup = self.0.srv_lookup(service).await.map_err(|error| anyhow!("{error}"))?;
        let targets = lookup.answers().iter().filter_map(|record| match &record.data {
            RData::SRV(srv) => Some(srv.target.to_ascii().trim_end_matches('.').to_owned()),
            _ => None,
        });
        Ok(targets.collect())
    }

    pub(super) async fn address(&self, host: &str) -> Option<IpAddr> {
        self.0.lookup_ip(host).await.ok()?.iter().min()
    }
}
