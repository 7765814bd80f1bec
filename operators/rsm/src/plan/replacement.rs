//! Replaces a member whose volume is lost, corrupt or empty. The shared planner deletes the PVCs, and the operations
//! `Leave` and `Join` take the member out of the group before that and into it afterwards.

use itertools::Itertools;
use jiff::SignedDuration;
use quorate_common::{
    NewEvent,
    conditions::whole_seconds,
    health::Cause,
    replacement::{self, Candidate, Engine, Phase, Replacement, Situation, Verdict},
};

use super::{Activity, Planner, Problem, Record};
use crate::{
    crd::{JobType, Operation, Ordinal, Purpose},
    observe::{Claim, Member, Observed},
    resources::probe::Prober,
    roles::Answer,
};

/// How old a request must be for a poll that is still fresh to have begun after it.
const ANSWER_TIME: SignedDuration = SignedDuration::from_secs(3);

/// Returns the members that the spec asks for. Those of a stopped group count, so that a replacement resumes with it.
pub(crate) fn candidates<'a>(
    name: &str,
    replicas: i32,
    record: &Record,
    observed: &'a Observed,
) -> Vec<Candidate<'a, Ordinal>> {
    let count = if replicas == 0 { record.membership.pods() } else { record.membership.pods().min(replicas) };
    let candidate = |ordinal| {
        let name = format!("{name}-{ordinal}");
        let pod = observed.members.iter().find(|pod| pod.ordinal == ordinal).map(|pod| &pod.info);
        Candidate { claims: observed.claim_names(&name), name, pod }
    };
    (0..count).map(candidate).collect()
}

impl<'a> Planner<'a> {
    /// Advances the record of the replacement. Returns what to report as its progress.
    pub(super) fn replace(&mut self) -> Option<Cause> {
        let (group, observed) = (self.group, self.observed);
        let candidates = candidates(group.name, group.spec.replicas, &self.plan.intent, observed);
        // Without both actions, only a person knows whether the engine takes back a member that has no data.
        let settings = &group.settings.machines;
        let settings = if self.can_leave_and_join() { settings.clone() } else { settings.on_request_only() };
        let situation = Situation {
            metadata: group.metadata,
            record: self.status.replacement.as_ref(),
            candidates: &candidates,
            volumes: &observed.volumes,
            machines: &observed.around.machines,
            settings: &settings,
            now: observed.now,
        };
        let outcome = replacement::plan(&situation, &*self);
        self.plan.intent.replacement = outcome.record;
        self.plan.events.extend(outcome.events);
        self.plan.problems.extend(outcome.problem.map(Problem::Replacement));
        outcome.requeue_after.into_iter().for_each(|wait| self.plan.requeue_in(wait));
        self.replacement_steps = outcome.steps;

        self.take_back_new_leader();
        self.record_volumes();
        if outcome.progress.is_none() && self.replacement_steps.is_empty() {
            return self.notice_empty_volume();
        }
        outcome.progress
    }

    /// Puts the replacement's `progress` in front of whatever else the plan reports.
    pub(super) fn report_replacement(&mut self, progress: Cause) {
        let detail = self.plan.progress.take().filter(|it| !matches!(it, Activity::Scaling { .. }));
        let detail = detail.map(|detail| format!("; {detail}")).unwrap_or_default();
        self.plan.progress = Some(Activity::Replacing(progress.message + &detail));
    }

    /// Returns the member that is being replaced, and the phase.
    pub(super) fn replaced(&self) -> Option<(Ordinal, Phase)> {
        let record = self.plan.intent.replacement.as_ref().filter(|record| record.is_under_way())?;
        Some((self.group.ordinal(&record.pod)?, record.phase))
    }

    pub(super) fn is_replaced(&self, ordinal: Ordinal) -> bool {
        self.replaced().is_some_and(|(replaced, _)| replaced == ordinal)
    }

    /// Takes the member that is being replaced out of the group, as soon as no other Job is running.
    pub(super) fn drive_leave(&mut self, ordinal: Ordinal) {
        let open = self.plan.intent.membership.operation.clone();
        let is_leave = |it: &Operation| it.purpose == Purpose::Leave && it.ordinal == ordinal;
        if let Some(open) = open.filter(|open| is_leave(open) || !self.can_interrupt()) {
            return self.drive(open);
        }
        if self.has_left(&self.group.pod_name(ordinal)) {
            return;
        }
        self.interrupt();
        self.plan.intent.membership.interrupted.retain(|other| other.ordinal != ordinal);
        self.drive(Operation { committed: true, ..self.operation(Purpose::Leave, ordinal) });
    }

