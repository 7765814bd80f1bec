//! The operator of `NdbCluster`: MySQL NDB Cluster's management nodes, data nodes and SQL servers.
//!
//! ```text
//! management nodes ─ status ─▶ polls ─┐
//!                                     ▼
//!       spec ─▶ snapshot, caches ─▶ observe ─▶ plan ─▶ steps ─▶ children, pods, status
//!                                                        └────▶ tasks ─▶ node groups, tables, accounts
//! ```
//!
//! The public items are what a simulator needs: [`run`] with its [`engine::Engines`] port.

mod accounts;
mod actions;
mod agent;
mod backups;
mod crd;
pub mod engine;
mod files;
#[cfg(test)]
mod fixtures;
mod keys;
mod layout;
pub mod management;
mod metrics;
mod names;
mod notes;
mod observe;
mod options;
mod parameters;
mod plan;
mod polls;
mod reconciler;
mod render;
mod resources;
mod secrets;
mod settings;
mod snapshot;
mod sql;
mod status;
mod tasks;
mod validate;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use std::{process::ExitCode, sync::Arc};

use quorate_common::{Operator, Runtime, ServedKind};

pub use agent::main as agent_main;
pub use reconciler::run;
pub use settings::Settings;

/// The entry point of `ndb-operator`.
pub fn operator_main() -> ExitCode {
    quorate_common::main::<Ndb>()
}

/// Returns the CRDs of the cluster, its Backups and its Restores.
pub fn crds() -> Vec<CustomResourceDefinition> {
    vec![crd::definition(), crd::backup_definition(), crd::restore_definition()]
}

struct Ndb;

impl Operator for Ndb {
    const BINARY: &'static str = "ndb-operator";
    const MANAGER: &'static str = keys::MANAGER;
    type Settings = Settings;

    fn kinds() -> Vec<ServedKind<Self::Settings>> {
        vec![
            ServedKind::new(crd::definition, render::render),
            ServedKind::without_children::<crd::NdbClusterBackup>(crd::backup_definition),
            ServedKind::without_children::<crd::NdbClusterRestore>(crd::restore_definition),
        ]
    }

    async fn run(runtime: Runtime, settings: Settings) {
        run(runtime, settings, Arc::new(engine::Network)).await;
    }
}
