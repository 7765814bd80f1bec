//! The operator of `NdbCluster`: MySQL NDB Cluster's management nodes, data nodes and SQL servers.

#![allow(dead_code, unused_imports, reason = "the controller that uses these parts is not in yet")]

mod agent;
mod crd;
pub mod engine;
#[cfg(test)]
mod fixtures;
mod keys;
mod layout;
pub mod management;
mod names;
mod settings;
mod snapshot;

pub use agent::main as agent_main;
pub use settings::Settings;
