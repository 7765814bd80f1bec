//! The settings that the agent gets from the pod template.

use std::net::{IpAddr, Ipv4Addr};

use anyhow::Context;

use crate::layout;

#[derive(Clone, clap::Args)]
pub(in crate::agent) struct Pod {
    #[arg(long, env = layout::POD_NAME)]
    pub name: String,
    #[arg(long, env = layout::POD_NAMESPACE)]
    pub namespace: String,
    #[arg(long, env = layout::POD_UID)]
    pub uid: String,
    #[arg(long, env = layout::POD_IP)]
    pub ip: IpAddr,
    /// The Service that lists every database pod, ready or not
    #[arg(long, env = "PXC_SERVICE")]
    pub service: String,
    /// The leading digits of the server's id
    #[arg(long, env = "CLUSTER_HASH")]
    pub cluster_hash: u32,
    /// Whether replication, state transfers and clients get TLS
    #[arg(long, env = layout::TLS, action = clap::ArgAction::Set)]
    pub tls: bool,
    /// Keep binary logs for point-in-time recovery
    #[arg(long, env = layout::KEEPS_LOGS)]
    pub keeps_logs: bool,
}

impl Pod {
    /// Returns the settings of a staging server, which is in no cluster.
    pub(super) fn for_staging() -> Self {
        Self {
            name: "staging-0".into(),
            namespace: String::new(),
            uid: String::new(),
            ip: Ipv4Addr::LOCALHOST.into(),
            service: "staging".into(),
            cluster_hash: 1,
            tls: false,
            keeps_logs: false,
        }
    }

    pub(super) fn server_id(&self) -> anyhow::Result<u32> {
        format!("{}{}", self.cluster_hash, self.ordinal()?).parse().context("CLUSTER_HASH is too long for a server_id")
    }

    /// The Galera cluster's name, which is the StatefulSet's.
    pub(super) fn cluster_name(&self) -> &str {
        self.service.strip_suffix("-unready").unwrap_or(&self.service)
    }

    pub(super) fn ordinal(&self) -> anyhow::Result<u32> {
        let ordinal = self.name.rsplit('-').next().and_then(|digits| digits.parse().ok());
        ordinal.with_context(|| format!("{} is {:?}, which does not end in an ordinal", layout::POD_NAME, self.name))
    }

    #[cfg(test)]
    pub(super) fn example(ordinal: u32) -> Self {
        Self {
            name: format!("db-pxc-{ordinal}"),
            namespace: "ns".into(),
            uid: "uid".into(),
            ip: [10, 0, 0, 7].into(),
            service: "db-pxc-unready".into(),
            cluster_hash: 1_234_567,
            tls: false,
            keeps_logs: false,
        }
    }
}
