//! The messages between the operator and the agents in its pods, and the decisions that the agents make.
//!
//! This module is public so that the simulator's model of Galera can replace the pods and make the same decisions.

mod accounts;
mod health;
mod hearing;
mod network;
mod report;
pub(crate) mod wire;

use std::net::IpAddr;

use async_trait::async_trait;
use quorate_accounts::{Refusals, Wanted};
use quorate_backup::logs::Progress;
use quorate_options::{Request, Verdict};

pub use accounts::{Account, Login, PasswordChange};
pub use health::{Health, Rank, sources, usable, writer};
pub use hearing::Hearing;
pub use network::Network;
pub use quorate_core::Password;
pub use report::{NodeState, Order, Position, Pull, Report, Restored, engine_version};
pub use wire::WATCH_TIME;

/// The requests that the operator sends to its pods. The caller sets each deadline.
#[async_trait]
pub trait Engines: Send + Sync {
    /// Returns the report of a database pod's agent, if it answers.
    async fn report(&self, pod: IpAddr) -> Option<Report>;

    /// Waits until a database pod's report differs from `seen` in more than its seqno, or for at most
    /// [`WATCH_TIME`]. Returns whether its agent has then confirmed that nothing has changed.
    async fn stays_unchanged(&self, pod: IpAddr, seen: &Report) -> bool;

    /// Sends an order, signed with `token`, to the agent of a database pod. It is safe to send one twice.
    async fn order(&self, pod: IpAddr, order: &Order, token: &Password) -> Result<(), String>;

    /// Returns whether a database or HAProxy pod now uses `password` for `account`. The request is signed with `key`,
    /// and a pod that lacks that key counts as not using the password. Returns `None` if the pod gives no valid answer.
    async fn uses_password(&self, pod: IpAddr, account: Account, password: &Password, key: &Password) -> Option<bool>;

    /// Sets the passwords that the whole cluster accepts, through one node. Doing so twice does no harm.
    async fn accept_passwords(&self, pod: IpAddr, login: &Login, changes: &[PasswordChange]) -> Result<(), String>;

    /// Gives the whole cluster the accounts of `spec.users`, through one node. Doing so twice does no harm.
    async fn set_users(&self, pod: IpAddr, login: &Login, wanted: &Wanted) -> Result<Refusals, String>;

    /// Sets the rank by which the proxies choose the writer.
    async fn set_rank(&self, pod: IpAddr, login: &Login, rank: Rank) -> Result<(), String>;

    /// Has one server check and apply changed options. Returns `None` if it does not answer.
    async fn set_options(&self, pod: IpAddr, login: &Login, request: &Request) -> Option<Verdict>;

    /// Returns what the collector of logs says of its archive, if it answers.
    async fn archive(&self, collector: IpAddr) -> Option<Progress>;
}
