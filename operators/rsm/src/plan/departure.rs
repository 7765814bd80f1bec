//! Finds a leader that clients are about to lose or have lost, although the engine sees no reason to replace it.

use itertools::Itertools;
use jiff::SignedDuration;

use super::Planner;
use crate::{
    crd::{Cause, Phase, Switchover},
    observe::Member,
    roles::Answer,
    roster::Priority,
};

/// How long a leader stays on a cordoned node after a switchover that was in vain.
const CORDON_REST: SignedDuration = SignedDuration::from_mins(5);
/// The same for a leader that is not Ready. It is shorter, because the Service is empty meanwhile.
const UNREADY_REST: SignedDuration = SignedDuration::from_secs(30);

impl<'a> Planner<'a> {
    /// Returns the pod that leads the engine, even if it is not Ready or is terminating.
    pub(super) fn acting_leader(&self) -> Option<&'a Member> {
        if self.roster.leaders().next().is_some() {
            return self.leader();
        }
        let running = || self.roster.members.iter().filter(|it| it.running && it.ordinal < self.size());
        let is_unheard = |pod: &&Member| pod.answer == Answer::Silence && self.is_on_silent_machine(pod);
        // Followers have a role only while they have a leader. If none is labelled, it is the one that cannot be asked.
        let labelled = running().find(|pod| self.roster.priority(pod) == Priority::Leader);
        let pod = labelled.or_else(|| running().filter(is_unheard).exactly_one().ok())?;
        let is_followed = || {
            let settled = self.roster.members.iter().all(|it| !self.roster.is_sound(it) || self.roster.has_settled(it));
            settled && self.tally(None, |it| self.roster.is_sound(it)).has_majority()
        };
        let says_so =
            matches!(&pod.answer, Answer::Role(role) if self.group.spec.role(role).is_some_and(|it| it.is_leader));
        (says_so || (is_unheard(&pod) && is_followed())).then_some(pod)
    }

    /// Returns the leader and why it should hand over, unless that has just been tried in vain.
    pub(super) fn departing_leader(&self) -> Option<(&'a Member, Cause)> {
        let leader = self.acting_leader()?;
        let is_held = leader.is_held && leader.deletion_deadline.is_some_and(|end| self.observed.now < end);
        let cause = if leader.is_ready() {
            self.is_cordoned(leader).then_some(Cause::Cordon)?
        } else if self.is_on_silent_machine(leader) || (!leader.is_terminating() && self.roster.is_down(leader)) {
            Cause::NotReady
        } else {
            is_held.then_some(Cause::Termination)?
        };
        // A switchover also counts as failed if the engine handed the leadership straight back.
        let was_in_vain = |last: &Switchover| {
            let has_failed = last.phase == Phase::Failed || last.from.as_ref() == Some(&leader.name);
            last.cause == cause
                && match cause {
                    Cause::Termination => last.from_uid.as_ref() == Some(&leader.uid),
                    Cause::NotReady => has_failed && self.age(last) < UNREADY_REST,
                    Cause::Cordon | Cause::Request => has_failed && self.age(last) < CORDON_REST,
                }
        };
        (!self.plan.intent.switchover.as_ref().is_some_and(was_in_vain)).then_some((leader, cause))
    }

    fn is_on_silent_machine(&self, pod: &Member) -> bool {
        self.observed.around.machines.is_silent(pod.machine.as_deref())
    }
}
