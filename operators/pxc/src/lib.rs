//! The operator of `PerconaXtraDBCluster`: a Galera MySQL cluster behind HAProxy.

mod agent;
mod cluster;
mod crd;
pub mod engine;
#[cfg(test)]
mod fixtures;
mod keys;
mod layout;
mod resources;
mod settings;
mod sql;
mod validate;

pub use agent::main as agent_main;
pub use crd::definition as crd;
pub use settings::Settings;
