//! The operator of `NdbCluster`: MySQL NDB Cluster's management nodes, data nodes and SQL servers.

#![allow(dead_code, unused_imports, reason = "the controller that uses these parts is not in yet")]

mod agent;
mod crd;
pub mod engine;
mod files;
#[cfg(test)]
mod fixtures;
mod keys;
mod layout;
pub mod management;
mod names;
mod resources;
mod settings;
mod snapshot;
mod sql;
mod validate;

pub use agent::main as agent_main;
pub use crd::definition as crd;
pub use settings::Settings;
