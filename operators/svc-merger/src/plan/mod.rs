//! Decides what to do next. Everything here is a pure function of the merge and what was observed.

mod aliases;
mod pools;
mod ports;
mod service;
mod slices;
mod sources;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use itertools::Itertools;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::ResourceExt;
use quorate_common::{
    child::Desired,
    reconcile::{self, CancelledDeletion, CommonProblem},
};
use serde_json::{Value, json};

pub(crate) use slices::{Served, own_slices};
pub(crate) use sources::Source;

use crate::{
    crd::{Reason, Snapshot, Spec, State, Status, Strategy},
    keys,
    observe::{Merge, Observed, SERVICE, Service, Workload},
    reconciler::Merges,
};

pub(crate) type Plan = reconcile::Plan<Merges>;
type Step = reconcile::Step<Action>;

#[derive(Default)]
pub(crate) struct Progress {
    pub ready_endpoints: i32,
}

/// The steps that only this operator has.
pub(crate) enum Action {
    CreateService(Desired),
    /// Sends a JSON patch to the merged Service.
    RepairService(Value),
    WriteSlice {
        slice: Box<EndpointSlice>,
        exists: bool,
        /// Whether it differs from the existing slice only in its endpoints' conditions.
        is_readiness_only: bool,
        owner_uid: String,
    },
    DeleteSource {
        source: Box<Source>,
        live: Arc<Service>,
    },
    /// Recreates a source from its snapshot.
    Restore {
        name: String,
        snapshot: Snapshot,
    },
}

/// The writes that keep the merged Service serving.
#[derive(Default)]
struct Writes {
    /// These are independent, so that one refusal does not keep the endpoints from following the pods.
    first: Vec<Step>,
    /// These are safe only if all of the first succeeded.
    follow_ups: Vec<Step>,
}

/// Why `Merged` is false.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Problem {
    #[error(transparent)]
    Common(#[from] CommonProblem),
    #[error("Service {0} exists and is not this merge's; delete it, or make a merge with another serviceName")]
    NameTaken(String),
    #[error(
        "under PodLabels all sources need one target for port {port}, but {targets}; align them, or set its targetPort"
    )]
    PortMismatch { port: String, targets: String },
    #[error("{name} could not be restored, and its pods are still served: {why}")]
    RestoreFailed { name: String, why: String },
    #[error("EndpointSlice {0} is left from when the Service had a selector, and still gets traffic; delete it")]
    StaleSlice(String),
    #[error("{0} {1}")]
    SourceRejected(String, Reason),
    #[error("{0} {1}")]
    SourceWaiting(String, String),
}

impl Problem {
    pub(crate) fn rank_and_reason(&self) -> (u8, &'static str) {
        match self {
            Self::Common(problem @ CommonProblem::InvalidSpec(_)) => (0, problem.reason()),
            Self::NameTaken(_) => (1, "NameTaken"),
            Self::PortMismatch { .. } => (2, "PortMismatch"),
            Self::RestoreFailed { .. } => (3, "RestoreFailed"),
            Self::Common(problem) => (4, problem.reason()),
            Self::StaleSlice(_) => (5, "StaleSlice"),
            Self::SourceRejected(..) => (6, "SourceRejected"),
            Self::SourceWaiting(..) => (7, "SourceWaiting"),
        }
    }
}

