//! The operator of `NdbCluster`: MySQL NDB Cluster's management nodes, data nodes and SQL servers.
//!
//! ```text
//! management nodes ─ status ─▶ polls ─┐
//!                                     ▼
//!       spec ─▶ snapshot, caches ─▶ observe ─▶ plan ─▶ apply ─▶ children, pods, status
//!                                                        └────▶ tasks ─▶ node groups, tables, accounts
//! ```
//!
//! What is public here is what a simulator needs: [`run`] with its [`engine::Engines`] port.

mod agent;
mod apply;
mod controller;
mod crd;
pub mod engine;
mod files;
#[cfg(test)]
mod fixtures;
mod keys;
mod layout;
pub mod management;
mod names;
mod observe;
mod plan;
mod polls;
mod render;
mod resources;
mod secrets;
mod settings;
mod snapshot;
mod sql;
mod status;
mod tasks;
mod validate;

use std::{process::ExitCode, sync::Arc};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_common::{Invalid, Operator, Runtime, Stored, child::Desired};

pub use agent::main as agent_main;
pub use controller::run;
pub use crd::definition as crd;
pub use settings::Settings;

/// The whole of `ndb-operator`.
pub fn operator_main() -> ExitCode {
    quorate_common::main::<Ndb>()
}

struct Ndb;

impl Operator for Ndb {
    const BINARY: &'static str = "ndb-operator";
    const MANAGER: &'static str = keys::MANAGER;
    type Resource = crd::NdbCluster;
    type Settings = Settings;

    fn crd() -> CustomResourceDefinition {
        crd::definition()
    }

    fn render(
        resource: &Stored<Self::Resource>,
        neighbours: &[serde_json::Value],
        settings: &Settings,
    ) -> Result<Vec<Desired>, Vec<Invalid>> {
        render::children(resource, neighbours, settings)
    }

    async fn run(runtime: Runtime, settings: Settings) {
        run(runtime, settings, Arc::new(engine::Network)).await;
    }
}
