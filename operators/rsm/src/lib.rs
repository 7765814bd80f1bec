//! The operator of `ReplicatedStateMachine`: a StatefulSet that knows its leader, and adds, removes and updates
//! members without losing quorum.
//!
//! ```text
//! engine ◀─ probes ─ agent ─── reports ────▶ roles ─▶ pod labels ─▶ Service
//!                                               │
//!            caches, live reads ─▶ observe ─▶ plan ─▶ steps ─▶ children, Jobs, status
//! ```
//!
//! The public items are what a simulator needs: [`run`] with its [`Agents`] port, and the agent's own [`Reporter`]
//! and [`Hold`].

mod agent;
mod backups;
mod crd;
#[cfg(test)]
mod fixtures;
mod group;
mod keys;
mod notes;
mod observe;
mod plan;
mod reconciler;
mod report;
mod resources;
mod roles;
mod roster;
mod settings;
mod status;
mod validate;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use std::{process::ExitCode, sync::Arc};

use quorate_common::{Operator, Rendering, Runtime, ServedKind, neighbours_of_kind};

pub use agent::{Hold, Reporter, main as agent_main};
pub use reconciler::run;
pub use report::Report;
pub use roles::{Agents, Question};
pub use settings::Settings;

/// The entry point of `rsm-operator`.
pub fn operator_main() -> ExitCode {
    quorate_common::main::<Rsm>()
}

/// Returns the CRDs of the group, its Backups and its Restores.
pub fn crds() -> Vec<CustomResourceDefinition> {
    vec![crd::definition(), crd::backup_definition(), crd::restore_definition()]
}

struct Rsm;

impl Operator for Rsm {
    const BINARY: &'static str = "rsm-operator";
    const MANAGER: &'static str = keys::MANAGER;
    /// No Service follows a failover while there is no leader. The background tasks only read from the agents.
    const TAKEOVER: quorate_common::Takeover = quorate_common::Takeover::Quick;
    type Settings = Settings;

    fn kinds() -> Vec<ServedKind<Self::Settings>> {
        let groups = ServedKind::new(crd::definition, |rsm, neighbours, settings| {
            let (group, secrets) = (validate::group(rsm, settings)?, neighbours_of_kind(neighbours)?);
            let password = group.spec.password_source().and_then(|it| notes::on_password(it, secrets.get(&it.name)?));
            let notes = notes::of(rsm).into_iter().chain(password).collect();
            Ok(Rendering { children: plan::first_children(&group), notes, errors: Vec::new() })
        });
        vec![
            groups,
            ServedKind::without_children::<crd::ReplicatedStateMachineBackup>(crd::backup_definition),
            ServedKind::without_children::<crd::ReplicatedStateMachineRestore>(crd::restore_definition),
        ]
    }

    async fn run(runtime: Runtime, settings: Settings) {
        run(runtime, settings, Arc::new(roles::HttpAgents)).await;
    }
}
