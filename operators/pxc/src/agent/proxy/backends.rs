//! HAProxy's four backends. Users' configuration files refer to their names.

use std::collections::BTreeSet;

use super::{options::ServerOptions, peer::Peer};
use crate::layout::{ADMIN_PORT, MYSQL_PORT, MYSQLX_PORT};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
pub(super) enum Backend {
    #[strum(serialize = "galera-nodes")]
    Writer,
    #[strum(serialize = "galera-admin-nodes")]
    Admin,
    #[strum(serialize = "galera-mysqlx-nodes")]
    Mysqlx,
    #[strum(serialize = "galera-replica-nodes")]
    Replicas,
}

impl Backend {
    pub(super) const ALL: [Self; 4] = [Self::Writer, Self::Admin, Self::Mysqlx, Self::Replicas];

    /// The servers' port.
    pub(super) fn port(self) -> u16 {
        match self {
            Self::Writer | Self::Replicas => MYSQL_PORT,
            Self::Admin => ADMIN_PORT,
            Self::Mysqlx => MYSQLX_PORT,
        }
    }
}

/// Returns the backend file. Its servers start disabled and without an address, so HAProxy can load it without DNS. The
/// agent enables each one after checking it.
pub(super) fn render(peers: &BTreeSet<Peer>, options: &ServerOptions) -> String {
    let mut text = String::new();
    for backend in Backend::ALL {
        let (port, words) = (backend.port(), options.words(backend));
        text += &format!("backend {backend}\n    mode tcp\n    balance roundrobin\n");
        text += "    option srvtcpka\n    option redispatch 1\n";
        for peer in peers {
            text += &format!("    server {} {}:{port} init-addr 0.0.0.0 disabled {words}\n", peer.pod(), peer.host());
        }
    }
    text
}
