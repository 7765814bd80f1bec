//! Chooses the next member to add or remove. It compares the record with `spec.replicas`, and ignores pod counts.

use quorate_common::replacement::Phase;

use super::{Activity, Planner, Record};
use crate::{
    crd::{JobType, Operation, Ordinal, Purpose},
    observe::Member,
};

impl Planner<'_> {
    pub(super) fn scale(&mut self) {
        let replicas = self.group.spec.replicas;
        self.resume();
        if let Some((ordinal, Phase::Leaving)) = self.replaced() {
            self.drive_leave(ordinal);
        } else if let Some(operation) = self.plan.intent.membership.operation.clone() {
            self.drive(operation);
        } else if let Some((ordinal, phase)) = self.replaced() {
            if phase == Phase::Joining && replicas > 0 && self.plan.intent.membership.left.contains(&ordinal) {
                self.open_join(ordinal);
            }
        } else if self.plan.intent.is_initialized() && replicas > 0 {
            let membership = &self.plan.intent.membership;
            // Joins come first, because a leave needs the lower ordinals healthy.
            match membership.left.iter().copied().filter(|ordinal| *ordinal < replicas).min() {
                Some(returning) => self.open_join(returning),
                None if self.is_held() => {}
                None if membership.members < replicas => self.grow(),
                None if membership.members > replicas => self.shrink(),
                None => {}
            }
        }
        if self.plan.progress.is_none() && replicas > 0 && !self.is_at_size() {
            let members = self.plan.intent.membership.joined().count();
            self.plan.progress = Some(Activity::Scaling { members, replicas });
        }
    }

    /// Whether the group has exactly the members that the spec asks for.
    pub(super) fn is_at_size(&self) -> bool {
        self.plan.intent.membership.joined().eq(0..self.group.spec.replicas)
    }

    fn grow(&mut self) {
        let (members, replicas) = (self.plan.intent.membership.members, self.group.spec.replicas);
        let is_newcomer = |ordinal: &Ordinal| (members..replicas).contains(ordinal);
        if !self.can_do_without_leavers() && !self.roster.is_in_flux() {
            self.plan.intent.membership.claims_to_delete.retain(|ordinal| !is_newcomer(ordinal));
        }
        // The pod of a member that has left must not be reused, because the new member needs a fresh one.
        let leaver_lingers = self.roster.members.iter().any(|it| it.ordinal >= members && !it.is_terminating());
        let claims_linger = self.plan.intent.membership.claims_to_delete.iter().any(is_newcomer);
        if claims_linger || (leaver_lingers && self.group.has_any(&JobType::ALL)) {
            return;
        }
        if self.group.has_any(&JobType::JOIN) {
            self.open_join(members);
        } else {
            self.plan.intent.membership.members = replicas;
        }
    }

    fn open_join(&mut self, ordinal: Ordinal) {
        if let Err(problem) = self.check_health(Purpose::Join, ordinal)
            && self.group.has_any(&JobType::JOIN)
        {
            return self.hold(problem);
        }
        if self.may_start_job() {
            // A member that left before a higher ordinal did still has its pod, so its PVCs must stay.
            self.plan.intent.membership.claims_to_delete.retain(|other| *other != ordinal);
            let stale_pod_uid = match self.is_replaced(ordinal) {
                true => self.plan.intent.membership.given_up_pod_uid.clone(),
                false => self.roster.member(ordinal).map(|member| member.uid.clone()),
            };
            self.record(Some(Operation { stale_pod_uid, ..self.operation(Purpose::Join, ordinal) }));
        }
    }

    fn shrink(&mut self) {
        let replicas = self.group.spec.replicas;
        let have_all_left = self.plan.intent.membership.joined().all(|ordinal| ordinal < replicas);
        if have_all_left || !self.group.has_any(&JobType::LEAVE) {
            self.mark_claims_for_deletion(replicas..self.plan.intent.membership.members);
            let membership = &mut self.plan.intent.membership;
            membership.claims_to_delete.retain(|ordinal| *ordinal >= replicas);
            membership.members = replicas;
            return membership.left.clear();
        }
        // The highest goes first, unless that would leave no majority and removing a dead one would not.
        let leavers: Vec<_> = self.plan.intent.membership.joined().rev().take_while(|it| *it >= replicas).collect();
        let Some(&highest) = leavers.first() else { return };
        let is_down = |ordinal| self.roster.member(ordinal).is_none_or(|member| self.roster.is_down(member));
        let mut in_turn = leavers.into_iter().filter(|ordinal| *ordinal == highest || is_down(*ordinal));
        let leaver = in_turn.find(|ordinal| self.check_health(Purpose::Leave, *ordinal).is_ok()).unwrap_or(highest);
        self.drive(self.operation(Purpose::Leave, leaver));
    }

    /// Deletes the surplus pods that an `OrderedReady` StatefulSet would never get to.
    ///
    /// It removes no unready pod while a lower one is unready too, and members that have left do become unready. It also
    /// removes no pod while a higher one is terminating, which on a silent machine lasts.
    pub(super) fn remove_stranded_pods(&mut self) {
        let (roster, size) = (self.roster, self.size());
        let surplus = || roster.members.iter().filter(|pod| pod.ordinal >= size);
        let is_stuck = |pod: &&Member| pod.is_stuck_terminating(roster.now);
        let next = surplus().rfind(|pod| !is_stuck(pod)).filter(|_| surplus().any(|pod| is_stuck(&pod)));
        let is_stranded =
            |pod: &&Member| (!pod.is_ready() && roster.is_down(pod)) || next.is_some_and(|next| next.uid == pod.uid);
        for pod in surplus().filter(|pod| !pod.is_terminating()).filter(is_stranded) {
            if self.is_synced && self.plan.intent == Record::of(self.status) {
                self.acts.push(pod.delete("it has been scaled away, and the StatefulSet is stuck on it"));
            }
        }
    }

    /// Records that `ordinal` has left. Its pod is removed as soon as no member has a higher ordinal.
    pub(super) fn mark_left(&mut self, ordinal: Ordinal) {
        self.mark_claims_for_deletion([ordinal]);
        let membership = &mut self.plan.intent.membership;
        let joined: Vec<_> = membership.joined().filter(|other| *other != ordinal).collect();
        membership.members = joined.last().map_or(0, |highest| highest + 1);
        membership.left = (0..membership.members).filter(|other| !joined.contains(other)).collect();
    }

    pub(super) fn mark_joined(&mut self, ordinal: Ordinal) {
        let membership = &mut self.plan.intent.membership;
        membership.members = membership.members.max(ordinal + 1);
        membership.left.retain(|other| *other != ordinal);
    }
}
