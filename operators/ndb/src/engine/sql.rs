//! What the operator asks of a server, and hears from it.

use std::{fmt, net::IpAddr};

use quorate_common::Password;

/// A server, and how to tell that it is the right one.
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

/// Something of a user's that one server holds and NDB does not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalObject {
    /// What it is, in the server's word: `table`, `view`, `procedure`, `function`, `trigger`, `event` or `account`.
    pub kind: String,
    /// `database.name`, or `user@host`.
    pub name: String,
}

impl LocalObject {
    /// An object with these fields.
    pub fn new(kind: impl Into<String>, name: impl Into<String>) -> Self {
        Self { kind: kind.into(), name: name.into() }
    }
}

impl fmt::Display for LocalObject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

/// A table whose rows are on the data nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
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

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.database, self.name)
    }
}

/// What came of asking to spread a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reorganised {
    /// It is on the new nodes too.
    Spread,
    /// It was made with a fixed number of partitions, and stays where it is.
    FixedPartitions,
    /// It was dropped or renamed meanwhile.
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
    /// Changes whenever one of the above does, and gives none away. Each account is marked with the id that it has.
    pub id: String,
}

/// Why a server did not do as asked. No text here holds a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SqlError {
    /// It could not be reached, or the connection broke. That may pass by itself.
    #[error("the server does not answer: {0}")]
    Unreachable(String),
    /// It refused the login.
    #[error("the server refuses the operator's password")]
    Denied,
    /// It refused a statement.
    #[error("{0}")]
    Refused(String),
}
