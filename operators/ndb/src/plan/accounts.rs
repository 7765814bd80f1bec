//! Keeps the database's accounts as the Secrets and `rootHost` say.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Plan, Wait, pursue, sync::Sync};
use crate::{engine::Accounts, keys, resources::Cluster, secrets, tasks::Job};

pub(super) fn wanted(sync: &Sync<'_>) -> Result<Accounts, Wait> {
    let Cluster { names, snapshot, .. } = sync.cluster;
    let read = |name: String, key| sync.observed.password(&name, key).ok_or(Wait::References);
    let root = read(snapshot.root_secret(names), keys::PASSWORD)?;
    let operator = read(names.operator_secret(), keys::PASSWORD)?;
    let reader = read(names.operator_secret(), keys::READER_PASSWORD)?;
    let root_host = snapshot.spec.servers().root_host.clone();
    let id = secrets::id(&operator, &[&root_host, root.expose(), reader.expose()]);
    Ok(Accounts { root_host, root, operator, reader, id })
}

/// Sets the accounts on the servers, then records that in the StatefulSet's annotations. All servers must be ready.
pub(super) fn change(plan: &mut Plan, sync: &Sync<'_>) -> Result<(), Wait> {
    let (accounts, set) = (wanted(sync)?, sync.observed.servers.set.as_ref().ok_or(Wait::Accounts)?);
    let annotations = [
        (keys::ACCOUNTS, accounts.id.clone()),
        (keys::ROOT_HOST, accounts.root_host.clone()),
        (keys::ROOT_GENERATION, sync.cluster.snapshot.generation.to_string()),
    ];
    let is_recorded = |(key, value): &(&str, String)| {
        set.annotations.get(*key).is_some_and(|recorded| recorded == value || *key == keys::ROOT_GENERATION)
    };
    if annotations.iter().all(is_recorded) {
        return Ok(());
    }
    sync.await_holder()?;
    if !set_on_servers(plan, sync, accounts) {
        return Err(Wait::Accounts);
    }
    // The annotations are patched in, so that a later server-side apply does not remove them.
    plan.steps.add(set.patch(json!({"metadata": {"annotations": BTreeMap::from(annotations)}})));
    Ok(())
}

/// Sets changed passwords while the rollout is still waiting, because the old ones may have leaked.
pub(super) fn change_early(plan: &mut Plan, sync: &Sync<'_>) {
    let recorded = sync.observed.servers.set.as_ref().and_then(|set| set.annotations.get(keys::ACCOUNTS));
    if let Some(accounts) = wanted(sync).ok().filter(|wanted| recorded.is_some_and(|id| *id != wanted.id)) {
        set_on_servers(plan, sync, accounts);
    }
}

/// Sets the accounts on new server pods too, since their volumes may have missed a change. Nothing waits for this.
pub(super) fn confirm(plan: &mut Plan, sync: &Sync<'_>) {
    if let Ok(accounts) = wanted(sync) {
        set_on_servers(plan, sync, accounts);
    }
}

fn set_on_servers(plan: &mut Plan, sync: &Sync<'_>, accounts: Accounts) -> bool {
    let servers: Vec<_> =
        sync.observed.serving_servers().filter_map(|pod| Some((pod.uid.clone(), sync.observed.server(pod)?))).collect();
    !servers.is_empty() && pursue(plan, Job::SetAccounts { servers, accounts }, sync.observed).is_some()
}
