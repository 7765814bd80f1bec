//! Switchovers that are no part of another change: one that a person asks for, and one away from a cordoned node.
//!
//! A request is copied into the record, its annotation is removed, and only then does it begin. So it is carried out
//! exactly once, even if the operator crashes.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use quorate_common::NewEvent;
use quorate_core::text::clip;

use super::{Activity, Planner, Step};
use crate::{
    crd::{Cause, JobType, Phase, Purpose, Switchover},
    keys,
    observe::Member,
    roster::Priority,
};

/// The annotation value that lets the operator choose. It cannot be a pod's name, which always ends in a number.
const ANY: &str = "any";
/// How long a leader stays on a cordoned node after a failed switchover, and how long a request may wait.
const REST: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_NAME: usize = 253;

impl<'a> Planner<'a> {
    /// Handles a switchover request or a leader on a cordoned node. Returns whether it has started an operation.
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
            _ => return self.leave_cordoned_node(),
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
            let busy = "the group is stopped, or is being founded, scaled or handed over; ask again when it is Ready";
            Some(busy.to_owned())
        } else if self.plan.intent.switchover.as_ref().is_some_and(|it| self.age(it) >= REST) {
            Some("the group did not come to rest in five minutes; ask again when it is Ready".to_owned())
        } else {
            self.rivals().map(|rivals| rivals.to_string())
        };
        if let Some(obstacle) = obstacle {
            self.conclude(Phase::Refused, obstacle);
            return false;
        }
        if !self.may_start_job() || (self.leader().is_none() && self.roster.is_in_flux()) {
            self.plan.progress = Some(Activity::AboutToSwitch);
            return false;
        }
        match (self.leader(), self.chosen_targets()) {
            (None, _) => self.conclude(Phase::Refused, "the group has no leader to hand over".to_owned()),
            (Some(leader), _) if self.named_target() == Some(&leader.name) => {
                self.conclude(Phase::Succeeded, format!("{} already leads", leader.name));
            }
            (_, Err(unfit)) => self.conclude(Phase::Refused, unfit),
            (Some(leader), Ok(_)) => return self.begin(leader),
        }
        false
    }

    fn leave_cordoned_node(&mut self) -> bool {
        let Some(leader) = self.leader().filter(|leader| self.is_cordoned(leader)) else { return false };
        // A switchover also counts as failed if the engine handed the leadership straight back.
        let was_in_vain = |last: &Switchover| {
            last.cause == Cause::Cordon
                && (last.phase == Phase::Failed || last.from.as_ref() == Some(&leader.name))
                && self.age(last) < REST
        };
        if self.group.action(JobType::Switchover).is_none()
            || !self.is_free()
            || self.plan.intent.switchover.as_ref().is_some_and(was_in_vain)
            || self.switchover_targets().iter().all(|target| self.is_cordoned(target))
        {
            return false;
        }
        if !self.may_start_job() {
            self.plan.progress = Some(Activity::AboutToSwitch);
            return false;
        }
        self.plan.intent.switchover = Some(self.note(Cause::Cordon, None));
        self.begin(leader)
    }

    fn age(&self, record: &Switchover) -> SignedDuration {
        self.observed.now.duration_since(record.last_transition_time.0)
    }

    fn is_free(&self) -> bool {
        let record = &self.plan.intent;
        record.is_initialized() && record.membership.operation.is_none() && self.is_at_size()
    }

    fn begin(&mut self, leader: &Member) -> bool {
        let now = self.whole_seconds();
        if let Some(record) = &mut self.plan.intent.switchover {
            let to = record.target.as_deref().unwrap_or("the best candidate");
            let why = if record.cause == Cause::Cordon { "because its node is cordoned" } else { "as asked" };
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
        targets.retain(|it| !self.is_cordoned(it) && self.named_target().is_none_or(|name| *name == it.name));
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

    /// Records the result of a switchover once another pod leads.
    pub(super) fn conclude_handover(&mut self) {
        let is_cordoned = self.leader().is_some_and(|leader| self.is_cordoned(leader));
        let leader = self.leader().map_or("no pod", |leader| &leader.name);
        match self.named_target().filter(|name| *name != leader) {
            Some(name) => self.conclude(Phase::Failed, format!("{leader} took the lead, and not {name}")),
            None if is_cordoned => self.conclude(Phase::Failed, format!("{leader} took the lead, on a cordoned node")),
            None => self.conclude(Phase::Succeeded, format!("{leader} leads")),
        }
    }

    pub(super) fn conclude(&mut self, phase: Phase, message: String) {
        let (now, leader) = (self.whole_seconds(), self.leader().filter(|_| phase == Phase::Succeeded));
        let Some(record) = &mut self.plan.intent.switchover else { return };
        let event = if phase == Phase::Succeeded { NewEvent::normal } else { NewEvent::warning };
        self.plan.events.push(event(format!("Switchover{phase:?}"), message.clone()));
        (record.phase, record.message, record.last_transition_time) = (phase, message, now);
        record.to = leader.map(|leader| leader.name.clone());
    }

    fn note(&self, cause: Cause, target: Option<String>) -> Switchover {
        let (message, last_transition_time) = ("waiting for the agents to answer".to_owned(), self.whole_seconds());
        Switchover { cause, target, phase: Phase::Pending, from: None, to: None, message, last_transition_time }
    }

    /// Returns the current time in whole seconds, as the API server stores it.
    fn whole_seconds(&self) -> Time {
        Time(Timestamp::from_second(self.observed.now.as_second()).unwrap_or_default())
    }
}
