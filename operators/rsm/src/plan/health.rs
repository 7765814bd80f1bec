//! Decides whether the group is healthy enough for a membership action, and which member should lead next.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Planner, Problem};
use crate::{
    crd::{Ordinal, Purpose},
    observe::Member,
    roster::Priority,
    status::DEGRADED,
};

impl<'a> Planner<'a> {
    /// Returns the leader to run a Job about `ordinal` against, or why no Job may run.
    pub(super) fn check_health(&self, purpose: Purpose, ordinal: Ordinal) -> Result<&'a Member, Problem> {
        let joined = || self.plan.intent.membership.joined();
        let missing = self.missing(joined().take_while(|lower| *lower < ordinal.min(self.group.spec.replicas)));
        if !missing.is_empty() {
            return Err(Problem::MembersMissing(missing));
        }
        let leader = self.leader().ok_or(Problem::NoLeader)?;

        if purpose == Purpose::Leave {
            let may_vote = |ordinal: &Ordinal| self.roster.member(*ordinal).is_none_or(|it| self.roster.may_vote(it));
            let voters: Vec<_> = joined().filter(|other| *other != ordinal).filter(may_vote).collect();
            let missing = self.missing(voters.iter().copied());
            if voters.is_empty() {
                return Err(Problem::LastVoter(self.group.pod_name(ordinal)));
            }
            if missing.len() * 2 >= voters.len() {
                return Err(Problem::QuorumAtRisk { leaver: self.group.pod_name(ordinal), missing });
            }
        }
        Ok(leader)
    }

    /// Returns the leader if there is exactly one. A pod that has left may still have the label, and does not count.
    pub(super) fn leader(&self) -> Option<&'a Member> {
        let left = &self.plan.intent.membership.left;
        let leaders = self.roster.leaders().filter(|it| it.ordinal < self.size() && !left.contains(&it.ordinal));
        leaders.exactly_one().ok()
    }

    /// The voters that could take over from the leader, best first.
    pub(super) fn switchover_targets(&self) -> Vec<&'a Member> {
        let staying = self.plan.intent.membership.joined().take_while(|ordinal| *ordinal < self.group.spec.replicas);
        let followers = Priority::SilentVoter..Priority::Leader;
        let mut targets: Vec<_> = (staying.filter_map(|ordinal| self.roster.member(ordinal)))
            .filter(|member| self.roster.is_sound(member) && followers.contains(&self.roster.priority(member)))
            .collect();
        targets.sort_by_key(|it| {
            let is_outdated = Some(&*it.revision) != self.update_revision();
            (self.is_cordoned(it), is_outdated, Reverse(self.roster.priority(it)), it.ordinal)
        });
        targets
    }

    /// Reports the problem that blocks an action, unless the cause may be an election or a restart in progress.
    pub(super) fn hold(&mut self, problem: Problem) {
        // A pod that restarts in a loop is always in flux, and must not make the condition flap.
        let already_reported =
            self.status.conditions.iter().any(|it| it.type_ == DEGRADED && it.reason == problem.reason());
        if already_reported || (self.is_synced && !self.roster.is_in_flux()) {
            self.plan.problems.push(problem);
        }
    }

    fn missing(&self, ordinals: impl Iterator<Item = Ordinal>) -> Vec<String> {
        let is_sound = |ordinal| self.roster.member(ordinal).is_some_and(|member| self.roster.is_sound(member));
        ordinals.filter(|ordinal| !is_sound(*ordinal)).map(|ordinal| self.group.pod_name(ordinal)).collect()
    }
}
