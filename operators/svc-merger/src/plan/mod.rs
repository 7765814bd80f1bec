//! Decides what to do next. Everything here is a pure function of the merge and what was observed.

mod pools;
mod ports;
mod service;
mod slices;
mod sources;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use kube::{ResourceExt, api::Preconditions};
use quorate_common::{Invalid, child::Desired};
use serde_json::Value;

pub(crate) use slices::Served;
pub(crate) use sources::Source;

use crate::{
    crd::{Reason, SourceStatus, Spec, State, Status, Strategy},
    keys,
    observe::{Merge, Observed, Service, Workload},
};

/// What one pass should do, in the order of its fields.
#[derive(Default)]
pub(crate) struct Plan {
    /// Each source as it will stand once the steps are done.
    pub sources: Vec<SourceStatus>,
    /// The sources to make again from their snapshots.
    pub restores: Vec<String>,
    pub steps: Vec<Step>,
    /// Steps that are safe only if all of those succeeded.
    pub follow_ups: Vec<Step>,
    /// What is left to do when the merge is being deleted and every source is back.
    pub teardown: Vec<Step>,
    pub ready_endpoints: i32,
    pub problems: Vec<Problem>,
}

pub(crate) enum Step {
    CreateService(Desired),
    /// A JSON patch.
    RepairService(Value),
    DeleteService {
        uid: String,
    },
    WriteSlice {
        desired: Desired,
        exists: bool,
        /// The version of the slice that differs from this only in its endpoints' conditions.
        same_pods_as: Option<Preconditions>,
        service_uid: String,
    },
    DeleteSlice {
        name: String,
        uid: String,
    },
    SetLabel {
        workload: Arc<Workload>,
        present: bool,
    },
    DeleteSource {
        source: Box<Source>,
        live: Arc<Service>,
    },
}

/// Why `Merged` is false, the most important first.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("{0}")]
    InvalidSpec(Invalid),
    #[error("Service {0} exists and is not this merge's; delete it, or make a merge with another serviceName")]
    NameTaken(String),
    #[error(
        "under PodLabels all sources need one target for port {port}, but {targets}; align them, or set its targetPort"
    )]
    PortMismatch { port: String, targets: String },
    #[error("{name} could not be restored, and its pods are still served: {why}")]
    RestoreFailed { name: String, why: String },
    #[error("{0}")]
    Refused(String),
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
            Self::InvalidSpec(_) => (0, "InvalidSpec"),
            Self::NameTaken(_) => (1, "NameTaken"),
            Self::PortMismatch { .. } => (2, "PortMismatch"),
            Self::RestoreFailed { .. } => (3, "RestoreFailed"),
            Self::Refused(_) => (4, "Refused"),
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

    let mut plan = Plan::default();
    let mismatch = (spec.strategy == Strategy::PodLabels).then(|| ports::mismatch(spec, &sources)).flatten();
    let may_label = mismatch.is_none() && !merge.is_terminating();
    plan.problems.extend(name_is_taken.then(|| Problem::NameTaken(spec.service_name.clone())));
    match &merged {
        Some((live, definition)) => {
            let repair = service::repair(spec, &sources, live, definition, mismatch.is_some());
            let repair = repair.filter(|_| !merge.is_terminating()).map(Step::RepairService);
            if spec.strategy == Strategy::EndpointSlices {
                slices::converge(
                    &mut plan,
                    merge,
                    live,
                    &pools::pools(spec, &definition.spec, &sources, observed),
                    observed,
                );
                plan.follow_ups.extend(repair);
            } else {
                plan.steps.extend(repair);
                plan.steps.extend(labels(spec, &sources, observed).into_iter().filter(|_| may_label));
            }
        }
        None if holder.is_none() && !merge.is_terminating() && sources.iter().any(Source::is_accepted) => {
            plan.steps.push(Step::CreateService(service::new(merge, spec, &sources)));
        }
        None => {}
    }
    // A source goes only when nothing is about to change under it.
    let may_delete = merged.is_some() && mismatch.is_none() && plan.steps.is_empty() && plan.follow_ups.is_empty();
    plan.problems.extend(mismatch);

    let served = Served::by(if merged.is_some() { &observed.slices } else { &[] }, spec.strategy);
    plan.ready_endpoints = count(served.pods().len());
    for source in &sources {
        let Some(standing) = source.standing(spec, &served, &observed.pods) else { continue };
        match (standing.state, standing.reason, source.live.as_ref()) {
            (State::Restoring, ..) if !observed.services.contains_key(&source.name) => {
                plan.restores.push(source.name.clone())
            }
            (State::Waiting, None, Some(live)) if may_delete => {
                plan.steps.push(Step::DeleteSource { source: Box::new(source.clone()), live: live.clone() });
            }
            _ => {}
        }
        plan.sources.push(standing);
    }

    // The label belongs to whichever merge made the Service of that name, and stays for as long as that does.
    let is_anothers = name_is_taken
        && holder.and_then(|it| it.definition()).is_some_and(|it| it.snapshot.labels.contains_key(keys::MERGED));
    if merge.is_terminating() && !merge.orphans_its_children() && !is_anothers {
        plan.teardown.extend(labels(spec, &[], observed));
        plan.teardown.extend(ours.map(|service| Step::DeleteService { uid: service.uid.clone() }));
    }
    plan
}

/// The merged Service that `merge` makes once it has a source.
pub(crate) fn first_service(merge: &Merge, spec: &Spec, observed: &Observed) -> Desired {
    service::new(merge, spec, &sources::assess(merge, spec, &Status::default(), observed, None))
}

/// Puts the merge's label on the templates that `sources` select, and takes it off all others.
fn labels(spec: &Spec, sources: &[Source], observed: &Observed) -> Vec<Step> {
    let key = keys::pod_label(&spec.service_name);
    let step = |workload: &Arc<Workload>| {
        let present = sources.iter().filter_map(Source::serving).any(|it| it.selects(&workload.template_labels));
        let is_right = workload.template_labels.get(&key).map(String::as_str) == present.then_some(keys::YES);
        (!is_right).then(|| Step::SetLabel { workload: workload.clone(), present })
    };
    let mut steps: Vec<_> = observed.workloads.iter().filter_map(step).collect();
    steps.sort_by_key(|step| matches!(step, Step::SetLabel { present: false, .. }));
    steps
}

fn count(items: usize) -> i32 {
    items.try_into().unwrap_or(i32::MAX)
}
