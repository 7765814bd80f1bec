//! Takes a replacement from one phase to the next.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;
use jiff::SignedDuration;
use quorate_core::text::clip;

use super::{Candidate, Engine, Outcome, Phase, REBUILD, Replacement, Situation, Verdict};
use crate::{
    NewEvent,
    child::kinds::CLAIM,
    conditions::whole_seconds,
    health::Cause,
    machines::{OUT_OF_SERVICE, Volume},
    reconcile::Step,
    workload::PodInfo,
};

const RECHECK: Duration = Duration::from_secs(5);
/// How long a request waits for the engine's answer. It must not take effect long after the person has moved on.
const REQUEST_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
/// How long a replaced member may have no pod before a lost member with a lower ordinal goes first.
const CREATION_TIME: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_NAME: usize = 253;
const BLOCKED: &str = "ReplacementBlocked";

pub(super) struct Planner<'a, O, E, A> {
    situation: &'a Situation<'a, O>,
    engine: &'a E,
    outcome: Outcome<A>,
}

impl<'a, O, E: Engine, A> Planner<'a, O, E, A> {
    pub(super) fn new(situation: &'a Situation<'a, O>, engine: &'a E) -> Self {
        let (record, steps, events) = (situation.record.cloned(), Vec::new(), Vec::new());
        let outcome = Outcome { record, steps, events, progress: None, problem: None, requeue_after: None };
        Self { situation, engine, outcome }
    }

    pub(super) fn plan(mut self) -> Outcome<A> {
        let open = self.situation.record.filter(|record| !record.is_over());
        let request = self.situation.metadata.annotations.as_ref().and_then(|all| all.get(REBUILD));
        match (request, open) {
            (Some(pod), _) => self.take_request(clip(pod.trim(), LONGEST_NAME), open),
            (None, Some(record)) => self.advance(record),
            (None, None) => self.notice_loss(),
        }
        let open = self.outcome.record.as_ref().filter(|record| !record.is_over());
        if open.is_some() || !self.situation.volumes.is_empty() {
            self.outcome.requeue_after = Some(RECHECK);
        }
        let active = open.filter(|record| record.is_under_way() || record.lost_node.is_none());
        self.outcome.progress = active.map(|record| Cause::new("Replacing", &record.message));
        self.outcome
    }

    /// Copies a request into the record and removes its annotation. The rebuild begins only when both are done, so it
    /// is carried out once even if the operator crashes.
    fn take_request(&mut self, pod: String, open: Option<&Replacement>) {
        self.outcome.steps.push(Step::annotate(REBUILD, None));
        match open {
            Some(it) if it.pod == pod && it.phase == Phase::Pending && it.lost_node.is_none() => {}
            // A person may start again with a member that never finishes joining.
            Some(it) if it.is_under_way() && (it.pod != pod || it.phase != Phase::Joining) => {
                let message = format!("{pod} is not rebuilt, because {} is being replaced; ask again later", it.pod);
                self.outcome.events.push(NewEvent::warning("ReplacementRefused", message));
            }
            _ => self.open(format!("{pod} is about to be rebuilt"), pod, None),
        }
    }

    fn notice_loss(&mut self) {
        if let Some(&(member, machine)) = self.lost().first() {
            self.open_for_loss(member, machine);
        }
    }

    fn open_for_loss(&mut self, member: &Candidate<O>, machine: &str) {
        let message = format!("the volume of {} was on node {machine}, which is gone", member.name);
        self.open(message, member.name.clone(), Some(machine.to_owned()));
    }

    fn open(&mut self, message: String, pod: String, lost_node: Option<String>) {
        let (phase, claims, last_transition_time) =
            (Phase::Pending, BTreeMap::new(), whole_seconds(self.situation.now));
        self.outcome.record = Some(Replacement { pod, lost_node, phase, claims, message, last_transition_time });
    }

