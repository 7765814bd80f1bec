//! Adding data nodes while the cluster serves: start them, group them, and give them their share of each table.

use quorate_common::NewEvent;

use super::{Plan, Wait, accounts, pursue, restart, sync::Sync};
use crate::{
    engine::{NodeType, data_id},
    management::Group,
    observe::Observed,
    snapshot::Addition,
    tasks::{Goal, Job},
};

/// Whether a table is being reorganised. NDB allows no restart of a data node meanwhile.
pub(super) fn is_moving_rows(observed: &Observed) -> bool {
    let task = observed.task.as_ref().filter(|task| task.is_running());
    observed.polled.is_reorganising || task.is_some_and(|task| matches!(task.goal, Goal::Spread { .. }))
}

/// Plans the next stage of adding data nodes. Every pod must be ready and have the new nodes in its configuration.
pub(super) fn add(plan: &mut Plan, sync: &Sync<'_>) -> Result<(), Wait> {
    let (snapshot, observed) = (sync.cluster.snapshot, sync.observed);
    let data_nodes = snapshot.spec.count(NodeType::Data);
    // A cluster that lost all its files starts afresh from config.ini, where added nodes may still have no group.
    let has_ungrouped = observed.polled.views.values().flatten().any(|node| node.group == Group::Unassigned);
    match snapshot.addition {
        None if !has_ungrouped => return Ok(()),
        Some(Addition { replicas }) if replicas == data_nodes => {}
        _ => return record(plan, Some(Addition { replicas: data_nodes })),
    }

    let unassigned = restart::agreed_groups(sync)?.unassigned;
    if !unassigned.is_empty() {
        let run = unassigned.iter().take(sync.redundancy().into());
        let members = run.filter_map(|pod| data_id(sync.redundancy(), pod.ordinal)).collect();
        let management = observed.management.ready().find_map(|pod| pod.address).ok_or(Wait::Agreement)?;
        pursue(plan, Job::CreateGroup { management, members }, observed);
        return Err(Wait::Adding);
    }

    let servers = observed.servers.ready().filter_map(|pod| observed.server(pod)).collect();
    let job = Job::Spread { servers, login: accounts::wanted(sync)?.operator, data_nodes };
    let skipped = pursue(plan, job, observed).ok_or(Wait::Spreading)?;
    if !skipped.is_empty() {
        let message = format!(
            "these tables have a fixed number of partitions, and stay on the data nodes that they were on: {}",
            skipped.join(", ")
        );
        plan.events.push(NewEvent::warning("TablesNotSpread", message));
    }
    record(plan, None)
}

/// Records `addition` in the snapshot and ends the sync. The StatefulSet changes only after that is stored.
fn record(plan: &mut Plan, addition: Option<Addition>) -> Result<(), Wait> {
    if let Some(snapshot) = &mut plan.intent.snapshot {
        snapshot.addition = addition;
    }
    Err(Wait::Adding)
}
