//! Decides what to do next. Everything here is a pure function of the spec, the record and what was observed.

mod budget;
mod children;
mod claims;
mod findings;
mod health;
mod jobs;
mod operation;
mod password;
mod record;
mod repair;
mod rollout;
mod scaling;
mod switchover;

use std::sync::Arc;

use quorate_common::{
    Notice,
    child::{Desired, Kind, Live},
};

pub(crate) use children::{first_children, names as child_names, teardown};
pub(crate) use findings::{Activity, Problem};
pub(crate) use record::Record;

use crate::{
    crd::Status,
    group::Group,
    observe::{Claim, Member, Observed},
    resources::{POD, secret::NewSecret, stateful_set::Workload},
    roster::Roster,
};

/// One round of polls can go unanswered on a busy node, and that is not worth a Warning.
const SILENT_ROUNDS_TO_REPORT: u32 = 3;

/// What one pass should do. The record is stored first, then the steps are taken in order.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub record: Record,
    pub steps: Vec<Step>,
    /// Events about changes of the record, sent once it is stored.
    pub notices: Vec<Notice>,
    pub activity: Option<Activity>,
    pub problems: Vec<Problem>,
}

#[derive(Debug)]
pub(crate) enum Step {
    /// Create or update a child. If the server refuses one that is `essential`, the later steps wait.
    Apply {
        desired: Desired,
        live: Option<Arc<Live>>,
        essential: bool,
    },
    StartJob(Desired),
    /// Create it with a random password. If the server refuses, the later steps wait.
    CreateSecret(NewSecret),
    /// Store this claim's owners, unless it has changed since it was read.
    SetOwners(Claim),
    /// From the RSM itself.
    RemoveAnnotation(&'static str),
    MarkHandled {
        job: String,
        uid: String,
    },
    Delete {
        kind: Kind,
        name: String,
        uid: String,
        because: &'static str,
    },
}

/// The next steps, or the reason to keep off this RSM altogether. `can_switch` says whether the status can hold a switchover.
pub(crate) fn plan(group: &Group, status: &Status, observed: &Observed, can_switch: bool) -> Result<Plan, Problem> {
    if let Some(child) = observed.children.iter().find(|it| it.is_controlled_by(group.uid) && !it.is_ours()) {
        return Err(Problem::MadeByAnotherOperator { kind: child.kind(), name: child.name().to_owned() });
    }
    let mut planner = Planner {
        group,
        status,
        observed,
        roster: Roster { spec: group.spec, members: &observed.members, now: observed.now },
        workload: Workload::new(group, observed.stateful_set.as_ref(), Record::of(status).is_initialized()),
        in_step: false,
        plan: Plan { record: Record::of(status), ..Plan::default() },
    };
    planner.initialize();
    planner.in_step = planner.stateful_set_is_in_step();
    if !(can_switch && planner.switch_over()) {
        planner.scale();
    }
    planner.roll_out();
    planner.remove_stranded_pods();
    planner.delete_claims();

    // Children come first: a Job or a new pod relies on them.
    let acts = std::mem::take(&mut planner.plan.steps);
    planner.own_claims();
    planner.converge_children();
    planner.tidy_jobs();
    planner.plan.steps.extend(acts);
    let rivals = planner.rivals();
    planner.plan.problems.extend(rivals);
    if observed.silent_rounds >= SILENT_ROUNDS_TO_REPORT {
        planner.plan.problems.push(Problem::AgentsUnreachable { port: group.settings.probe_port() });
    }
    Ok(planner.plan)
}

/// The plan in the making. Each file of this module adds one feature's methods.
struct Planner<'a> {
    group: &'a Group<'a>,
    status: &'a Status,
    observed: &'a Observed,
    roster: Roster<'a>,
    workload: Workload,
    /// Whether the StatefulSet's controller has acted on all that the stored record and the spec ask of it.
    in_step: bool,
    plan: Plan,
}

impl Planner<'_> {
    /// Whether the view is calm and complete enough to start a Job or delete a pod on.
    fn may_act(&self) -> bool {
        self.in_step && self.observed.roles_are_fresh && !self.observed.lacks_secret && self.rivals().is_none()
    }

    fn rivals(&self) -> Option<Problem> {
        let rivals: Vec<_> = self.roster.rivals().iter().map(|member| member.name.clone()).collect();
        (!rivals.is_empty()).then_some(Problem::RivalLeaders(rivals))
    }

    fn delete_pod(&mut self, pod: &Member, because: &'static str) {
        self.plan.steps.push(Step::Delete { kind: POD, name: pod.name.clone(), uid: pod.uid.clone(), because });
    }

    /// The revision that pods should have.
    fn update_revision(&self) -> Option<&str> {
        self.observed.stateful_set.as_ref()?.status.as_ref()?.update_revision.as_deref()
    }
}
