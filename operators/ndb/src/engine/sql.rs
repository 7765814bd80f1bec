//! The types in the operator's SQL requests and their results.

use std::net::IpAddr;

use derive_more::Display;
use quorate_core::Password;

/// A server's address, and the authority that verifies it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Server {
    /// The address of its pod.
    pub address: IpAddr,
    /// The authority that signed its certificate, as PEM. None if its pod mounts no certificate, so that the server
    /// has signed one itself.
    pub authority: Option<String>,
}

impl Server {
    /// A server with these fields.
    pub fn new(address: IpAddr, authority: Option<String>) -> Self {
        Self { address, authority }
    }
}

/// A user's object that is stored on one server and not in NDB.
#[derive(Clone, Debug, Display, PartialEq, Eq)]
#[display("{kind} {name}")]
#[non_exhaustive]
pub struct LocalObject {
    /// The kind of object: `table`, `view`, `procedure`, `function`, `trigger`, `event` or `account`.
    pub kind: String,
    /// `database.name`, or `user@host`.
    pub name: String,
}

impl LocalObject {
    /// An object with these fields.
    pub fn new(kind: impl Into<String>, name: impl Into<String>) -> Self {
        Self { kind: kind.into(), name: name.into() }
    }

    pub(crate) fn is_table(&self) -> bool {
        self.kind == "table"
    }

    /// Whether a new server copies such an object from a peer.
    pub(crate) fn is_copied(&self) -> bool {
        !self.is_table() && self.kind != "account"
    }
}

/// A table whose rows are on the data nodes.
#[derive(Clone, Debug, Display, PartialEq, Eq)]
#[display("{database}.{name}")]
#[non_exhaustive]
pub struct Table {
    /// Its database.
    pub database: String,
    /// Its name, unquoted.
    pub name: String,
    /// How many data nodes are the primary of one of its fragments.
    pub primaries: u32,
}

impl Table {
    /// A table with these fields.
    pub fn new(database: impl Into<String>, name: impl Into<String>, primaries: u32) -> Self {
        Self { database: database.into(), name: name.into(), primaries }
    }
}

/// The result of reorganising a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reorganised {
    /// The table is now on the new nodes too.
    Spread,
    /// The table has a fixed number of partitions, and stays where it is.
    FixedPartitions,
    /// The table was dropped or renamed in the meantime.
    Gone,
}

/// The accounts that the operator keeps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Accounts {
    /// Where root may log in from, besides `localhost`. A root account that was made for another host is renamed.
    pub root_host: String,
    /// The password of both root accounts.
    pub root: Password,
    /// The password of the operator's account.
    pub operator: Password,
    /// The password of the account with which data nodes read `ndbinfo`.
    pub reader: Password,
    /// An id that changes whenever a field above does, and reveals none of them. Each account is marked with the id
    /// that was last applied to it.
    pub id: String,
}

/// Why a request to a server failed. No message holds a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SqlError {
    /// The server could not be reached, or the connection broke. A retry may succeed.
    #[error("the server does not answer: {0}")]
    Unreachable(String),
    /// The server has reached `max_connections`. A retry may succeed.
    #[error("the server has too many connections")]
    Full,
    /// The server's certificate could not be verified, so it was sent no password.
    #[error("the server cannot be verified: {0}")]
    Untrusted(String),
    /// The server refused the login.
    #[error("the server refuses the operator's password")]
    Denied,
    /// The server refused a statement.
    #[error("{0}")]
    Refused(String),
}