    /// Records that the member which is being replaced has left. Unlike one that is scaled away, it keeps its pod.
    pub(super) fn mark_given_up(&mut self, ordinal: Ordinal) {
        let membership = &mut self.plan.intent.membership;
        membership.members = membership.members.max(ordinal + 1);
        membership.left.retain(|other| *other != ordinal);
        membership.left.push(ordinal);
        membership.left.sort_unstable();
        membership.given_up_pod_uid = self.roster.member(ordinal).map(|pod| pod.uid.clone());
    }

    /// With no leave action, a member that has been given up still runs until its pod is deleted, and may win an
    /// election. It must then hand over first. If it cannot, it is kept.
    fn take_back_new_leader(&mut self) {
        let Some((ordinal, Phase::Deleting)) = self.replaced() else { return };
        let leader = self.roster.leaders().exactly_one().ok().filter(|pod| pod.ordinal == ordinal);
        let Some(leader) = leader.filter(|_| self.group.action(JobType::MemberLeave).is_none()) else { return };
        let (phase, message) = match self.group.action(JobType::Switchover) {
            Some(_) => (Phase::Leaving, format!("{} has become the leader, and hands over first", leader.name)),
            None if self.has_terminating_claim(&leader.name) => return,
            None => (Phase::Cancelled, format!("{} is kept, because it has become the leader", leader.name)),
        };
        if phase == Phase::Cancelled {
            self.plan.events.push(NewEvent::normal("ReplacementCancelled", &message));
        }
        let Record { membership, replacement, .. } = &mut self.plan.intent;
        membership.left.retain(|other| *other != ordinal);
        membership.given_up_pod_uid = None;
        if let Some(record) = replacement {
            (record.phase, record.message) = (phase, message);
            record.last_transition_time = whole_seconds(self.observed.now);
        }
    }

    fn has_terminating_claim(&self, pod: &str) -> bool {
        let volume = |claim| self.observed.volumes.get(claim)?.as_ref();
        self.observed.claim_names(pod).iter().filter_map(volume).any(|volume| volume.is_terminating)
    }

    fn can_leave_and_join(&self) -> bool {
        [JobType::MemberLeave, JobType::MemberJoin].into_iter().all(|job| self.group.action(job).is_some())
    }

    fn claims_of(&self, ordinal: Ordinal) -> impl Iterator<Item = &'a Claim> + use<'a> {
        let names = self.observed.claim_names(&self.group.pod_name(ordinal));
        self.observed.claims.iter().filter(move |claim| names.contains(&claim.name))
    }

    /// Records the PVCs that each member has been seen to work with.
    fn record_volumes(&mut self) {
        let mut volumes = std::collections::BTreeMap::new();
        let membership = &self.plan.intent.membership;
        for ordinal in membership.joined().filter(|_| self.plan.intent.is_initialized() && self.can_leave_and_join()) {
            let names = self.observed.claim_names(&self.group.pod_name(ordinal));
            volumes.extend(
                names.into_iter().filter_map(|name| Some((name.clone(), membership.claims.get(&name)?.clone()))),
            );
            if self.roster.is_up_at(ordinal) {
                volumes.extend(self.claims_of(ordinal).map(|claim| (claim.name.clone(), claim.uid.clone())));
            }
        }
        self.plan.intent.membership.claims = volumes;
    }

    /// Takes a member that does not come up on a new PVC through leave and join. Its record names no PVC to delete.
    fn notice_empty_volume(&mut self) -> Option<Cause> {
        let (roster, membership) = (self.roster, &self.plan.intent.membership);
        let is_new = |claim: &Claim| membership.claims.get(&claim.name).is_some_and(|uid| *uid != claim.uid);
        let is_stuck =
            |pod: &&Member| pod.running && !pod.is_terminating() && pod.marks.role.is_none() && roster.has_settled(pod);
        let mut pods = roster.members.iter().filter(|pod| pod.ordinal < self.group.spec.replicas).filter(is_stuck);
        let pod = pods.find(|pod| self.claims_of(pod.ordinal).any(&is_new))?;
        let found = format!("{} has come back with an empty volume", pod.name);
        match self.verdict(pod.ordinal) {
            Verdict::Unknown => None,
            Verdict::Unsafe(why) => {
                let message = format!("{found}; it does not leave and join again, because {why}");
                self.plan.problems.push(Problem::Replacement(Cause::new("ReplacementBlocked", message)));
                None
            }
            Verdict::Safe => {
                let message = format!("{found}, so it leaves and joins again");
                self.plan.events.push(NewEvent::normal("ReplacementStarted", &message));
                self.plan.intent.replacement = Some(Replacement {
                    pod: pod.name.clone(),
                    lost_node: None,
                    phase: Phase::Leaving,
                    claims: Default::default(),
                    message: message.clone(),
                    last_transition_time: whole_seconds(self.observed.now),
                });
                Some(Cause::new("Replacing", message))
            }
        }
    }

