//! The PerconaXtraDBCluster operator, as the chart installs it, running MariaDB with Galera behind HAProxy.

mod access;
mod accounts;
mod changes;
pub(crate) mod database;
mod failover;
mod life;
pub(crate) mod node;
mod recovery;
mod supplied;
mod validation;
