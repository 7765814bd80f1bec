//! Switchovers that are no part of another change: one that a person asks for, and one from a leader that is
//! cordoned, not Ready or terminating.
//!
//! A request is copied into the record, its annotation is removed, and only then does it begin. So it is carried out
//! exactly once, even if the operator crashes.

use jiff::SignedDuration;
use quorate_common::{NewEvent, conditions::whole_seconds};
use quorate_core::text::clip;

use super::{Activity, Planner, Step};
use crate::{
    crd::{Cause, JobType, Phase, Purpose, Switchover},
    keys,
    observe::{JobState, Member},
    roster::Priority,
};

/// The annotation value that lets the operator choose. It cannot be a pod's name, which always ends in a number.
const ANY: &str = "any";
/// How long a request may wait.
const REQUEST_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_NAME: usize = 253;

impl<'a> Planner<'a> {
    /// Handles a switchover request or a leader that should move. Returns whether it has started an operation.
    pub(super) fn switch_over(&mut self) -> bool {
        let operation = self.plan.intent.membership.operation.as_ref();
        if operation.is_some_and(|operation| operation.purpose == Purpose::Switchover) {
            return false;
        }
        let asked = self.group.metadata.annotations.as_ref().and_then(|annotations| annotations.get(keys::SWITCHOVER));
        match (self.plan.intent.switchover.as_ref().map(|it| it.phase), asked) {
            (Some(Phase::Running), _) => self.conclude(Phase::Failed, "the spec no longer allows it".to_owned()),
            (_, Some(asked)) => self.record_request(asked.trim()),
            (Some(Phase::Pending), None) => return self.answer_request(),
            _ => return self.hand_over_unasked(),
        }
        false
    }

    fn record_request(&mut self, asked: &str) {
        let target = Some(clip(asked, LONGEST_NAME)).filter(|name| !name.is_empty() && name != ANY);
        let is_noted = |it: &Switchover| it.phase == Phase::Pending && it.target == target;
        if !self.plan.intent.switchover.as_ref().is_some_and(is_noted) {
            self.plan.intent.switchover = Some(self.note(Cause::Request, target));
        }
        self.acts.push(Step::annotate(keys::SWITCHOVER, None));
        self.plan.progress = Some(Activity::AboutToSwitch);
    }

    fn answer_request(&mut self) -> bool {
        let obstacle = if self.group.action(JobType::Switchover).is_none() {
            Some("the spec has no membershipReconfiguration.switchoverAction, or no roles and roleProbe".to_owned())
        } else if !self.is_free() {
            let busy = "the group is stopped, or is being founded, scaled, repaired or handed over; ask again when it is Ready";
            Some(busy.to_owned())
        } else if self.plan.intent.switchover.as_ref().is_some_and(|it| self.age(it) >= REQUEST_LIFETIME) {
            Some("the group did not come to rest in five minutes; ask again when it is Ready".to_owned())
        } else {
            self.rivals().map(|rivals| rivals.to_string())
        };
        if let Some(obstacle) = obstacle {
            self.conclude(Phase::Refused, obstacle);
            return false;
        }
        if !self.may_start_job() || (self.acting_leader().is_none() && self.roster.is_in_flux()) {
            self.plan.progress = Some(Activity::AboutToSwitch);
            return false;
        }
        match (self.acting_leader(), self.chosen_targets()) {
            (None, _) => self.conclude(Phase::Refused, "the group has no leader to hand over".to_owned()),
            (Some(leader), _) if self.named_target() == Some(&leader.name) => {
                self.conclude(Phase::Succeeded, format!("{} already leads", leader.name));
            }
            (_, Err(unfit)) => self.conclude(Phase::Refused, unfit),
            (Some(leader), Ok(_)) => return self.begin(leader),
        }
        false
    }

    fn hand_over_unasked(&mut self) -> bool {
        let Some((leader, cause)) = self.departing_leader() else { return false };
        let has_room = match cause.is_urgent() {
            true => self.plan.intent.is_initialized() && self.can_interrupt(),
            false => self.is_free(),
        };
        let has_target = self.switchover_targets().iter().any(|it| cause.is_urgent() || !self.is_cordoned(it));
        if self.group.action(JobType::Switchover).is_none() || !has_room || !has_target {
            return false;
        }
        if !self.may_act() || (!cause.is_urgent() && !self.may_start_job()) {
            self.plan.progress = Some(Activity::AboutToSwitch);
            return false;
        }
        self.interrupt();
        self.plan.intent.switchover = Some(self.note(cause, None));
        self.begin(leader)
    }

    pub(super) fn age(&self, record: &Switchover) -> SignedDuration {
        self.observed.now.duration_since(record.last_transition_time.0)
    }

    fn is_free(&self) -> bool {
        let record = &self.plan.intent;
        let is_busy = record.membership.operations().next().is_some() || self.replaced().is_some();
        record.is_initialized() && !is_busy && self.is_at_size()
    }

