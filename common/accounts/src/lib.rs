//! The accounts and databases in `spec.users` of pxc and ndb, and a connection Secret for each account.
//!
//! ```text
//! spec.users, password Secrets ─▶ background task ─▶ the servers
//!                                       │ what they accepted
//!                                       ▼
//!                                     plan ─▶ connection Secrets, status.users
//! ```
//!
//! Each account that the operator has made has a mark in the database. Any other account is never changed.

mod account;
mod crd;
pub mod exporter;
mod observe;
mod plan;
mod secrets;
pub mod sql;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use quorate_common::Lenient;
use quorate_core::Password;

pub use account::{Account, Declared, Refusals, Wanted, mistakes};
pub use crd::{User, UserState, UserStatus};
pub use observe::{Observed, Observer, Servers};
pub use plan::{Report, report, steps};
pub use secrets::passwords_secret;

/// What an operator says about one cluster.
pub struct Situation<'a> {
    /// The cluster, as the owner of its connection Secrets.
    pub owner: OwnerReference,
    /// Its `spec.users`.
    pub users: Option<&'a Lenient<Vec<User>>>,
    /// Whether its pods run the exporter, whose account is then kept like one of `users`.
    pub has_exporter: bool,
    /// Its `status.users`.
    pub stored: &'a [UserStatus],
    /// The names of the accounts that the operator keeps for itself.
    pub reserved: &'a [&'a str],
    /// A secret of the cluster, which keeps the marks from revealing a password.
    pub key: Option<Password>,
    /// The UID of its last Restore, which may have brought other passwords.
    pub restore: Option<&'a str>,
    /// The host to which clients send writes.
    pub host: String,
    /// The host to which clients may send reads.
    pub read_host: String,
    /// The PEM of the authority behind the servers' certificate, if clients can verify that.
    pub authority: Option<&'a [u8]>,
}

impl<'a> Situation<'a> {
    /// Returns the entries, each with its account or its mistakes. It is `None` if the list cannot be read.
    fn checked(&self) -> Option<Vec<account::Checked<'a>>> {
        let users = self.users.map_or(Some(&[][..]), |users| users.ok().map(Vec::as_slice))?;
        let own = self.has_exporter.then(|| (&*exporter::USER, Ok(Account::of_exporter())));
        Some(account::check(users, self.reserved).chain(own).collect())
    }

    fn is_unused(&self) -> bool {
        !self.has_exporter
            && self.stored.is_empty()
            && self.users.is_none_or(|users| users.ok().is_some_and(Vec::is_empty))
    }
}
