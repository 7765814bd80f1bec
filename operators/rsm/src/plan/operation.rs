//! Advances the open operation: handles its Job's result, undoes it if the spec has changed back, or starts a Job.
//!
//! ```text
//! Join        pod Running ─▶ member-join ─▶ log-sync ─▶ promote ─▶ role reported
//! Leave       switchover, if it leads ─▶ member-leave
//! Update      switchover
//! Switchover  switchover
//! ```

use jiff::SignedDuration;
use quorate_common::{NewEvent, replacement};

use super::{Activity, Planner, Problem, Step};
use crate::{
    crd::{JobType, MemberUpdateStrategy, Operation, Ordinal, Phase, Purpose},
    observe::{JobState, Member},
    resources::job,
};

const SWITCHOVER_TRIES: i32 = 3;
/// How long after a switchover Job's success another pod may take to lead, beyond the time that labels take.
const HANDOVER_TIME: SignedDuration = SignedDuration::from_secs(20);

impl Operation {
    /// The same operation at the first attempt of `step`.
    fn at(self, step: Option<JobType>) -> Self {
        Self { step, attempt: 1, job_name: None, failed: false, failure: None, ..self }
    }
}

impl<'a> Planner<'a> {
    /// A new operation, at its first step.
    pub(super) fn operation(&self, purpose: Purpose, ordinal: Ordinal) -> Operation {
        Operation {
            purpose,
            ordinal,
            step: if purpose == Purpose::Join { self.join_step_after(None) } else { Some(JobType::Switchover) },
            attempt: 1,
            generation: self.group.generation,
            job_name: None,
            failed: false,
            failure: None,
            committed: false,
            stale_pod_uid: None,
        }
    }

    pub(super) fn drive(&mut self, operation: Operation) {
        let next = self.advance(operation);
        self.record(next);
    }

    pub(super) fn record(&mut self, operation: Option<Operation>) {
        if let Some(operation) = operation.as_ref().filter(|_| self.size() > 0) {
            self.plan.progress = Some(self.describe(operation));
        }
        self.plan.intent.membership.operation = operation;
    }

    /// Advances the operation by one step and returns it, or `None` once it is over.
    fn advance(&mut self, mut operation: Operation) -> Option<Operation> {
        let job = operation.job_name.as_ref().and_then(|name| self.observed.job(name));
        let switching = operation.step == Some(JobType::Switchover);
        let handed_over = switching && self.leader().is_some_and(|leader| leader.ordinal != operation.ordinal);
        let timeout = HANDOVER_TIME.saturating_add(self.group.spec.settling_time());
        if operation.purpose == Purpose::Switchover {
            self.watch_former_leader(job.map(|job| job.state).filter(|_| handed_over));
        }

        // Whatever the spec says now, a running Job finishes first, and what it did is recorded.
        match job.map(|job| job.state).filter(|_| !operation.failed) {
            Some(JobState::Running) => return Some(operation),
            Some(JobState::Succeeded { .. }) if !switching || handed_over => {
                self.announce(&operation, NewEvent::normal, "succeeded");
                return self.complete_step(operation);
            }
            Some(JobState::Succeeded { .. }) if !self.is_wanted(&operation) => {}
            Some(JobState::Succeeded { at }) if self.observed.now.duration_since(at) < timeout => {
                return Some(operation);
            }
            Some(JobState::Succeeded { .. }) => self.fail(&mut operation, "succeeded, but no other pod took the lead"),
            Some(JobState::Failed) => self.fail(&mut operation, "failed"),
            None => {}
        }
        // The end of the log may arrive after the Job's result. A new operator process does not have it.
        if let Some(job) = job.filter(|job| job.failure.is_some() || operation.failure.is_none()) {
            operation.failure = job.describe_failure().filter(|_| operation.failed && job.state == JobState::Failed);
        }

        if !self.is_wanted(&operation) {
            self.turn_back(operation)
        } else if !operation.failed {
            self.start_step(operation)
        } else if handed_over || self.is_best_effort(&operation) {
            self.complete_step(operation)
        } else if operation.purpose == Purpose::Switchover && operation.attempt >= SWITCHOVER_TRIES {
            // The group is as healthy as before, so the switchover just fails and blocks nothing.
            let job = operation.job_name.unwrap_or_default();
            let failure = operation.failure.map(|failure| format!("; {failure}")).unwrap_or_default();
            let message = format!("the leader stayed through {SWITCHOVER_TRIES} tries; look at Job {job}{failure}");
            self.conclude(Phase::Failed, message);
            None
        } else {
            Some(self.retry_or_halt(operation, job.is_none()))
        }
    }

