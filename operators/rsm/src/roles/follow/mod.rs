//! Computes each pod's role labels and annotations from the role reports, so that at most one pod is labelled leader.
//!
//! An engine with no consensus of its own can have two members that claim to be the leader, for example when a former
//! primary restarts after its standby was promoted. The newer claim is then the wrong one. A leader that still claims
//! the role therefore keeps its label, unless the other pod has a higher term or its agent saw it being promoted.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{RoleMarks, RoleReport, microseconds};
use crate::{
    crd::{Ordinal, Role},
    observe::Member,
    report::Finding,
    roster::Roster,
};

/// What one role report says about one pod.
#[derive(Clone, Copy)]
struct RoleClaim<'a> {
    role: &'a str,
    /// The term, if the claim comes from a snapshot.
    term: Option<u64>,
    /// When the report was made, by the clock of the reporting pod.
    time: u64,
    /// Whether the reporting pod is the one that the claim is about.
    own: bool,
    /// See [`RoleReport::changed_from`].
    changed_from: Option<&'a str>,
}

/// A pod's role according to the latest report about it, before conflicting claims to be leader are resolved.
struct Standing<'a> {
    member: &'a Member,
    marks: RoleMarks,
    role: Option<&'a Role>,
    /// Whether the report is new, rather than already stored on the pod or repeated.
    news: bool,
    /// Whether a poll has just confirmed the role.
    confirmed: bool,
    /// When the pod was promoted to this role, if its agent saw that happen.
    promoted_at: Option<u64>,
}

/// Returns the marks that each member should have, in the roster's order.
pub(crate) fn follow(roster: Roster, events: &[RoleReport], polled: &[RoleReport]) -> Vec<RoleMarks> {
    let (mut events, mut polled) = (claims(roster, events), claims(roster, polled));
    let standings: Vec<_> = (roster.members.iter())
        .map(|member| {
            let about = |claims: &mut BTreeMap<&str, _>| claims.remove(&*member.name).unwrap_or_default();
            Standing::new(roster, member, about(&mut events), about(&mut polled))
        })
        .collect();

    let leader = choose_leader(roster, &standings);
    standings.iter().map(|standing| standing.marks(roster, leader)).collect()
}

fn choose_leader<'a, 'b>(roster: Roster, standings: &'b [Standing<'a>]) -> Option<&'b Standing<'a>> {
    let claimants =
        || standings.iter().filter(|it| it.claims_to_lead() && it.may_lead() && !it.awaits_rival(roster, standings));
    let is_healthy = |it: &&Standing| !it.member.is_terminating() && !roster.is_down(it.member);
    let Some(holder) = claimants().filter(|it| it.is_labelled()).filter(is_healthy).max_by_key(|it| it.strength())
    else {
        return claimants().max_by_key(|it| it.strength());
    };
    let successor = claimants().filter(|it| it.displaces(holder, roster)).max_by_key(|it| it.strength());
    successor.or(Some(holder))
}

/// Groups the claims in `reports` by the pod that they are about. Reports from pods that no longer exist are dropped.
fn claims<'a>(roster: Roster, reports: &'a [RoleReport]) -> BTreeMap<&'a str, Vec<RoleClaim<'a>>> {
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for RoleReport { pod, pod_uid, time, finding, changed_from } in reports {
        if !roster.members.iter().any(|member| member.name == *pod && member.uid == *pod_uid) {
            continue;
        }
        match finding {
            Finding::Role(role) => {
                let claim =
                    RoleClaim { role, term: None, time: *time, own: true, changed_from: changed_from.as_deref() };
                claims.entry(&**pod).or_default().push(claim);
            }
            Finding::Snapshot { term, roles } => {
                for (subject, role) in roles {
                    let claim =
                        RoleClaim { role, term: Some(*term), time: *time, own: subject == pod, changed_from: None };
                    claims.entry(&**subject).or_default().push(claim);
                }
            }
        }
    }
    claims
}

impl RoleClaim<'_> {
    /// Whether the pod had a non-leader role just before this report, and did not restart in between.
    fn is_promotion(&self, roster: Roster, member: &Member) -> bool {
        let followed = self.changed_from.and_then(|name| roster.spec.role(name)).is_some_and(|role| !role.is_leader);
        // An engine can restart between two probes, and then only the kubelet knows.
        let is_restart = member.restarts.iter().any(|restart| {
            let probed_by = restart.started.and_then(|at| at.checked_add(roster.spec.probing_time()).ok());
            microseconds(restart.stopped) <= self.time && probed_by.is_none_or(|at| self.time <= microseconds(at))
        });
        followed && !is_restart
    }
}

impl<'a> Standing<'a> {
    fn new(roster: Roster<'a>, member: &'a Member, mut events: Vec<RoleClaim>, polled: Vec<RoleClaim>) -> Self {
        let mut marks = member.marks.clone();
        // A polled report is current. If the stored time is later than all of the pod's own reports, it came from a
        // clock that was ahead, and must not override them.
        let own_times = || events.iter().chain(&polled).filter(|claim| claim.own).map(|claim| claim.time);
        if polled.iter().any(|claim| claim.own) && own_times().max() < marks.time {
            marks.time = None;
        }
        let role = marks.overruled.as_ref().or(marks.role.as_ref()).and_then(|name| roster.spec.role(name));
        let mut standing = Self { member, marks, role, news: false, confirmed: false, promoted_at: None };

        // A peer's snapshot from before this pod was created describes the previous pod of the same name.
        events.retain(|claim| claim.own || claim.time >= microseconds(member.created));
        // Only the first snapshot of each term is applied, so sort the latest one first.
        events.sort_by_key(|claim| match claim.term {
            Some(term) => (Some(term), u64::MAX - claim.time),
            None => (None, claim.time),
        });
        // Apply plain reports after snapshots. Their time then decides whether they are newer than the pod's own
        // snapshot.
        let (plain, snapshots): (Vec<_>, Vec<_>) = events.into_iter().partition(|claim| claim.term.is_none());
        for claim in snapshots.into_iter().chain(plain) {
            standing.apply_claim(roster, claim, false);
        }
        // Among polled claims, the pod's own plain report (such as "no role") wins over snapshots. Otherwise the
        // highest term wins.
        if let Some(claim) =
            polled.into_iter().max_by_key(|claim| (claim.term.is_none(), claim.term, claim.own, claim.time))
        {
            standing.apply_claim(roster, claim, true);
        }
        standing
    }

