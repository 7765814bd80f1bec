//! The operator's interface to NDB, and the decisions that the agents in its pods make.
//!
//! This module is public so that the simulator's model of NDB can replace the pods and make the same decisions.

mod member;
mod network;
mod sql;
mod start;

use std::{collections::BTreeMap, io, net::IpAddr};

use async_trait::async_trait;
use quorate_accounts::{Refusals, Wanted};
use quorate_options::{Request, Verdict};
use serde::{Deserialize, Serialize};

#[cfg(test)]
pub(crate) use member::tests::member;
pub(crate) use member::{
    FIRST_SERVER_ID, LAST_DATA_ID, OPERATOR_ID, SERVER_IDS, data_id, management_id, management_nodes, server_ids,
};
pub use member::{Member, NodeType};
pub(crate) use network::Network;
#[cfg(test)]
pub(crate) use network::read_usage;
pub use quorate_core::Password;
pub use sql::{Accounts, LocalObject, Reorganised, Server, SqlError, Table};
pub(crate) use start::NO_KEY;
pub use start::{KeyRecord, Start, connected_peers, is_management_started, start};

use crate::management::{self, Node, NodeId};

/// How full a volume or a data node's memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The bytes in use.
    pub used: u64,
    /// The bytes that can be used in all.
    pub total: u64,
}

/// How full the data nodes are, by node id.
#[derive(Default)]
pub struct Spaces {
    /// Each node's `DataMemory`.
    pub memory: BTreeMap<NodeId, Usage>,
    /// The fullest part of each node's redo log.
    pub redo_log: BTreeMap<NodeId, Usage>,
}

/// The requests that the operator sends to a pod. The caller sets each deadline, and may cancel any call. `login` is
/// the password of the operator's account.
#[async_trait]
pub trait Engines: Send + Sync {
    /// Returns every node as one management node sees it.
    async fn status(&self, management: IpAddr) -> Result<Vec<Node>, management::Error>;

    /// Makes a node group. After an error, only the status tells whether it was made.
    async fn create_group(&self, management: IpAddr, members: &[NodeId]) -> Result<(), management::Error>;

    /// Lists every NDB table.
    async fn tables(&self, server: &Server, login: &Password) -> Result<Vec<Table>, SqlError>;

    /// Spreads a table over all data nodes. The statement runs on even if the call is cancelled.
    async fn reorganise(&self, server: &Server, login: &Password, table: &Table) -> Result<Reorganised, SqlError>;

    /// Frees the memory of the rows that a reorganisation has moved. This statement also continues if the call is
    /// cancelled.
    async fn optimise(&self, server: &Server, login: &Password, table: &Table) -> Result<(), SqlError>;

    /// Returns whether the server is running one of those two statements, even for an earlier operator process.
    async fn is_reorganising(&self, server: &Server, login: &Password) -> Result<bool, SqlError>;

    /// Lists the user objects that exist only on this server, and would be lost with its data directory.
    async fn local_objects(&self, server: &Server, login: &Password) -> Result<Vec<LocalObject>, SqlError>;

    /// Returns the arbitrator, if there is one. It decides which half of the data nodes continues after a split.
    async fn arbitrator(&self, server: &Server, login: &Password) -> Result<Option<NodeId>, SqlError>;

    /// Returns whether the server can use NDB's tables.
    async fn reaches_data_nodes(&self, server: &Server, login: &Password) -> Result<bool, SqlError>;

    /// Returns the nodes that the data nodes hear from. It needs no management node.
    async fn connected_nodes(&self, server: &Server, login: &Password) -> Result<Vec<NodeId>, SqlError>;

    /// Returns how full each data node that runs is.
    async fn spaces(&self, server: &Server, login: &Password) -> Result<Spaces, SqlError>;

    /// Asks the agent of a data node or a server about its volume. An earlier release's agent refuses the connection.
    async fn volume(&self, agent: IpAddr) -> io::Result<Usage>;

    /// Brings the accounts to the `wanted` state, and leaves alone those that are in it. Each server has its own
    /// `root@localhost`, and NDB copies the others. If the operator cannot log in, root repairs its account.
    async fn set_accounts(&self, server: &Server, wanted: &Accounts) -> Result<(), SqlError>;

    /// Gives a server the accounts and databases of `spec.users`. Doing so twice does no harm.
    async fn set_users(&self, server: &Server, login: &Password, wanted: &Wanted) -> Result<Refusals, String>;

    /// Has a server check and apply changed options.
    async fn set_options(&self, server: &Server, login: &Password, request: &Request) -> Result<Verdict, SqlError>;
}