    fn is_wanted(&self, operation: &Operation) -> bool {
        let spec = self.group.spec;
        spec.replicas > 0
            && match operation.purpose {
                Purpose::Join => operation.ordinal < spec.replicas,
                Purpose::Leave if self.is_given_up(operation.ordinal) => true,
                Purpose::Leave => operation.ordinal >= spec.replicas && self.group.has_any(&JobType::LEAVE),
                Purpose::Switchover => self.group.action(JobType::Switchover).is_some(),
                Purpose::Update => {
                    // Until the StatefulSet's status is current, its revision cannot be trusted.
                    let is_outdated = |pod: &Member| !self.is_synced || Some(&*pod.revision) != self.update_revision();
                    spec.member_strategy().is_some()
                        && self.group.action(JobType::Switchover).is_some()
                        && self.is_at_size()
                        && self.roster.member(operation.ordinal).is_some_and(is_outdated)
                }
            }
    }

    fn is_given_up(&self, ordinal: Ordinal) -> bool {
        self.replaced() == Some((ordinal, replacement::Phase::Leaving))
    }

    /// Drops an operation that has changed nothing yet, and otherwise reverses it. Actions are idempotent, so it does
    /// not matter how far a failed one got.
    fn turn_back(&self, operation: Operation) -> Option<Operation> {
        if !operation.committed {
            return None;
        }
        let opposite = match operation.purpose {
            // A stopped group runs no Job, and picks the operation up when it starts again.
            _ if self.group.spec.replicas == 0 => return Some(operation),
            Purpose::Join if self.group.has_any(&JobType::LEAVE) => Purpose::Leave,
            Purpose::Leave if operation.ordinal < self.group.spec.replicas => Purpose::Join,
            _ => return None,
        };
        Some(Operation { committed: true, ..self.operation(opposite, operation.ordinal) })
    }

    fn retry_or_halt(&mut self, operation: Operation, job_is_deleted: bool) -> Operation {
        let (step, attempt) = (operation.step, operation.attempt);
        if operation.generation != self.group.generation {
            return Operation { generation: self.group.generation, ..operation.at(step) };
        }
        if job_is_deleted || (step == Some(JobType::Switchover) && attempt % SWITCHOVER_TRIES != 0) {
            return Operation { attempt: attempt.saturating_add(1), ..operation.at(step) };
        }
        if let (Some(step), Some(job)) = (step, operation.job_name.clone()) {
            let (pod, failure) = (self.group.pod_name(operation.ordinal), operation.failure.clone());
            self.plan.problems.push(Problem::JobFailed { step, pod, job, failure });
        }
        operation
    }

    fn complete_step(&mut self, operation: Operation) -> Option<Operation> {
        match (operation.purpose, operation.step) {
            (Purpose::Join, step) => Some(operation.at(self.join_step_after(step))),
            (Purpose::Leave, Some(JobType::Switchover)) => Some(operation.at(Some(JobType::MemberLeave))),
            (Purpose::Leave, _) if self.is_given_up(operation.ordinal) => {
                self.mark_given_up(operation.ordinal);
                None
            }
            (Purpose::Leave, _) => {
                self.mark_left(operation.ordinal);
                None
            }
            (Purpose::Switchover, _) => {
                self.conclude_handover();
                None
            }
            (Purpose::Update, _) => {
                if self.is_best_effort(&operation) {
                    self.plan.intent.membership.switchover_tried_for = self.update_revision().map(str::to_owned);
                }
                None
            }
        }
    }

    fn start_step(&mut self, operation: Operation) -> Option<Operation> {
        if operation.purpose == Purpose::Join {
            return self.start_join_step(operation);
        }
        if operation.purpose == Purpose::Switchover {
            return self.start_handover(operation);
        }
        // An operation that has done nothing yet is chosen afresh on each pass, as the best leaver may change.
        let begun = operation.committed || operation.attempt > 1 || operation.job_name.is_some();
        match self.next_job(&operation) {
            Err(problem) if !self.is_best_effort(&operation) => self.hold(problem),
            _ if !self.may_start_job() => {}
            Ok(Some((job, leader, target))) => return self.start_job(operation, job, leader, target),
            Ok(None) | Err(_) => return self.complete_step(operation),
        }
        begun.then_some(operation)
    }

    fn start_handover(&mut self, operation: Operation) -> Option<Operation> {
        if !self.may_start_job() {
            return Some(operation);
        }
        let obstacle = match (self.acting_leader(), self.chosen_targets()) {
            (Some(leader), _) if leader.ordinal != operation.ordinal => return self.complete_step(operation),
            (Some(leader), Ok(targets)) => {
                let target = in_turn(&targets, operation.attempt)?.ordinal;
                return self.start_job(operation, JobType::Switchover, leader, target);
            }
            (None, _) if self.roster.is_in_flux() => return Some(operation),
            (None, _) => "the group has lost its leader".to_owned(),
            (_, Err(unfit)) => unfit,
        };
        self.conclude(Phase::Failed, obstacle);
        None
    }

