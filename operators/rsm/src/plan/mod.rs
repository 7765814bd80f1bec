//! Decides what to do next. Everything here is a pure function of the spec, the record and what was observed.

mod backups;
mod budget;
mod children;
mod claims;
mod departure;
mod findings;
mod health;
mod interruption;
mod jobs;
mod operation;
mod password;
mod record;
mod repair;
mod replacement;
mod restore;
mod rollout;
mod scaling;
mod switchover;
#[cfg(test)]
mod tests;

use quorate_backup_controller::crd::HolderKind;
use quorate_common::reconcile::{self, StepId};

pub(crate) use backups::situation as backup_situation;
pub(crate) use children::{first_children, names as child_names, teardown};
pub(crate) use findings::{Activity, Problem};
pub(crate) use record::Record;
pub(crate) use replacement::candidates;
pub(crate) use restore::claims_to_read as claims_of_restore;

use crate::{
    crd::Status,
    group::Group,
    keys,
    observe::{Observed, Rsm},
    reconciler::Groups,
    resources::{secret::NewSecret, stateful_set::Workload},
    roster::Roster,
};

/// One round of polls can go unanswered on a busy node, and that is not worth a Warning.
pub(crate) const SILENT_ROUNDS_TO_REPORT: u32 = 3;

pub(crate) type Plan = reconcile::Plan<Groups>;
type Step = reconcile::Step<NewSecret>;

/// Returns the plan for an RSM that is paused or invalid. It changes nothing, except that it keeps the PVCs safe.
pub(crate) fn idle(rsm: &Rsm, status: &Status, observed: &Observed) -> Plan {
    let mut plan = Plan::new(Record::of(status));
    claims::release_kept(&mut plan, rsm, observed);
    backups::plan(&mut plan, rsm, false, observed);
    plan
}

/// Returns the plan for an RSM whose spec is valid.
pub(crate) fn plan(rsm: &Rsm, group: &Group, status: &Status, observed: &Observed) -> Plan {
    let mut plan = Plan::new(Record::of(status));
    if let Some(foreign) = observed.children.made_by_another_operator(group.uid) {
        return plan.with_problems([foreign]);
    }
    let mut workload = Workload::new(group, observed.stateful_set.as_ref(), plan.intent.is_initialized());
    let obstacle = restore::obstacle(group, &workload, observed);
    backups::plan(&mut plan, rsm, obstacle.is_none(), observed);
    let holder = plan.intent.backup.holds_back_changes();
    plan.problems.extend(obstacle.filter(|_| holder.is_some_and(|it| it.kind == HolderKind::Restore)));
    if holder.is_some() || status.replacement.as_ref().is_some_and(|replacement| replacement.is_under_way()) {
        workload.hold_rolling_update();
    }
    let mut planner = Planner {
        group,
        status,
        observed,
        roster: Roster { spec: group.spec, members: &observed.members, now: observed.now },
        workload,
        is_synced: false,
        essential: Vec::new(),
        acts: Vec::new(),
        replacement_steps: Vec::new(),
        plan: Plan { finalizer: Some(keys::FINALIZER), ..plan },
    };
    planner.restore();
    let is_restoring = planner.is_restoring();
    if !is_restoring {
        planner.initialize();
    }
    planner.is_synced = planner.is_stateful_set_synced();
    let replacing = if is_restoring { None } else { planner.replace() };
    if !is_restoring && !planner.switch_over() {
        planner.scale();
    }
    planner.roll_out();
    planner.remove_stranded_pods();
    if !is_restoring {
        planner.delete_claims();
    }
    if let Some(progress) = replacing {
        planner.report_replacement(progress);
    }

    planner.report_holder();
    planner.own_claims();
    planner.update_claims();
    planner.converge_children();
    planner.report_jobs_that_cannot_start();
    planner.tidy_jobs();
    planner.cancel_deletions();
    for step in std::mem::take(&mut planner.acts) {
        planner.plan.steps.add_after(&planner.essential, step);
    }
    planner.plan.steps.add_chain(&planner.essential, std::mem::take(&mut planner.replacement_steps));
    let rivals = planner.rivals();
    planner.plan.problems.extend(rivals);
    if observed.silent_rounds >= SILENT_ROUNDS_TO_REPORT {
        planner.plan.problems.push(Problem::AgentsUnreachable { port: group.settings.probe_port() });
    }
    planner.plan
}

/// Builds a plan. Each file of this module adds the methods of one feature.
struct Planner<'a> {
    group: &'a Group<'a>,
    status: &'a Status,
    observed: &'a Observed,
    roster: Roster<'a>,
    workload: Workload,
    /// Whether the StatefulSet's controller has acted on all that the stored record and the spec ask of it.
    is_synced: bool,
    /// The writes that the pods need in order to work. The StatefulSet and the `acts` depend on them.
    essential: Vec<StepId>,
    /// The steps that change the group, such as a Job or a pod's deletion. They run after the children are written.
    acts: Vec<Step>,
    /// The steps of a replacement, each of which also needs those before it.
    replacement_steps: Vec<Step>,
    plan: Plan,
}

impl Planner<'_> {
    /// Whether it is safe to start a Job or delete a pod: the observation is current, and nothing is in conflict.
    fn may_act(&self) -> bool {
        self.is_synced && self.observed.roles_are_fresh && !self.observed.lacks_secret && self.rivals().is_none()
    }

    fn rivals(&self) -> Option<Problem> {
        let rivals: Vec<_> = self.roster.rivals().iter().map(|member| member.name.clone()).collect();
        (!rivals.is_empty()).then_some(Problem::RivalLeaders(rivals))
    }

    /// The revision that pods should have.
    fn update_revision(&self) -> Option<&str> {
        self.observed.stateful_set.as_ref()?.status.as_ref()?.update_revision.as_deref()
    }
}