pub(crate) fn plan(merge: &Merge, spec: &Spec, status: &Status, observed: &Observed) -> Plan {
    let uid = merge.uid().unwrap_or_default();
    let holder = observed.services.get(&spec.service_name);
    let ours = holder.filter(|service| service.merge_uid.as_ref() == Some(&uid));
    let name_is_taken = holder.is_some() && ours.is_none();
    let merged = ours.filter(|service| !service.terminating).and_then(|it| Some((it, it.definition()?)));
    let sources = sources::assess(merge, spec, status, observed, merged.as_ref().map(|(_, it)| it.families()));

    let (mut plan, mut writes) = (Plan { finalizer: Some(keys::FINALIZER), ..Plan::default() }, Writes::default());
    let mismatch = (spec.strategy == Strategy::PodLabels).then(|| ports::mismatch(spec, &sources)).flatten();
    let may_label = mismatch.is_none() && !merge.is_terminating();
    plan.problems.extend(name_is_taken.then(|| Problem::NameTaken(spec.service_name.clone())));
    match &merged {
        Some((live, definition)) => {
            let repair = service::repair(spec, &sources, live, definition, mismatch.is_some());
            let repair = repair.filter(|_| !merge.is_terminating()).map(|it| Step::Custom(Action::RepairService(it)));
            if spec.strategy == Strategy::EndpointSlices {
                plan.problems.extend(slices::abandoned(observed));
                let pools = pools::pools(spec, &definition.spec, &sources, observed);
                writes = slices::converge(&slices::metadata_for(merge, live), &pools, &observed.slices);
                writes.follow_ups.extend(repair);
            } else {
                writes.first.extend(repair);
                writes.first.extend(labels(spec, &sources, observed).into_iter().filter(|_| may_label));
            }
        }
        None if holder.is_none() && !merge.is_terminating() && sources.iter().any(Source::is_accepted) => {
            writes.first.push(Step::Custom(Action::CreateService(service::new(merge, spec, &sources))));
        }
        None => {}
    }
    let aliases = aliases::converge(merge, spec, if name_is_taken { &[] } else { &sources }, observed);
    writes.first.extend(aliases.first);
    writes.follow_ups.extend(aliases.follow_ups);
    // A source is deleted only when no write to the merged Service, its slices or the workloads is pending.
    let may_delete = merged.is_some() && mismatch.is_none() && writes.first.is_empty() && writes.follow_ups.is_empty();
    plan.problems.extend(mismatch);

    let served = Served::by(if merged.is_some() { &observed.slices } else { &[] }, spec.strategy);
    plan.progress.ready_endpoints = count(served.pods.len());
    let (mut restores, mut will_all_be_back) = (Vec::new(), true);
    for source in &sources {
        let standing = source.standing(spec, &served, &observed.pods);
        // A former leader's request to delete the source can arrive late, so the snapshot stays until that would fail.
        if let Some(version) = &source.deleting_version
            && standing.as_ref().is_none_or(|it| it.snapshot.is_none())
        {
            // This is a step of the plan, so that a refusal does not keep the endpoints from being written.
            let cancelled = CancelledDeletion { kind: SERVICE, name: source.name.clone(), version: version.clone() };
            plan.steps.add_after(&[], Step::Patch(SERVICE, source.name.clone(), cancelled.patch()));
            plan.intent.extend(status.source(&source.name).cloned());
            will_all_be_back = false;
            continue;
        }
        let Some(mut standing) = standing else { continue };
        if name_is_taken && standing.state == State::Aliased {
            standing.state = State::Kept;
        }
        match (standing.state, standing.reason, source.live.as_ref()) {
            (State::Restoring, ..) => match standing.snapshot.clone() {
                Some(snapshot) if !observed.services.contains_key(&source.name) => {
                    let restore = Action::Restore { name: source.name.clone(), snapshot };
                    restores.push(plan.steps.add_after(&[], Step::Custom(restore)));
                }
                _ => will_all_be_back = false,
            },
            (State::Waiting, None, Some(live)) if may_delete => {
                standing.deleting_version = Some(live.resource_version.clone());
                let delete = Action::DeleteSource { source: Box::new(source.clone()), live: live.clone() };
                writes.first.push(Step::Custom(delete));
            }
            _ => {}
        }
        plan.intent.push(standing);
    }

    let is_finishing = merge.is_terminating() && will_all_be_back;
    if !is_finishing || !restores.is_empty() {
        let first: Vec<_> = writes.first.into_iter().map(|step| plan.steps.add_after(&[], step)).collect();
        for step in writes.follow_ups {
            plan.steps.add_after(&first, step);
        }
    }
    if is_finishing {
        let mut teardown = teardown(merge, spec, holder, name_is_taken, observed);
        // These go even if the merge's children are orphaned, because nothing would keep them current.
        if restores.is_empty() {
            teardown.splice(..0, aliases::converge(merge, spec, &[], observed).first);
        }
        let teardown: Vec<_> = teardown.into_iter().map(|step| plan.steps.add_after(&restores, step)).collect();
        plan.steps.add_after(&[restores, teardown].concat(), Step::RemoveFinalizer(keys::FINALIZER.to_owned()));
    }
    plan
}

/// Returns what is left to do for a deleted merge once every source is back. `holder` has the merged Service's name.
fn teardown(
    merge: &Merge,
    spec: &Spec,
    holder: Option<&Arc<Service>>,
    is_foreign: bool,
    observed: &Observed,
) -> Vec<Step> {
    // The pod label belongs to whichever merge created the Service of that name, and stays while that Service exists.
    let is_merged =
        holder.and_then(|it| it.definition()).is_some_and(|it| it.snapshot.labels.contains_key(keys::MERGED));
    if merge.orphans_its_children() || (is_foreign && is_merged) {
        return Vec::new();
    }
    let service =
        holder.filter(|_| !is_foreign).map(|it| Step::delete(SERVICE, &it.name, &it.uid, "its merge is deleted"));
    labels(spec, &[], observed).into_iter().chain(service).collect()
}

/// The merged Service that `merge` makes once it has a source.
pub(crate) fn first_service(merge: &Merge, spec: &Spec, observed: &Observed) -> Desired {
    service::new(merge, spec, &sources::assess(merge, spec, &Status::default(), observed, None))
}

/// Puts the merge's label on the templates that `sources` select, and takes it off all others.
fn labels(spec: &Spec, sources: &[Source], observed: &Observed) -> Vec<Step> {
    let key = keys::pod_label(&spec.service_name);
    let change = |workload: &Arc<Workload>| {
        let is_selected = sources.iter().filter_map(Source::serving).any(|it| it.selects(&workload.template_labels));
        let value = is_selected.then_some(keys::YES);
        let template = json!({"metadata": {"labels": {&key: value}}});
        let patch = json!({"metadata": {"uid": workload.uid}, "spec": {"template": template}});
        let is_right = workload.template_labels.get(&key) == value;
        (!is_right).then(|| (is_selected, Step::Patch(workload.kind, workload.name.clone(), patch)))
    };
    let changes = observed.workloads.iter().filter_map(change);
    // Labels are added before any is removed, so that the Service keeps pods throughout.
    changes.sorted_by_key(|(is_selected, _)| !is_selected).map(|(_, step)| step).collect()
}

pub(crate) fn count(items: usize) -> i32 {
    items.try_into().unwrap_or(i32::MAX)
}
