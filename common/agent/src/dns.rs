//! Looks up names in the cluster's DNS. Nothing is cached, because a replaced pod has the same name and a new address.
//!
//! The C library's resolver is not used, because a static program cannot safely load the modules that the image's
//! `nsswitch.conf` may name.

use std::{collections::BTreeSet, net::IpAddr, time::Duration};

use anyhow::{Context, anyhow};
pub use hickory_resolver::config::{LookupIpStrategy, ResolveHosts};
use hickory_resolver::{TokioResolver, proto::rr::RData};

/// A resolver that uses the pod's `/etc/resolv.conf`.
#[derive(Clone)]
pub struct Dns(TokioResolver);

impl Dns {
    /// Creates a resolver that waits `timeout` for each query, and asks for the address families of `families`.
    pub fn new(timeout: Duration, families: LookupIpStrategy, hosts_file: ResolveHosts) -> anyhow::Result<Self> {
        let mut builder = TokioResolver::builder_tokio().context("could not use /etc/resolv.conf")?;
        let options = builder.options_mut();
        options.cache_size = 0;
        options.positive_max_ttl = Some(Duration::ZERO);
        options.negative_max_ttl = Some(Duration::ZERO);
        (options.timeout, options.ip_strategy, options.use_hosts_file) = (timeout, families, hosts_file);
        Ok(Self(builder.build()?))
    }

    /// Returns the addresses of `host`. The list is empty if the name does not exist.
    pub async fn addresses(&self, host: &str) -> anyhow::Result<Vec<IpAddr>> {
        match self.0.lookup_ip(host).await {
            Ok(found) => Ok(found.iter().collect()),
            Err(error) if error.is_no_records_found() => Ok(Vec::new()),
            Err(error) => Err(anyhow!("{error}")),
        }
    }

    /// Returns the lowest address of `host`, so that the order of the records does not change the result.
    pub async fn address(&self, host: &str) -> Option<IpAddr> {
        self.addresses(host).await.ok()?.into_iter().min()
    }

    /// Returns the hosts in the SRV records of `service`, which has one record for each host and port.
    pub async fn hosts(&self, service: &str) -> anyhow::Result<BTreeSet<String>> {
        let lookup = self.0.srv_lookup(service).await.map_err(|error| anyhow!("{error}"))?;
        let targets = lookup.answers().iter().filter_map(|record| match &record.data {
            RData::SRV(srv) => Some(srv.target.to_ascii().trim_end_matches('.').to_owned()),
            _ => None,
        });
        Ok(targets.collect())
    }
}
