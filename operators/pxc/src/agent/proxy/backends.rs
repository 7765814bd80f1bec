//! The four backends, whose names users' files refer to.

use std::collections::BTreeSet;

use super::{options::ServerOptions, peer::Peer};
use crate::layout::{ADMIN_PORT, MYSQL_PORT};

const MYSQLX_PORT: u16 = 33060;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Backend {
    Writer,
    Admin,
    Mysqlx,
    Replicas,
}

impl Backend {
    pub(super) const ALL: [Self; 4] = [Self::Writer, Self::Admin, Self::Mysqlx, Self::Replicas];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Writer => "galera-nodes",
            Self::Admin => "galera-admin-nodes",
            Self::Mysqlx => "galera-mysqlx-nodes",
            Self::Replicas => "galera-replica-nodes",
        }
    }

    /// The servers' port.
    pub(super) fn port(self) -> u16 {
        match self {
            Self::Writer | Self::Replicas => MYSQL_PORT,
            Self::Admin => ADMIN_PORT,
            Self::Mysqlx => MYSQLX_PORT,
        }
    }
}

/// The backend file. Its servers are off and have no address until the agent has checked them, so it loads without DNS.
pub(super) fn render(peers: &BTreeSet<Peer>, options: &ServerOptions) -> String {
    let mut text = String::new();
    for backend in Backend::ALL {
        let (name, port, words) = (backend.name(), backend.port(), options.words(backend));
        text += &format!("backend {name}\n    mode tcp\n    balance roundrobin\n");
        text += "    option srvtcpka\n    option redispatch 1\n";
        for peer in peers {
            text += &format!("    server {peer} {}:{port} init-addr 0.0.0.0 disabled {words}\n", peer.host());
        }
    }
    text
}