    fn advance(&mut self, record: &Replacement) {
        let pod = &record.pod;
        let Some(member) = self.situation.candidates.iter().find(|it| it.name == *pod) else {
            let names = self.situation.candidates.iter().map(|it| &it.name).join(", ");
            return match (record.phase, &record.lost_node) {
                (Phase::Pending, None) => self.enter(Phase::Refused, format!("{pod:?} is not one of {names}")),
                _ => self.enter(Phase::Cancelled, format!("{pod} is no longer a member")),
            };
        };
        if !member.claims.iter().all(|claim| self.situation.volumes.contains_key(claim)) {
            return;
        }
        match (record.phase, &record.lost_node) {
            (Phase::Pending, None) => self.answer_request(record, member),
            (Phase::Pending, Some(_)) => self.wait_out_loss(record, member),
            (Phase::Leaving, _) if self.engine.has_left(pod) => {
                self.enter(Phase::Deleting, format!("{pod} has left, and its PVCs are being deleted"));
            }
            (Phase::Deleting, _) => self.delete(record, member),
            (Phase::Joining, _) => self.await_join(record, member),
            _ => {}
        }
    }

    fn answer_request(&mut self, record: &Replacement, member: &Candidate<O>) {
        let machine = member.pod.and_then(|pod| pod.machine.as_deref());
        let is_stuck = member.pod.is_some_and(|pod| pod.is_stuck_terminating(self.situation.now));
        let obstacle = if member.claims.is_empty() {
            "it has no PVC; delete the pod instead".to_owned()
        } else if let Some(machine) = machine.filter(|_| is_stuck || self.situation.machines.is_silent(machine)) {
            format!("it may still run on node {machine}; delete that Node or taint it {OUT_OF_SERVICE} first")
        } else {
            match self.engine.can_spare(&member.name) {
                _ if self.age(record) >= REQUEST_LIFETIME => {
                    "the request is over five minutes old; ask again".to_owned()
                }
                Verdict::Safe => return self.begin(member, "as requested"),
                Verdict::Unknown => return,
                Verdict::Unsafe(why) => why,
            }
        };
        self.enter(Phase::Refused, format!("{} is not rebuilt: {obstacle}", member.name));
    }

    fn wait_out_loss(&mut self, record: &Replacement, member: &Candidate<O>) {
        let pod = &member.name;
        if self.lost_with(member).is_none() {
            return self
                .enter(Phase::Cancelled, format!("{pod} is not replaced, because its volume is no longer lost"));
        }
        let problem = |reason, rest: &str| Some(Cause::new(reason, format!("{}; {rest}", record.message)));
        let Some(delay) = self.situation.settings.replace_after() else {
            self.outcome.problem = problem("VolumeLost", &format!("annotate this resource with {REBUILD}={pod}"));
            return;
        };
        let members = self.situation.candidates.iter().filter(|it| !it.claims.is_empty());
        let gone = members.clone().filter(|it| self.lost_with(it).is_some());
        let verdict = match self.engine.can_spare(pod) {
            // A mistake that deletes many Nodes is likelier than the loss of that many machines.
            _ if gone.count() * 2 > members.count() => Verdict::Unsafe(format!(
                "most of the members' nodes seem to be gone; if they are, annotate this resource with {REBUILD}={pod}"
            )),
            verdict => verdict,
        };
        match (verdict, self.lost_before(member)) {
            (Verdict::Safe, _) if self.age(record) >= delay => self.begin(member, "because its volume is lost"),
            (Verdict::Unsafe(_), Some((first, machine))) => self.open_for_loss(first, machine),
            (Verdict::Unsafe(why), None) if self.age(record) >= delay => {
                self.outcome.problem = problem(BLOCKED, &format!("it is not replaced, because {why}"));
            }
            _ => {
                let rest = format!("it is replaced once the node has been gone for {} seconds", delay.as_secs());
                self.outcome.problem = problem("VolumeLost", &rest);
            }
        }
    }

    fn begin(&mut self, member: &Candidate<O>, why: &str) {
        let message = format!("{} is being replaced, {why}", member.name);
        self.outcome.events.push(NewEvent::normal("ReplacementStarted", &message));
        self.enter(if E::NEEDS_LEAVE { Phase::Leaving } else { Phase::Deleting }, message);
        let claims = member.claims.iter().filter_map(|name| Some((name.clone(), self.volume(name)?.uid.clone())));
        let claims = claims.collect();
        if let Some(record) = &mut self.outcome.record {
            record.claims = claims;
        }
    }

