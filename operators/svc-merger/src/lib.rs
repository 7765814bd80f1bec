//! The operator of `SvcMergerObj`: it puts the pods of several Services (the *sources*) behind one (the *merged
//! Service*), follows edits of the list, and gives the sources back whole.
//!
//! ```text
//! Waiting ──its pods are served──▶ Deleted ──released──▶ Restoring ──▶ Kept, Rejected, or off the list
//!    └──────────────┬─────────────────┘
//!                   └──somebody makes it again──▶ Recreated
//! ```

mod controller;
mod crd;
#[cfg(test)]
mod fixtures;
mod keys;
mod observe;
mod plan;
mod restore;
mod status;
mod validate;

use std::process::ExitCode;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_common::{Invalid, Operator, Runtime, child::Desired};
use serde_json::Value;

pub use controller::run;
pub use crd::definition as crd;

/// The whole of `svc-merger-operator`.
pub fn operator_main() -> ExitCode {
    quorate_common::main::<SvcMerger>()
}

struct SvcMerger;

#[derive(clap::Args)]
struct NoSettings {}

impl Operator for SvcMerger {
    const BINARY: &'static str = "svc-merger-operator";
    const MANAGER: &'static str = keys::MANAGER;
    type Resource = crd::SvcMergerObj;
    type Settings = NoSettings;

    fn crd() -> CustomResourceDefinition {
        crd::definition()
    }

    fn render(merge: &observe::Merge, neighbours: &[Value], _: &NoSettings) -> Result<Vec<Desired>, Vec<Invalid>> {
        let spec = validate::spec(merge)?;
        Ok(vec![plan::first_service(merge, spec, &observe::Observed::from_manifests(neighbours))])
    }

    async fn run(runtime: Runtime, _: NoSettings) {
        run(runtime).await;
    }
}
