//! Tells the shared planner of backups about the cluster, and takes over its steps.

use kube::ResourceExt;
use quorate_backup_controller::{
    cluster::{self, Situation},
    crd::HolderKind,
};

use super::{Plan, Problem, children};
use crate::{
    backups::Galera,
    cluster::{Cluster, UpdateStrategy, controlled_by},
    crd::{
        PerconaXtraDBCluster,
        status::{Intent, Status},
    },
    keys,
    observe::{Observed, Pod, Pxc},
    resources::{self, Storage},
    sql::Flavour,
};

/// `cluster` is `None` if the spec is invalid.
pub(super) fn plan(plan: &mut Plan, pxc: &Pxc, cluster: Option<&Cluster>, observed: &Observed) {
    // A spec that cannot be decoded must not be taken for one without schedules.
    let (Ok(stored), Ok(_)) = (&pxc.status, &pxc.spec) else { return };
    let situation = situation(pxc, cluster, stored, &plan.intent, observed);
    let outcome = cluster::plan::<Galera, _>(&situation, || cluster.map(resources::backup_target));
    plan.intent.backup = outcome.record;
    let has_restore = plan.intent.backup.holds_back_changes().is_some_and(|holder| holder.kind == HolderKind::Restore);
    if let Some(pod) = cluster.filter(|_| has_restore).and_then(|cluster| old_named_agent(cluster, observed)) {
        let why = "spec.initContainer.image holds an older agent; delete the Restore, update or remove that field, and create it again";
        plan.problems.push(Problem::PullFailed { pod: pod.name.clone(), why: why.to_owned() });
    }
    outcome.steps.into_iter().for_each(|step| plan.steps.add_independent(step));
    plan.events.extend(outcome.events);
    plan.problems.extend(outcome.problems.into_iter().map(Problem::Common));
    outcome.requeue_after.into_iter().for_each(|wait| plan.requeue_in(wait));
}

pub(crate) fn situation<'a>(
    pxc: &'a Pxc,
    cluster: Option<&'a Cluster>,
    stored: &'a Status,
    intent: &'a Intent,
    observed: &'a Observed,
) -> Situation<'a> {
    let (spec, version) = (pxc.spec.as_ref().ok(), &stored.pxc.version);
    let is_percona = !version.is_empty() && Flavour::of_version(version) == Flavour::Percona;
    let can_install = |it: &&Cluster| {
        matches!(Storage::of(it.database.section), Some(Storage::Claim(_)))
            && children::check_against(it, observed).is_ok()
            && old_named_agent(it, observed).is_none()
    };
    Situation {
        owner: controlled_by::<PerconaXtraDBCluster>(&pxc.name_any(), &pxc.uid().unwrap_or_default()),
        namespace: pxc.metadata.namespace.as_deref().unwrap_or_default(),
        settings: spec.and_then(|spec| spec.backup.as_ref()),
        stored: &stored.backup,
        observed: &observed.backups,
        history: intent.galera.uuid.as_deref(),
        is_paused: spec.is_some_and(|spec| spec.pause) || cluster.is_some_and(|it| it.database.size == 0),
        is_settled: cluster.is_some_and(|cluster| is_settled(cluster, intent, observed)),
        recipe: cluster.filter(can_install).map(|cluster| cluster.database.section.image.clone()),
        has_lost_quorum: false,
        mistakes: Vec::new(),
        lacks_pitr: is_percona.then_some("it needs MariaDB's server"),
        now: observed.now,
    }
}

/// Returns a pod with an agent that cannot pull a staged copy, if the spec names its image. A restart would not help.
fn old_named_agent<'a>(cluster: &Cluster, observed: &'a Observed) -> Option<&'a Pod> {
    let is_old = |pod: &&Pod| pod.report.as_ref().is_some_and(|report| !report.has_backups);
    observed.database.pods.iter().find(is_old).filter(|_| cluster.names_init_image())
}

/// Whether every node serves, and none is being added, removed, replaced, updated or given a new password.
fn is_settled(cluster: &Cluster, intent: &Intent, observed: &Observed) -> bool {
    let (database, part) = (&observed.database, &cluster.database);
    // With OnDelete, a pod may stay outdated for weeks.
    let is_current = |pod: &Pod| part.update_strategy == UpdateStrategy::OnDelete || !database.is_outdated(pod);
    let internal = observed.secret(&cluster.names.internal_secret);
    database.set.as_ref().is_some_and(|set| set.replicas == part.size && set.update_revision.is_some())
        && database.pods.iter().map(|pod| pod.ordinal).eq(0..part.size)
        && database.pods.iter().all(|pod| pod.is_ready() && pod.is_primary() && is_current(pod))
        && intent.replacing().is_none()
        && internal.is_some_and(|secret| !secret.annotations().contains_key(keys::ROTATION))
}