    fn delete(&mut self, record: &Replacement, member: &Candidate<O>) {
        let pod = &member.name;
        let old =
            |(name, uid): (&String, &String)| Some((name.clone(), self.volume(name).filter(|it| it.uid == *uid)?));
        let old: Vec<_> = record.claims.iter().filter_map(old).collect();
        if old.is_empty() {
            return self.enter(Phase::Joining, format!("{pod} is joining with a new volume, and copying the data"));
        }
        let is_intact = old.len() == record.claims.len() && old.iter().all(|(_, volume)| !volume.is_terminating);
        // A member that has not left the group can simply carry on.
        let can_turn_back = is_intact && !E::NEEDS_LEAVE;
        match self.engine.can_spare(pod) {
            _ if can_turn_back && record.lost_node.is_some() && self.lost_with(member).is_none() => {
                self.enter(Phase::Cancelled, format!("{pod} is not replaced, because its volume is no longer lost"));
            }
            Verdict::Unknown => {}
            Verdict::Unsafe(why) if can_turn_back => self.enter(Phase::Cancelled, format!("{pod} is kept: {why}")),
            Verdict::Unsafe(why) => {
                self.outcome.problem = Some(Cause::new(BLOCKED, format!("the replacement of {pod} waits: {why}")));
            }
            Verdict::Safe => {
                let because = "its member is being replaced";
                let is_stopped = !self.engine.may_serve_alone(pod);
                let claims = old.iter().filter(|(_, volume)| is_stopped && !volume.is_terminating);
                let deletions =
                    claims.map(|(name, it)| Step::delete_version(CLAIM, name, &it.uid, &it.version, because));
                self.outcome.steps.extend(deletions);
                // Kubernetes keeps a PVC until no pod uses it.
                let user = member.pod.filter(|pod| !pod.is_terminating());
                self.outcome.steps.extend(user.map(|pod| pod.delete(because)));
            }
        }
    }

    fn await_join(&mut self, record: &Replacement, member: &Candidate<O>) {
        let is_not_created = member.pod.is_none() && self.age(record) >= CREATION_TIME;
        if let Some(machine) = self.lost_with(member) {
            self.open_for_loss(member, machine);
        } else if let Some((first, machine)) = self.lost_before(member).filter(|_| is_not_created) {
            self.open_for_loss(first, machine);
        } else if self.engine.has_joined(&member.name) {
            self.enter(Phase::Succeeded, format!("{} has been replaced", member.name));
        }
    }

    fn enter(&mut self, phase: Phase, message: String) {
        let event = match phase {
            Phase::Succeeded => Some(NewEvent::normal("ReplacementSucceeded", &message)),
            Phase::Cancelled => Some(NewEvent::normal("ReplacementCancelled", &message)),
            Phase::Refused => Some(NewEvent::warning("ReplacementRefused", &message)),
            _ => None,
        };
        self.outcome.events.extend(event);
        if let Some(record) = &mut self.outcome.record {
            (record.phase, record.message) = (phase, message);
            record.last_transition_time = whole_seconds(self.situation.now);
        }
    }

    /// Returns the members whose pods cannot be scheduled because their volumes are lost, each with its machine.
    fn lost(&self) -> Vec<(&'a Candidate<'a, O>, &'a str)> {
        let stranded = self.situation.candidates.iter().filter(|it| it.pod.is_some_and(PodInfo::is_unschedulable));
        stranded.filter_map(|member| Some((member, self.lost_with(member)?))).collect()
    }

    /// Returns a lost member that comes before `member`. Under `OrderedReady`, the later one gets no pod until that one
    /// has been replaced.
    fn lost_before(&self, member: &Candidate<O>) -> Option<(&'a Candidate<'a, O>, &'a str)> {
        let first = *self.lost().first()?;
        let mut earlier = self.situation.candidates.iter().take_while(|it| it.name != member.name);
        earlier.any(|it| it.name == first.0.name).then_some(first)
    }

    fn lost_with(&self, member: &Candidate<O>) -> Option<&'a str> {
        member.claims.iter().find_map(|claim| self.volume(claim)?.lost_with.as_deref())
    }

    fn volume(&self, claim: &str) -> Option<&'a Volume> {
        self.situation.volumes.get(claim)?.as_ref()
    }

    fn age(&self, record: &Replacement) -> SignedDuration {
        self.situation.now.duration_since(record.last_transition_time.0)
    }
}