    /// Returns the next Job of a leave or an update, with the leader and the target. An update may need none.
    fn next_job(&self, operation: &Operation) -> Result<Option<(JobType, &'a Member, Ordinal)>, Problem> {
        let leader = self.check_health(operation.purpose, operation.ordinal)?;
        let can_switch = self.group.action(JobType::Switchover).is_some();
        if leader.ordinal == operation.ordinal && !can_switch && self.is_given_up(leader.ordinal) {
            return Err(Problem::NoSwitchoverTarget(leader.name.clone()));
        }
        if leader.ordinal != operation.ordinal || !can_switch {
            let is_leaving = operation.purpose == Purpose::Leave;
            return Ok(is_leaving.then_some((JobType::MemberLeave, leader, operation.ordinal)));
        }
        let attempt = if operation.step == Some(JobType::Switchover) { operation.attempt } else { 1 };
        match in_turn(&self.switchover_targets(), attempt) {
            Some(target) => Ok(Some((JobType::Switchover, leader, target.ordinal))),
            None => Err(Problem::NoSwitchoverTarget(leader.name.clone())),
        }
    }

    fn start_join_step(&mut self, operation: Operation) -> Option<Operation> {
        let ordinal = operation.ordinal;
        let Some(pod) = self.roster.member(ordinal).filter(|pod| !pod.is_terminating()) else { return Some(operation) };
        if operation.stale_pod_uid.as_ref() == Some(&pod.uid) {
            self.acts.push(pod.delete("it has left the group, and joins again as a fresh pod"));
            return Some(operation);
        }
        let Some(step) = operation.step else {
            if !self.roster.is_up(pod) || (self.group.action(JobType::Promote).is_some() && !self.roster.may_vote(pod))
            {
                return Some(operation);
            }
            self.mark_joined(ordinal);
            return None;
        };
        if self.group.action(step).is_none() {
            return self.complete_step(operation);
        }
        match self.check_health(Purpose::Join, ordinal) {
            Ok(leader) if pod.running && self.may_start_job() => {
                return self.start_job(operation, step, leader, ordinal);
            }
            Ok(_) => {}
            Err(problem) => self.hold(problem),
        }
        Some(operation)
    }

    /// Names the Job in the record and creates it. If it was named before and is missing, it gets the same name.
    fn start_job(&mut self, operation: Operation, job: JobType, leader: &Member, target: Ordinal) -> Option<Operation> {
        let operation = if operation.step == Some(job) { operation } else { operation.at(Some(job)) };
        let Some(action) = self.group.action(job) else { return self.complete_step(operation) };
        let is_taken =
            |name: &str| self.observed.job(name).is_some() || self.observed.foreign_jobs.iter().any(|it| it == name);
        let name = operation.job_name.clone().filter(|name| !is_taken(name));
        let name = name.unwrap_or_else(|| job::name(self.group, &operation, job, is_taken));

        let order =
            job::Order { name: name.clone(), job, action, purpose: operation.purpose, leader: leader.ordinal, target };
        self.acts.push(Step::Create(job::job(self.group, order)));
        let committed = operation.committed || job != JobType::Switchover;
        Some(Operation { job_name: Some(name), committed, ..operation })
    }

    /// The first configured step of a join that comes after `done`.
    fn join_step_after(&self, done: Option<JobType>) -> Option<JobType> {
        let position = JobType::JOIN.iter().position(|step| Some(*step) == done).map_or(0, |position| position + 1);
        JobType::JOIN.into_iter().skip(position).find(|step| self.group.action(*step).is_some())
    }

    fn is_best_effort(&self, operation: &Operation) -> bool {
        let parallel = self.group.spec.member_strategy() == Some(MemberUpdateStrategy::Parallel);
        parallel && operation.purpose == Purpose::Update
    }

    fn fail(&mut self, operation: &mut Operation, how: &str) {
        self.announce(operation, NewEvent::warning, how);
        operation.failed = true;
    }

    fn announce(&mut self, operation: &Operation, event: fn(String, String) -> NewEvent, result: &str) {
        if let (Some(step), Some(job)) = (operation.step, &operation.job_name) {
            let pod = self.group.pod_name(operation.ordinal);
            self.plan.events.push(event(step.event_reason(), format!("Job {job} for {pod} {result}")));
        }
    }

    fn describe(&self, operation: &Operation) -> Activity {
        let pod = self.group.pod_name(operation.ordinal);
        let is_running = self.roster.member(operation.ordinal).is_some_and(|pod| pod.running);
        let stage = match (operation.step, &operation.job_name) {
            (_, Some(job)) => format!("Job {job}"),
            _ if operation.purpose == Purpose::Join && !is_running => "waiting for its pod to run".to_owned(),
            (Some(step), None) => format!("{step} is next"),
            (None, None) => "waiting for it to report its role".to_owned(),
        };
        match operation.purpose {
            Purpose::Join => Activity::Joining { pod, stage },
            Purpose::Leave => Activity::Leaving { pod, stage },
            Purpose::Update => Activity::HandingOver { pod, stage },
            Purpose::Switchover => Activity::SwitchingOver { pod, stage },
        }
    }
}

/// Returns the target for this attempt of a switchover. Each attempt goes to the next candidate.
fn in_turn<'a>(targets: &[&'a Member], attempt: i32) -> Option<&'a Member> {
    let tried = usize::try_from(attempt.saturating_sub(1)).unwrap_or(0);
    targets.get(tried.checked_rem(targets.len())?).copied()
}
