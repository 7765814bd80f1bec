//! The PerconaXtraDBCluster operator, as the chart installs it, running MariaDB with Galera behind HAProxy.

mod access;
mod changes;
mod database;
mod failover;
mod life;
mod node;
mod recovery;
mod validation;
