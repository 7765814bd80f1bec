//! The operator of `SvcMergerObj`: it puts the pods of several Services (the *sources*) behind one (the *merged
//! Service*), follows edits of the list, and restores the sources that it deleted.
//!
//! ```text
//! Waiting ──its pods are served──▶ Deleted ──released──▶ Restoring ──▶ Kept, Rejected, or off the list
//!    └──────────────┬─────────────────┘
//!                   └──somebody makes it again──▶ Recreated
//! ```
//!
//! A source that is `Kept` or `Aliased` is never written to.

mod actions;
mod crd;
#[cfg(test)]
mod fixtures;
mod keys;
mod observe;
mod plan;
mod reconciler;
mod render;
mod restore;
mod status;
mod validate;

use std::process::ExitCode;

use quorate_common::{Operator, Runtime, ServedKind};

pub use crd::definition as crd;
pub use reconciler::run;

/// The entry point of `svc-merger-operator`.
pub fn operator_main() -> ExitCode {
    quorate_common::main::<SvcMerger>()
}

struct SvcMerger;

#[derive(clap::Args)]
struct NoSettings {}

impl Operator for SvcMerger {
    const BINARY: &'static str = "svc-merger-operator";
    const MANAGER: &'static str = keys::MANAGER;
    type Settings = NoSettings;

    fn kinds() -> Vec<ServedKind<Self::Settings>> {
        vec![ServedKind::new(crd, |merge, neighbours, _| render::render(merge, neighbours))]
    }

    async fn run(runtime: Runtime, _: NoSettings) {
        run(runtime).await;
    }
}
