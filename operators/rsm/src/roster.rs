//! The pods seen through the spec's roles: who leads, who votes, who is up.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};

use crate::{
    crd::{AccessMode, MemberStatus, Ordinal, Role, Spec},
    observe::Member,
};

/// The settling time of a group that has no probe to derive one from.
const DEFAULT_SETTLING_TIME: SignedDuration = SignedDuration::from_secs(10);

/// How much a pod matters, least first. Updates go up this scale, and status lists down it.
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

    /// How soon a probe has seen an engine that starts. The last second is the fraction that the kubelet's times lack.
    pub(crate) fn probing_time(&self) -> SignedDuration {
        let seconds = self.role_probe.as_ref().map(|it| i64::from(it.period_seconds) + i64::from(it.timeout_seconds));
        SignedDuration::from_secs(seconds.unwrap_or(0) + 1)
    }

    /// How long labels may trail the engine: the probes that it takes to clear a role, and two more to report the next.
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

    /// A pod that shows no role may well be a voter that is down, so only a known non-voter is ruled out.
    pub(crate) fn may_vote(&self, member: &Member) -> bool {
        self.priority(member) != Priority::NonVoter
    }

    /// Ready, not terminating and, if it reports a role, holding one.
    pub(crate) fn is_up(&self, member: &Member) -> bool {
        member.is_ready() && !self.lacks_role(member)
    }

    pub(crate) fn is_up_at(&self, ordinal: Ordinal) -> bool {
        self.member(ordinal).is_some_and(|member| self.is_up(member))
    }

    /// Up, and not in doubt, so that a quorum may rest on it.
    pub(crate) fn is_sound(&self, member: &Member) -> bool {
        self.is_up(member) && !member.doubted
    }

    /// Not up, and for too long to be explained by an election or a report on its way.
    pub(crate) fn is_down(&self, member: &Member) -> bool {
        self.is_down_for(member, self.spec.settling_time())
    }

    pub(crate) fn is_down_for(&self, member: &Member, time: SignedDuration) -> bool {
        // A pod whose claim to lead was overruled has no label, but is alive by its own account.
        let roleless = self.lacks_role(member) && member.marks.overruled.is_none();
        let roleless_since = roleless.then(|| member.marks.lost_at.unwrap_or(member.created));
        let troubles = [member.unready_since, member.gone_by, roleless_since];
        troubles.into_iter().flatten().any(|since| self.now.duration_since(since) >= time)
    }

    /// A pod from before the probe was added to the spec cannot have one.
    fn lacks_role(&self, member: &Member) -> bool {
        self.spec.tracks_roles() && member.prober.is_some() && self.role(member).is_none()
    }

    /// Whether something changed so lately that the labels may not tell the whole story yet.
    pub(crate) fn is_in_flux(&self) -> bool {
        self.members.iter().any(|member| {
            let reported = member.marks.time.and_then(|time| Timestamp::from_microsecond(time.try_into().ok()?).ok());
            reported.is_some_and(|at| self.is_recent(at)) || !(self.is_up(member) || self.is_down(member))
        })
    }

    /// Whether a role is missing, so that the agents are worth asking often.
    pub(crate) fn is_unsettled(&self) -> bool {
        let leaderless = self.spec.tracks_roles() && !self.members.is_empty() && self.leaders().count() != 1;
        leaderless || self.members.iter().any(|member| !self.is_sound(member))
    }

    pub(crate) fn leaders(&self) -> impl Iterator<Item = &'a Member> {
        self.members.iter().filter(|member| member.is_ready() && self.priority(member) == Priority::Leader)
    }

    /// The leader and those that keep claiming to lead as well, or nobody.
    pub(crate) fn rivals(&self) -> Vec<&'a Member> {
        let contenders = self.members.iter().filter(|member| member.is_ready() && member.marks.rival.is_some());
        let rivals: Vec<_> = self.leaders().chain(contenders).collect();
        if rivals.len() > 1 { rivals } else { Vec::new() }
    }

    /// `status.membersStatus`.
    pub(crate) fn members_status(&self) -> Vec<MemberStatus> {
        let mut ready: Vec<_> = self.members.iter().filter(|member| member.is_ready()).collect();
        ready.sort_by_key(|member| Reverse((self.priority(member), member.ordinal)));
        let entry =
            |member: &Member| Some(MemberStatus { pod_name: member.name.clone(), role: self.role(member)?.clone() });
        ready.into_iter().filter_map(entry).collect()
    }

    fn is_recent(&self, time: Timestamp) -> bool {
        self.now.duration_since(time) < self.spec.settling_time()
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
