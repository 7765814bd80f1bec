//! The operator of `PerconaXtraDBCluster`: a Galera MySQL cluster behind HAProxy.
//!
//! ```text
//! server ◀─ starts, asks ─ agent ─ reports ─▶ polls ─┐
//!                            ▲                       ▼
//!                            │    caches ─▶ observe ─▶ plan ─▶ apply ─▶ children, Secrets, status
//!                            └────────────── orders ────────────┘
//! ```
//!
//! What is public here is what a simulator needs: [`run`] with its [`engine::Engines`] port.

mod agent;
mod apply;
mod cluster;
mod controller;
mod crd;
pub mod engine;
#[cfg(test)]
mod fixtures;
mod keys;
mod layout;
mod observe;
mod plan;
mod pmm_flags;
mod polls;
mod render;
mod resources;
mod settings;
mod sql;
mod status;
mod validate;

use std::{process::ExitCode, sync::Arc};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_common::{Invalid, Operator, Runtime, Stored, child::Desired};

pub use agent::main as agent_main;
pub use controller::run;
pub use crd::definition as crd;
pub use settings::Settings;

/// The whole of `pxc-operator`.
pub fn operator_main() -> ExitCode {
    quorate_common::main::<Pxc>()
}

struct Pxc;

impl Operator for Pxc {
    const BINARY: &'static str = "pxc-operator";
    const MANAGER: &'static str = keys::MANAGER;
    type Resource = crd::PerconaXtraDBCluster;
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
