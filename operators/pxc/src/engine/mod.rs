//! What the operator and the agents in its pods say to each other, and the agents' decisions.
//!
//! This is public so that a model of Galera can stand in for the pods and still decide as they do.

mod accounts;
mod health;
mod network;
mod report;
pub(crate) mod wire;

use std::net::IpAddr;

use async_trait::async_trait;

pub use accounts::{Account, Login, PasswordChange};
pub use health::{Health, usable, writer};
pub(crate) use network::Network;
pub use quorate_common::Password;
pub use report::{NodeState, Order, Position, Report};

/// The port through which the operator reaches its pods. The caller sets each deadline.
#[async_trait]
pub trait Engines: Send + Sync {
    /// What the agent of a database pod says of itself, if it answers.
    async fn report(&self, pod: IpAddr) -> Option<Report>;

    /// Hands an order to the agent of a database pod, signed with `token`. Sending one twice does no harm.
    async fn order(&self, pod: IpAddr, order: &Order, token: &Password) -> Result<(), String>;

    /// Whether a database or HAProxy pod now uses `password` for `account`. The question is signed with `key`, and
    /// a pod that lacks that key counts as not using the password. `None` if no agent understands the question.
    async fn uses_password(&self, pod: IpAddr, account: Account, password: &Password, key: &Password) -> Option<bool>;

    /// Sets the passwords that the whole cluster accepts, through one node. Doing so twice does no harm.
    async fn accept_passwords(&self, pod: IpAddr, login: &Login, changes: &[PasswordChange]) -> Result<(), String>;
}
