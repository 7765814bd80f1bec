//! Combines the pods with the spec's roles to tell which member leads, which vote and which are up.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use crate::{
    crd::{AccessMode, MemberStatus, Ordinal, Role, Spec},
    observe::Member,
};

/// The settling time of a group that has no role probe.
const DEFAULT_SETTLING_TIME: SignedDuration = SignedDuration::from_secs(10);

/// The importance of a pod, lowest first. Pods are updated in ascending order, and listed in the status in descending
/// order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Priority {
    UnknownRole,
    NoRole,
    NonVoter,
    SilentVoter,
    ReadonlyVoter,
    ReadWriteVoter,
    Leader,
}

impl Spec {
    pub(crate) fn role(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.name.eq_ignore_ascii_case(name))
    }

    /// Returns the longest time from an engine's start until a probe has seen it. One second is added, because the
    /// kubelet's timestamps have only whole seconds.
    pub(crate) fn probing_time(&self) -> SignedDuration {
        let seconds = self.role_probe.as_ref().map(|it| i64::from(it.period_seconds) + i64::from(it.timeout_seconds));
        SignedDuration::from_secs(seconds.unwrap_or(0) + 1)
    }

    /// Returns how long role labels may lag behind the engine: the failed probes that it takes to clear a role, and two
    /// more to report the next role.
    pub(crate) fn settling_time(&self) -> SignedDuration {
        self.role_probe.as_ref().map_or(DEFAULT_SETTLING_TIME, |probe| {
            let period = probe.period_seconds.max(probe.timeout_seconds);
            SignedDuration::from_secs((i64::from(probe.failure_threshold) + 2) * i64::from(period))
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Roster<'a> {
    pub spec: &'a Spec,
    pub members: &'a [Member],
    pub now: Timestamp,
}

impl<'a> Roster<'a> {
    pub(crate) fn member(&self, ordinal: Ordinal) -> Option<&'a Member> {
        self.members.iter().find(|member| member.ordinal == ordinal)
    }

    pub(crate) fn role(&self, member: &Member) -> Option<&'a Role> {
        self.spec.role(member.marks.role.as_deref()?)
    }

    pub(crate) fn priority(&self, member: &Member) -> Priority {
        match self.role(member) {
            None if member.marks.role.is_some() => Priority::UnknownRole,
            None => Priority::NoRole,
            Some(role) if role.is_leader => Priority::Leader,
            Some(role) if !role.can_vote => Priority::NonVoter,
            Some(role) => match role.access_mode {
                AccessMode::None => Priority::SilentVoter,
                AccessMode::Readonly => Priority::ReadonlyVoter,
                AccessMode::ReadWrite => Priority::ReadWriteVoter,
            },
        }
    }

    /// Whether the member may be a voter. A pod with no role may be a voter that is down, so only a known non-voter is
    /// ruled out.
    pub(crate) fn may_vote(&self, member: &Member) -> bool {
        self.priority(member) != Priority::NonVoter
    }

    /// Whether the member with this ordinal counts toward the quorum, whether or not it has a pod.
    pub(crate) fn votes(&self, ordinal: Ordinal) -> bool {
        match self.member(ordinal) {
            pod if self.spec.followers_vote() => pod.is_none_or(|pod| self.may_vote(pod)),
            pod => pod.is_some_and(|pod| self.priority(pod) == Priority::Leader),
        }
    }

    /// Whether the member is Ready, is not terminating and, if it has a role probe, has a role.
    pub(crate) fn is_up(&self, member: &Member) -> bool {
        member.is_ready() && !self.lacks_role(member)
    }

    pub(crate) fn is_up_at(&self, ordinal: Ordinal) -> bool {
        self.member(ordinal).is_some_and(|member| self.is_up(member))
    }

    /// Whether the member is up and its health is not in doubt, so that it can be counted towards a quorum.
    pub(crate) fn is_sound(&self, member: &Member) -> bool {
        self.is_up(member) && !member.doubted
    }

    /// Whether the member has not been up for longer than an election or a delayed report could explain.
    pub(crate) fn is_down(&self, member: &Member) -> bool {
        self.is_down_for(member, self.spec.settling_time())
    }

    pub(crate) fn is_down_for(&self, member: &Member, time: SignedDuration) -> bool {
        // A pod whose claim to be leader was overruled has no role label, but its reports show that it is alive.
        let roleless = self.lacks_role(member) && member.marks.overruled.is_none();
        let roleless_since = roleless.then(|| member.marks.lost_at.unwrap_or(member.created));
        let troubles = [(!member.passes_probes).then_some(member.since), member.deletion_deadline, roleless_since];
        troubles.into_iter().flatten().any(|since| self.now.duration_since(since) >= time)
    }

    /// Whether the member should have a role but has none. A pod from before the spec had a role probe cannot have one.
    fn lacks_role(&self, member: &Member) -> bool {
        self.spec.tracks_roles() && member.prober.is_some() && self.role(member).is_none()
    }

    /// Whether something changed so recently that the role labels may still be out of date.
    pub(crate) fn is_in_flux(&self) -> bool {
        self.members
            .iter()
            .any(|member| self.is_recent(member) == Some(true) || !(self.is_up(member) || self.is_down(member)))
    }

    /// Whether the member has reported, and has had nothing new to report for longer than an election takes.
    pub(crate) fn has_settled(&self, member: &Member) -> bool {
        self.is_recent(member) == Some(false)
    }

    /// Whether the member's latest report is recent. `None` means that it has made none.
    fn is_recent(&self, member: &Member) -> Option<bool> {
        let reported = Timestamp::from_microsecond(member.marks.time?.try_into().ok()?).ok()?;
        Some(self.now.duration_since(reported) < self.spec.settling_time())
    }

    /// Whether the group lacks a single leader or has a member that is not sound. The agents are then polled more
    /// often.
    pub(crate) fn is_unsettled(&self) -> bool {
        let leaderless = self.spec.tracks_roles() && !self.members.is_empty() && self.leaders().count() != 1;
        leaderless || self.members.iter().any(|member| !self.is_sound(member))
    }

    pub(crate) fn leaders(&self) -> impl Iterator<Item = &'a Member> {
        self.members.iter().filter(|member| member.is_ready() && self.priority(member) == Priority::Leader)
    }

    /// Returns the leader and the pods that keep claiming to be leader too. The list is empty if there is no conflict.
    pub(crate) fn rivals(&self) -> Vec<&'a Member> {
        let contenders = self.members.iter().filter(|member| member.is_ready() && member.marks.rival.is_some());
        let rivals: Vec<_> = self.leaders().chain(contenders).collect();
        if rivals.len() > 1 { rivals } else { Vec::new() }
    }

    /// Builds `status.membersStatus`.
    pub(crate) fn members_status(&self) -> Vec<MemberStatus> {
        let ready = self.members.iter().filter(|member| member.is_ready());
        let entry =
            |member: &Member| Some(MemberStatus { pod_name: member.name.clone(), role: self.role(member)?.clone() });
        ready.sorted_by_key(|member| Reverse((self.priority(member), member.ordinal))).filter_map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{NOW, members, spec};

    #[test]
    fn status_lists_ready_pods_with_known_roles_by_priority_then_ordinal() {
        let members = members("follower, learner, leader, follower, follower unready, follower terminating, none, odd");
        let listed = Roster { spec: &spec("{}"), members: &members, now: NOW }.members_status();
        assert_eq!(listed.iter().map(|it| &it.pod_name).collect::<Vec<_>>(), ["db-2", "db-3", "db-0", "db-1"]);
    }
}
