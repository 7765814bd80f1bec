//! The operator of `PerconaXtraDBCluster`: a Galera MySQL cluster behind HAProxy.

mod agent;
pub mod engine;
mod layout;
mod sql;

pub use agent::main as agent_main;
