//! Decides whether an edit of the database's options needs a restart, and whether the pods may have it yet.

use quorate_common::{FieldError, reconcile::CommonProblem};
use quorate_options::{Hold, Options, Record, Rules, Server, decide};
use serde_json::json;

use super::{Plan, option_files};
use crate::{
    cluster::{Cluster, Component},
    layout::{DEFAULT_OPTIONS, OPTIONS_SET_AT_START},
    observe::Observed,
    options::nodes,
    resources::{self, Inputs},
};

const RULES: Rules = Rules { set_at_start: OPTIONS_SET_AT_START, defaults: DEFAULT_OPTIONS };

/// Returns the options that the spec and the user's own files ask for.
pub(super) fn wanted(cluster: &Cluster, inputs: &Inputs) -> Options {
    let database = &cluster.database;
    let files = option_files::supplied(inputs);
    let (read, others): (Vec<_>, Vec<_>) = files.iter().flatten().partition(|(key, _)| option_files::is_read(key));
    let own =
        if files.is_some() { read.iter().map(|(_, text)| &**text).collect() } else { vec![&*database.configuration] };
    // The limit counts, because a buffer pool that suits the new limit must not be given to pods with the old one.
    // The other files count, because an option may name one.
    let limit = database.section.resources.limits.as_ref().and_then(|limits| limits.get("memory"));
    Options::new(RULES, &database.section.image, cluster.auto_config.as_deref().into_iter().chain(own))
        .with("/pod", &json!([limit, others, resources::hook_script(cluster, database)]).to_string())
}

/// Updates the record, and returns whether the database's ConfigMaps and pod template must stay as they are.
pub(super) fn judge(
    plan: &mut Plan,
    cluster: &Cluster,
    wanted: &Options,
    inputs: &Inputs,
    observed: &Observed,
) -> bool {
    let hash = resources::configuration_hash(cluster, &cluster.database, inputs);
    let first = || observed.database.set.as_ref().map(|_| Record::new(wanted, hash.clone()));
    let Some(record) = plan.intent.options.take().or_else(first) else { return false };
    let runs = nodes(&cluster.names, observed).iter().map(Server::run).collect();
    let decision = decide(record, wanted, hash, runs, observed.options.as_ref());
    (plan.intent.options, plan.progress.options) = (Some(decision.record), decision.request);
    if let Some(Hold::Refused(why)) = &decision.hold {
        let name = cluster.names.stateful_set(Component::Database);
        let field =
            inputs.configuration_source().map_or("spec.pxc.configuration".into(), |kind| format!("{kind} {name}"));
        plan.problems.push(CommonProblem::InvalidSpec(FieldError::new(field, why)).into());
    }
    decision.hold.is_some()
}
