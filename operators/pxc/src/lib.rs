//! The operator of `PerconaXtraDBCluster`: a Galera MySQL cluster behind HAProxy.
//!
//! ```text
//! server ◀─ starts, asks ─ agent ─ reports ─▶ polls ─┐
//!                            ▲                       ▼
//!                            │    caches ─▶ observe ─▶ plan ─▶ steps ─▶ children, Secrets, status
//!                            └────────────── orders ────────────┘
//! ```
//!
//! The public items are what a simulator needs: [`run`] with its [`engine::Engines`] port.

mod accounts;
mod actions;
mod agent;
mod backups;
mod cluster;
mod crd;
pub mod engine;
#[cfg(test)]
mod fixtures;
mod keys;
mod layout;
mod observe;
mod options;
mod plan;
mod pmm_flags;
mod polls;
mod reconciler;
mod render;
mod resources;
mod settings;
mod sql;
mod status;
mod validate;

use std::{process::ExitCode, sync::Arc};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_common::{Operator, Runtime, ServedKind};

pub use agent::main as agent_main;
pub use reconciler::run;
pub use settings::Settings;

/// The entry point of `pxc-operator`.
pub fn operator_main() -> ExitCode {
    quorate_common::main::<Pxc>()
}

/// Returns the CRDs of the cluster, its Backups and its Restores.
pub fn crds() -> Vec<CustomResourceDefinition> {
    vec![crd::definition(), crd::backup_definition(), crd::restore_definition()]
}

struct Pxc;

impl Operator for Pxc {
    const BINARY: &'static str = "pxc-operator";
    const MANAGER: &'static str = keys::MANAGER;
    type Settings = Settings;

    fn kinds() -> Vec<ServedKind<Self::Settings>> {
        vec![
            ServedKind::new(crd::definition, render::render),
            ServedKind::without_children::<crd::PerconaXtraDBClusterBackup>(crd::backup_definition),
            ServedKind::without_children::<crd::PerconaXtraDBClusterRestore>(crd::restore_definition),
        ]
    }

    async fn run(runtime: Runtime, settings: Settings) {
        run(runtime, settings, Arc::new(engine::Network)).await;
    }
}