    fn begin(&mut self, leader: &Member) -> bool {
        let now = whole_seconds(self.observed.now);
        if let Some(record) = &mut self.plan.intent.switchover {
            let to = record.target.as_deref().unwrap_or("the best candidate");
            let why = match record.cause {
                Cause::Request => "as asked",
                Cause::Cordon => "because its node is cordoned",
                Cause::NotReady => "because it is not Ready",
                Cause::Termination => "because its pod is terminating",
            };
            record.from_uid = Some(leader.uid.clone());
            record.message = format!("{} hands over to {to}, {why}", leader.name);
            (record.phase, record.from, record.last_transition_time) = (Phase::Running, Some(leader.name.clone()), now);
            self.plan.events.push(NewEvent::normal("SwitchoverStarted", &record.message));
        }
        self.drive(self.operation(Purpose::Switchover, leader.ordinal));
        true
    }

    /// The pods that this switchover may go to, best first, or why there is none.
    pub(super) fn chosen_targets(&self) -> Result<Vec<&'a Member>, String> {
        let mut targets = self.switchover_targets();
        targets.retain(|it| !self.is_ruled_out(it) && self.named_target().is_none_or(|name| *name == it.name));
        match self.named_target() {
            _ if !targets.is_empty() => Ok(targets),
            Some(name) => Err(format!("{name} {}", self.unfitness(name))),
            None => Err("no other member is a healthy voter on a node that is not cordoned".to_owned()),
        }
    }

    fn unfitness(&self, name: &str) -> String {
        let ordinal = self.plan.intent.membership.joined().find(|ordinal| self.group.pod_name(*ordinal) == name);
        let Some(ordinal) = ordinal else {
            return format!("is not a member; name a pod of this group, or give `{ANY}`");
        };
        let Some(pod) = self.roster.member(ordinal).filter(|pod| pod.is_ready()) else {
            return "is not Ready".to_owned();
        };
        match self.roster.priority(pod) {
            _ if ordinal >= self.group.spec.replicas => "is about to leave",
            Priority::NonVoter => "has a role that cannot vote",
            Priority::NoRole | Priority::UnknownRole => "has no role",
            _ if pod.doubted => "has an engine that does not answer",
            _ => "is on a cordoned node, and would have to hand over again",
        }
        .to_owned()
    }

    fn named_target(&self) -> Option<&String> {
        self.plan.intent.switchover.as_ref()?.target.as_ref()
    }

    pub(super) fn is_cordoned(&self, pod: &Member) -> bool {
        self.observed.around.machines.is_cordoned(pod.machine.as_deref())
    }

    fn is_ruled_out(&self, pod: &Member) -> bool {
        self.is_cordoned(pod) && !self.plan.intent.switchover.as_ref().is_some_and(|it| it.cause.is_urgent())
    }

    /// Notes if the pod that led has given up the lead while it ran. An election after it stopped is no switchover.
    /// `job` is the state of the Job, once another pod leads.
    pub(super) fn watch_former_leader(&mut self, job: Option<JobState>) {
        let roster = self.roster;
        let Some(record) = &mut self.plan.intent.switchover else { return };
        let is_former = |pod: &&Member| {
            record.from.as_ref() == Some(&pod.name) && record.from_uid.as_ref().is_none_or(|uid| *uid == pod.uid)
        };
        let Some(pod) = roster.members.iter().find(is_former) else { return };
        let mut stops = pod.restarts.iter().filter(|it| it.stopped >= record.last_transition_time.0).peekable();
        let has_kept_running = stops.peek().is_none();
        let follows = roster.role(pod).is_some_and(|role| !role.is_leader) && stops.all(|it| it.started.is_none());
        // The agent of a pod on a silent machine may be out of reach, and then only the Job can tell.
        let job_says_so = has_kept_running && matches!(job, Some(JobState::Succeeded { .. }));
        record.stepped_down |= follows || job_says_so;
    }

    /// Records the result of a switchover once another pod leads.
    pub(super) fn conclude_handover(&mut self) {
        let is_cordoned = self.leader().is_some_and(|leader| self.is_ruled_out(leader));
        let elected = self.plan.intent.switchover.as_ref().filter(|it| !it.stepped_down).and_then(|it| it.from.clone());
        let leader = self.leader().map_or("no pod", |leader| &leader.name);
        if let Some(former) = elected {
            return self
                .conclude(Phase::Failed, format!("{leader} leads, but {former} was not seen to hand over to it"));
        }
        match self.named_target().filter(|name| *name != leader) {
            Some(name) => self.conclude(Phase::Failed, format!("{leader} took the lead, and not {name}")),
            None if is_cordoned => self.conclude(Phase::Failed, format!("{leader} took the lead, on a cordoned node")),
            None => self.conclude(Phase::Succeeded, format!("{leader} leads")),
        }
    }

    pub(super) fn conclude(&mut self, phase: Phase, message: String) {
        let (now, leader) = (whole_seconds(self.observed.now), self.leader().filter(|_| phase == Phase::Succeeded));
        let Some(record) = &mut self.plan.intent.switchover else { return };
        let event = if phase == Phase::Succeeded { NewEvent::normal } else { NewEvent::warning };
        self.plan.events.push(event(format!("Switchover{phase:?}"), message.clone()));
        (record.phase, record.message, record.last_transition_time) = (phase, message, now);
        record.to = leader.map(|leader| leader.name.clone());
    }

    fn note(&self, cause: Cause, target: Option<String>) -> Switchover {
        Switchover {
            cause,
            target,
            phase: Phase::Pending,
            from: None,
            from_uid: None,
            stepped_down: false,
            to: None,
            message: "waiting for the agents to answer".to_owned(),
            last_transition_time: whole_seconds(self.observed.now),
        }
    }
}
