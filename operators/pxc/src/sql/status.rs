//! Reads a server's Galera status.

use std::{
    collections::BTreeSet,
    net::{IpAddr, SocketAddr},
};

use super::{
    Flavour,
    statements::{LEAVING_MARK, RANK_MARK},
};
use crate::engine::{Health, Rank};

pub(super) const QUERIES: [&str; 2] = [
    "SHOW GLOBAL STATUS WHERE Variable_name IN \
     ('wsrep_cluster_status', 'wsrep_local_state', 'wsrep_cluster_state_uuid', 'wsrep_last_committed', \
      'wsrep_incoming_addresses', 'wsrep_local_recv_queue', 'wsrep_local_send_queue')",
    "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'pxc_maint_mode', 'init_slave', 'gtid_mode')",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ServerStatus {
    pub version: String,
    pub is_primary: bool,
    /// Galera has left the group, as after a failed transfer, and will not come back by itself.
    pub is_disconnected: bool,
    /// `wsrep_local_state`.
    pub local_state: u8,
    pub uuid: String,
    pub seqno: i64,
    pub is_leaving: bool,
    pub rank: Rank,
    /// The addresses of the nodes in its component. It is empty unless every node has given one.
    pub component: BTreeSet<IpAddr>,
    /// Whether any write is waiting to be sent or applied.
    pub has_queued_writes: bool,
    /// Whether Percona's server writes GTIDs.
    pub has_gtids: bool,
}

impl ServerStatus {
    pub(crate) const DONOR: u8 = 2;
    pub(crate) const SYNCED: u8 = 4;

    pub(super) fn from_rows(rows: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut status = Self::default();
        for (name, value) in rows {
            match name.to_ascii_lowercase().as_str() {
                "version" => status.version = value,
                "wsrep_cluster_status" => {
                    (status.is_primary, status.is_disconnected) = (value == "Primary", value == "Disconnected");
                }
                "wsrep_local_state" => status.local_state = value.parse().unwrap_or_default(),
                "wsrep_cluster_state_uuid" => status.uuid = value,
                "wsrep_last_committed" => status.seqno = value.parse().unwrap_or(-1),
                "wsrep_incoming_addresses" => {
                    let addresses = value.split(',').map(|it| it.trim().parse().map(|it: SocketAddr| it.ip()));
                    status.component = addresses.collect::<Result<_, _>>().unwrap_or_default();
                }
                "wsrep_local_recv_queue" | "wsrep_local_send_queue" => {
                    status.has_queued_writes |= value.parse().is_ok_and(|length: u64| length > 0);
                }
                "pxc_maint_mode" => status.is_leaving |= value != "DISABLED",
                "gtid_mode" => status.has_gtids = value == "ON",
                "init_slave" => {
                    status.is_leaving |= value.ends_with(LEAVING_MARK);
                    let rank = value.strip_prefix(RANK_MARK).and_then(|rest| rest.split(' ').next()?.parse().ok());
                    status.rank = rank.unwrap_or_default();
                }
                _ => {}
            }
        }
        status
    }

    pub(crate) fn flavour(&self) -> Flavour {
        Flavour::of_version(&self.version)
    }

    pub(crate) fn health(&self) -> Health {
        match self.local_state {
            _ if !self.is_primary => Health::Down,
            Self::SYNCED | Self::DONOR if self.is_leaving => Health::Leaving,
            Self::SYNCED => Health::Synced,
            Self::DONOR => Health::Donor,
            _ => Health::Down,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::no_maintenance_variable("Primary", "4", ("init_slave", ""), Health::Synced)]
    #[case::not_in_maintenance("Primary", "4", ("pxc_maint_mode", "DISABLED"), Health::Synced)]
    #[case::shutting_down("Primary", "4", ("pxc_maint_mode", "SHUTDOWN"), Health::Leaving)]
    #[case::marked_by_the_agent("Primary", "4", ("init_slave", LEAVING_MARK), Health::Leaving)]
    #[case::donor("Primary", "2", ("init_slave", "SET NAMES utf8"), Health::Donor)]
    #[case::catching_up("Primary", "3", ("init_slave", ""), Health::Down)]
    #[case::no_quorum("non-Primary", "4", ("init_slave", ""), Health::Down)]
    fn health(#[case] cluster: &str, #[case] state: &str, #[case] flag: (&str, &str), #[case] expected: Health) {
        let rows = [("wsrep_cluster_status", cluster), ("wsrep_local_state", state), flag];
        let status = ServerStatus::from_rows(rows.map(|(name, value)| (name.to_owned(), value.to_owned())));
        assert_eq!(status.health(), expected);
    }

    #[rstest]
    #[case::both_families("10.0.0.1:3306,[fd00::2]:3306", 2)]
    #[case::one_gives_a_name("10.0.0.1:3306,db-pxc-1:3306", 0)]
    #[case::disconnected("", 0)]
    fn a_component_is_known_whole_or_not_at_all(#[case] addresses: &str, #[case] expected: usize) {
        let status = ServerStatus::from_rows([("wsrep_incoming_addresses".to_owned(), addresses.to_owned())]);
        assert_eq!(status.component.len(), expected);
    }
}