    /// Whether the group can do without this member. Only the answers of a poll that has just ended make it safe.
    fn verdict(&self, ordinal: Ordinal) -> Verdict {
        let is_sound = |pod: &Member| self.roster.is_sound(pod);
        let has_answered = |pod: &Member| {
            is_sound(pod)
                && matches!(&pod.answer, Answer::Role(role) if self.group.spec.role(role) == self.roster.role(pod))
        };
        match self.check_spare(ordinal, is_sound) {
            Err(why) => Verdict::Unsafe(why),
            Ok(()) if self.observed.roles_are_fresh && self.check_spare(ordinal, has_answered).is_ok() => Verdict::Safe,
            Ok(()) => Verdict::Unknown,
        }
    }

    fn check_spare(&self, ordinal: Ordinal, counts: impl Fn(&Member) -> bool) -> Result<(), String> {
        let (group, membership) = (self.group, &self.plan.intent.membership);
        let require = |holds: bool, otherwise: &str| if holds { Ok(()) } else { Err(otherwise.to_owned()) };
        let is_polled = self.roster.members.iter().all(|pod| pod.prober != Some(Prober::KubeBlocks));
        require(group.spec.tracks_roles() && is_polled, "the group has no roles, or no agents that report them")?;
        require(group.spec.replicas > 0, "the group is stopped")?;
        require(self.plan.intent.is_initialized(), "the group is still being founded")?;
        require(membership.joined().any(|other| other != ordinal), "it has the only copy of the data")?;
        require(!self.observed.lacks_secret, "the Secret with the password is missing")?;
        require(self.rivals().is_none(), "two pods claim to lead")?;
        let leader = self.leader().filter(|leader| counts(leader)).ok_or("the group has no leader that answers")?;
        if leader.ordinal == ordinal {
            let can_hand_over = group.action(JobType::Switchover).is_some() && !self.switchover_targets().is_empty();
            require(can_hand_over, "it leads, and cannot be handed over to another member")?;
        }
        // Once the member has left, keeping its PVCs gains nothing.
        if let Some(pod) = self.blocking_creation_of(ordinal).first().filter(|_| !self.is_replaced(ordinal)) {
            return Err(format!("an OrderedReady StatefulSet would not create its pod while {pod} is not Ready"));
        }

        // The group needs a majority to remove the member, and then one without it. With no leave action it stays a voter.
        let (now, others) = (self.tally(None, &counts), self.tally(Some(ordinal), &counts));
        let keeps_its_vote = group.action(JobType::MemberLeave).is_none() && self.roster.votes(ordinal);
        if now.has_majority() && others.up() * 2 > others.voters + usize::from(keeps_its_vote) {
            return Ok(());
        }
        let waiting = if others.missing.is_empty() {
            String::new()
        } else {
            format!("; not healthy: {}", others.missing.join(", "))
        };
        Err(format!("the other healthy voters are no majority{waiting}"))
    }
}

impl Engine for Planner<'_> {
    const NEEDS_LEAVE: bool = true;

    fn can_spare(&self, pod: &str) -> Verdict {
        let Some(ordinal) = self.group.ordinal(pod) else { return Verdict::Unknown };
        let foreign = self.claims_of(ordinal).find(|claim| claim.made_for(self.group.name, self.group.spec).is_none());
        if let Some(claim) = foreign {
            return Verdict::Unsafe(format!("the StatefulSet did not create PVC {}; delete it yourself", claim.name));
        }
        if let Some(holder) = self.plan.intent.backup.holds_back_changes()
            && self.roster.is_up_at(ordinal)
            && !self.has_terminating_claim(pod)
        {
            return Verdict::needed_by(holder);
        }
        let request =
            self.status.replacement.as_ref().filter(|it| it.phase == Phase::Pending && it.lost_node.is_none());
        if request.is_some_and(|it| self.observed.now.duration_since(it.last_transition_time.0) < ANSWER_TIME) {
            return Verdict::Unknown;
        }
        // A request is refused only once, so that must not be for an election or a stale poll.
        match self.verdict(ordinal) {
            Verdict::Unsafe(_) if request.is_some() && (!self.observed.roles_are_fresh || self.roster.is_in_flux()) => {
                Verdict::Unknown
            }
            verdict => verdict,
        }
    }

    fn has_left(&self, pod: &str) -> bool {
        let membership = &self.plan.intent.membership;
        self.group.ordinal(pod).is_some_and(|ordinal| {
            membership.left.contains(&ordinal) && membership.operations().all(|open| open.ordinal != ordinal)
        })
    }

    fn has_joined(&self, pod: &str) -> bool {
        let mut joined = self.plan.intent.membership.joined();
        self.group.ordinal(pod).is_some_and(|ordinal| joined.any(|it| it == ordinal) && self.roster.is_up_at(ordinal))
    }
}
