//! A database pod, as DNS names it.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Peer {
    pub ordinal: u32,
    host: String,
}

impl Peer {
    /// Accepts only a plain host name, because the name goes unquoted into HAProxy's configuration and commands.
    pub(super) fn new(host: &str) -> anyhow::Result<Self> {
        let is_plain = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
        ensure!(is_plain && host.len() <= 254, "{host:?} is not a host name");
        let ordinal = pod_of(host).rsplit_once('-').and_then(|(_, ordinal)| ordinal.parse().ok());
        let ordinal =
            ordinal.with_context(|| format!("{host:?} does not start with a pod's name, such as db-pxc-0"))?;
        Ok(Self { ordinal, host: host.to_owned() })
    }

    /// Parses a list with one host name on each line.
    pub(super) fn list(text: &str) -> anyhow::Result<BTreeSet<Self>> {
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Self::new).collect()
    }

    pub(super) fn host(&self) -> &str {
        &self.host
    }

    /// Returns the pod's name, which is also the name of its servers in HAProxy.
    pub(super) fn pod(&self) -> &str {
        pod_of(&self.host)
    }
}

fn pod_of(host: &str) -> &str {
    host.split_once('.').map_or(host, |(pod, _)| pod)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn peers_are_named_after_pods_and_ordered_by_number() {
        let peers = Peer::list("db-7-pxc-10.db-7-pxc.shop-1.svc\n\n db-7-pxc-9\ndb-7-pxc-9\n").unwrap();
        let found: Vec<_> = peers.iter().map(|peer| (peer.ordinal, peer.pod())).collect();
        assert_eq!(found, [(9, "db-7-pxc-9"), (10, "db-7-pxc-10")]);
    }

    #[rstest]
    #[case::no_ordinal("db.db-pxc-0")]
    #[case::a_second_command("db-0.x;disable frontend galera-in")]
    #[case::a_server_option("db-0.x backup")]
    #[case::a_variable("db-0.$HOME")]
    fn refused(#[case] host: &str) {
        assert!(Peer::new(host).unwrap_err().to_string().contains(host));
    }
}
