//! Decides whether the group is healthy enough for a membership action, and which member should lead next.

use std::cmp::Reverse;

use itertools::Itertools;
use quorate_common::health::DEGRADED;

use super::{Planner, Problem};
use crate::{
    crd::{JobType, Ordinal, Purpose},
    observe::Member,
    roster::Priority,
};

/// The voters of a group, and the names of those that are not up.
pub(super) struct Tally {
    pub voters: usize,
    pub missing: Vec<String>,
}

impl Tally {
    pub(super) fn up(&self) -> usize {
        self.voters - self.missing.len()
    }

    pub(super) fn has_majority(&self) -> bool {
        self.up() * 2 > self.voters
    }
}

impl<'a> Planner<'a> {
    /// Returns the leader to run a Job about `ordinal` against, or why no Job may run.
    pub(super) fn check_health(&self, purpose: Purpose, ordinal: Ordinal) -> Result<&'a Member, Problem> {
        let (membership, replicas) = (&self.plan.intent.membership, self.group.spec.replicas);
        let end = if purpose == Purpose::Join { replicas } else { ordinal.min(replicas) };
        let others = || membership.joined().filter(|other| *other != ordinal && *other < end);
        let missing = self.missing(others());
        let may_do_without = match purpose {
            Purpose::Join => {
                others().all(|other| self.is_sound_or_down(other)) && self.can_join_with_some_away(ordinal)
            }
            // Neither a replacement nor the undoing of a join reduces the redundancy that the spec asks for.
            Purpose::Leave => self.is_replaced(ordinal) || ordinal >= membership.members,
            Purpose::Update | Purpose::Switchover => false,
        };
        if !missing.is_empty() && !may_do_without {
            return Err(Problem::MembersMissing(missing));
        }
        let leader = self.leader().ok_or(Problem::NoLeader)?;

        if purpose == Purpose::Leave {
            let staying = self.tally(Some(ordinal), |pod| self.roster.is_sound(pod));
            if staying.voters == 0 {
                return Err(Problem::LastVoter(self.group.pod_name(ordinal)));
            }
            if !staying.has_majority() {
                return Err(Problem::QuorumAtRisk { leaver: self.group.pod_name(ordinal), missing: staying.missing });
            }
        }
        Ok(leader)
    }

    /// Counts the voters, except the member `without`. `is_up` tells which pods to count as up.
    pub(super) fn tally(&self, without: Option<Ordinal>, is_up: impl Fn(&Member) -> bool) -> Tally {
        let joined = self.plan.intent.membership.joined();
        let voters: Vec<_> = joined.filter(|it| Some(*it) != without && self.roster.votes(*it)).collect();
        let missing = voters.iter().filter(|it| !self.roster.member(**it).is_some_and(&is_up));
        Tally { voters: voters.len(), missing: missing.map(|it| self.group.pod_name(*it)).collect() }
    }

    /// Whether the group keeps its majority even if the new member never comes up, and the StatefulSet creates its pod.
    fn can_join_with_some_away(&self, ordinal: Ordinal) -> bool {
        let tally = self.tally(Some(ordinal), |pod| self.roster.is_sound(pod));
        let votes_at_once = self.group.spec.followers_vote() && self.group.action(JobType::Promote).is_none();
        let is_under_way = self.plan.intent.membership.operation.as_ref().is_some_and(|it| it.committed);
        tally.up() * 2 > tally.voters + usize::from(votes_at_once)
            && (is_under_way || self.blocking_creation_of(ordinal).is_empty())
    }

    /// Returns the pods for which the StatefulSet would wait before it creates the one with this ordinal.
    pub(super) fn blocking_creation_of(&self, ordinal: Ordinal) -> Vec<String> {
        let lower = (0..ordinal).filter(|_| self.observed.creates_pods_in_order());
        let unready = lower.filter(|lower| !self.roster.member(*lower).is_some_and(|pod| pod.is_ready()));
        unready.map(|lower| self.group.pod_name(lower)).collect()
    }

    /// A member that is neither may be restarting, which is worth waiting for.
    fn is_sound_or_down(&self, ordinal: Ordinal) -> bool {
        self.roster.member(ordinal).is_none_or(|pod| self.roster.is_sound(pod) || self.roster.is_down(pod))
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
            .filter(|member| !self.is_replaced(member.ordinal))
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
