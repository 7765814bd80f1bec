//! How the operator reaches NDB, and what the agents in its pods decide.
//!
//! This is public so that a model of NDB can stand in for the pods and still decide as they do.

mod member;
mod network;
mod sql;
mod start;

use std::net::IpAddr;

use async_trait::async_trait;

#[cfg(test)]
pub(crate) use member::tests::member;
pub(crate) use member::{
    FIRST_SERVER_ID, LAST_DATA_ID, OPERATOR_ID, SERVER_IDS, data_id, management_id, management_nodes, server_ids,
};
pub use member::{Member, NodeType};
pub(crate) use network::Network;
pub use quorate_common::Password;
pub use sql::{Accounts, LocalObject, Reorganised, Server, SqlError, Table};
pub(crate) use start::NO_KEY;
pub use start::{KeyRecord, Start, is_management_started, start};

use crate::management::{self, Node, NodeId};

/// The port through which the operator reaches a pod. The caller sets each deadline, and may cancel any call.
/// `login` is the password of the operator's account.
#[async_trait]
pub trait Engines: Send + Sync {
    /// Every node, as one management node sees it.
    async fn status(&self, management: IpAddr) -> Result<Vec<Node>, management::Error>;

    /// Makes a node group. After an error, only the status tells whether it was made.
    async fn create_group(&self, management: IpAddr, members: &[NodeId]) -> Result<(), management::Error>;

    /// Every NDB table.
    async fn tables(&self, server: &Server, login: &Password) -> Result<Vec<Table>, SqlError>;

    /// Spreads a table over all data nodes. The statement runs on even if the call is cancelled.
    async fn reorganise(&self, server: &Server, login: &Password, table: &Table) -> Result<Reorganised, SqlError>;

    /// Frees the memory of the rows that a reorganisation has moved away. It too runs on.
    async fn optimise(&self, server: &Server, login: &Password, table: &Table) -> Result<(), SqlError>;

    /// Whether this server runs one of those two statements for an operator, this one or an earlier one.
    async fn is_reorganising(&self, server: &Server, login: &Password) -> Result<bool, SqlError>;

    /// What users have made on this server alone, and would lose with its data directory.
    async fn local_objects(&self, server: &Server, login: &Password) -> Result<Vec<LocalObject>, SqlError>;

    /// The node that decides which half of the data nodes goes on when the other half is lost. None if there is none.
    async fn arbitrator(&self, server: &Server, login: &Password) -> Result<Option<NodeId>, SqlError>;

    /// Makes the accounts as `wanted`, and changes nothing that already is. `root@localhost` is each server's own, and
    /// NDB copies the others. If the operator's account is refused, root's mends it.
    async fn set_accounts(&self, server: &Server, wanted: &Accounts) -> Result<(), SqlError>;
}