    fn apply_claim(&mut self, roster: Roster<'a>, claim: RoleClaim, polled: bool) {
        let marks = &mut self.marks;
        let order = match claim.term {
            Some(term) => Some(term).cmp(&marks.term),
            None => Some(claim.time).cmp(&marks.time),
        };
        let overtaken = claim.own && Some(claim.time) < marks.time;
        if overtaken || order.is_lt() {
            return;
        }
        self.promoted_at = claim.is_promotion(roster, self.member).then_some(claim.time);
        if order.is_eq() && !polled {
            return;
        }
        marks.version = Some(claim.term.unwrap_or(claim.time));
        marks.term = claim.term.or(marks.term);
        if claim.own {
            marks.time = Some(claim.time);
        }
        self.role = roster.spec.role(claim.role);
        self.news |= order.is_gt();
        self.confirmed |= polled;
    }

    fn claims_to_lead(&self) -> bool {
        self.role.is_some_and(|role| role.is_leader)
    }

    /// Whether the pod may get the leader label. An old claim that was overruled counts again only if the pod is Ready,
    /// because the pod may have died since.
    fn may_lead(&self) -> bool {
        self.news || self.member.marks.overruled.is_none() || self.member.is_ready()
    }

    /// Whether the pod has contested the leadership, and its rival has not yet reported a non-leader role. The rival
    /// may only be restarting, with writes that this pod lacks, so it is safer to leave the Service with no endpoint.
    fn awaits_rival(&self, roster: Roster, standings: &[Self]) -> bool {
        let Some(rival) = self.member.marks.rival.as_deref().filter(|_| !self.news) else { return false };
        match standings.iter().find(|other| other.member.name == rival) {
            Some(rival) => rival.role.is_none_or(|role| role.is_leader),
            None => {
                let ordinal = rival.rsplit_once('-').and_then(|(_, ordinal)| ordinal.parse::<Ordinal>().ok());
                ordinal.is_some_and(|ordinal| ordinal < roster.spec.replicas)
            }
        }
    }

    fn is_labelled(&self) -> bool {
        self.member.marks.role.as_deref() == self.role.map(|role| &*role.name)
    }

    /// Returns the term of the claim, if it comes from a snapshot.
    fn term(&self) -> Option<u64> {
        self.marks.term.filter(|_| self.marks.version == self.marks.term)
    }

    /// Returns the time of the pod's promotion, if it was just reported. An older promotion may have been overruled
    /// since, so it says nothing about the present.
    fn new_promotion(&self) -> Option<u64> {
        self.promoted_at.filter(|_| self.news)
    }

    /// Whether this claim takes the label from a healthy `holder` that still claims to lead.
    fn displaces(&self, holder: &Self, roster: Roster) -> bool {
        let has_higher_term = self.term().zip(holder.term()).is_some_and(|(own, other)| own > other);
        // A promotion time in the future only shows that the holder's clock is ahead, so it is ignored.
        let holders_promotion = holder.promoted_at.filter(|at| *at <= microseconds(roster.now));
        let is_other = self.member.uid != holder.member.uid;
        is_other && !self.member.is_terminating() && (has_higher_term || self.new_promotion() > holders_promotion)
    }

    /// Returns the key that ranks claims to be leader. If all else is equal, the older claim wins.
    fn strength(&self) -> impl Ord {
        // A new claim counts even from a pod that is not Ready, because sending a report can fail a readiness probe.
        let credible = self.member.is_ready() || self.news;
        let is_live = !self.member.is_terminating();
        (is_live, credible, self.term(), self.new_promotion(), self.is_labelled(), Reverse(self.marks.time))
    }

    fn marks(&self, roster: Roster, leader: Option<&Self>) -> RoleMarks {
        let overruled = self.claims_to_lead() && !leader.is_some_and(|leader| std::ptr::eq(leader, self));
        let role = self.role.filter(|_| !overruled);
        let mut marks = RoleMarks {
            role: role.map(|role| role.name.clone()),
            access_mode: role.map(|role| role.access_mode.to_string()),
            overruled: self.role.filter(|_| overruled).map(|role| role.name.clone()),
            ..self.marks.clone()
        };
        let was_labelled = self.member.marks.role.is_some();
        marks.lost_at = match role {
            Some(_) => None,
            None if was_labelled || marks.overruled != self.member.marks.overruled => Some(roster.now),
            None => marks.lost_at,
        };
        let for_long = marks.lost_at.is_some_and(|at| roster.now.duration_since(at) >= roster.spec.settling_time());
        let both_insist = self.confirmed && leader.is_some_and(|leader| leader.confirmed);
        let is_contested = overruled && (marks.rival.is_some() || (for_long && both_insist));
        marks.rival = leader.map(|leader| leader.member.name.clone()).or(marks.rival).filter(|_| is_contested);
        marks
    }
}

#[cfg(test)]
mod tests;
