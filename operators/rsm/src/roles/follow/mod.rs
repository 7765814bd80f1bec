//! Works out each pod's role marks from what has been said, such that at most one pod is labelled leader.
//!
//! An engine with no consensus of its own can have two members that claim to lead, as when a former primary restarts
//! after its standby was promoted. The newer claim is then the wrong one. So a leader that still claims to lead keeps
//! its label, unless the other pod has a higher term, or its agent saw it being promoted.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{RoleMarks, Testimony, microseconds};
use crate::{
    crd::{Ordinal, Role},
    observe::Member,
    report::Finding,
    roster::Roster,
};

/// What one testimony says about one pod.
#[derive(Clone, Copy)]
struct Word<'a> {
    role: &'a str,
    /// The term, if it comes from a snapshot.
    term: Option<u64>,
    /// When it was said, by the speaker's clock.
    time: u64,
    /// Whether the pod spoke of itself.
    own: bool,
    /// See [`Testimony::changed_from`].
    changed_from: Option<&'a str>,
}

/// A pod's role by the latest word on it, before rival claims to lead are settled.
struct Standing<'a> {
    member: &'a Member,
    marks: RoleMarks,
    role: Option<&'a Role>,
    /// Whether the word is new, rather than stored or repeated.
    news: bool,
    /// Whether a poll has just confirmed it.
    confirmed: bool,
    /// When the pod was promoted to this role, if its agent saw that happen.
    promoted_at: Option<u64>,
}

/// The marks that each of the roster's members should have, in its order.
pub(crate) fn follow(roster: Roster, events: &[Testimony], polled: &[Testimony]) -> Vec<RoleMarks> {
    let (mut events, mut polled) = (words(roster, events), words(roster, polled));
    let standings: Vec<_> = (roster.members.iter())
        .map(|member| {
            let about = |words: &mut BTreeMap<&str, _>| words.remove(&*member.name).unwrap_or_default();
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

/// Sorts what live pods said by the pod that it is about.
fn words<'a>(roster: Roster, testimonies: &'a [Testimony]) -> BTreeMap<&'a str, Vec<Word<'a>>> {
    let mut words = BTreeMap::<_, Vec<_>>::new();
    for Testimony { pod, pod_uid, time, finding, changed_from } in testimonies {
        if !roster.members.iter().any(|member| member.name == *pod && member.uid == *pod_uid) {
            continue;
        }
        match finding {
            Finding::Role(role) => {
                let word = Word { role, term: None, time: *time, own: true, changed_from: changed_from.as_deref() };
                words.entry(&**pod).or_default().push(word);
            }
            Finding::Snapshot { term, roles } => {
                for (subject, role) in roles {
                    let word = Word { role, term: Some(*term), time: *time, own: subject == pod, changed_from: None };
                    words.entry(&**subject).or_default().push(word);
                }
            }
        }
    }
    words
}

impl Word<'_> {
    /// Whether the pod had a role that does not lead until it said this, and did not restart in between.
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
    fn new(roster: Roster<'a>, member: &'a Member, mut events: Vec<Word>, polled: Vec<Word>) -> Self {
        let mut marks = member.marks.clone();
        // A polled answer is current. A later stored time that the agent does not stand by came from a clock that was
        // ahead, and must not outrank it.
        let own_times = || events.iter().chain(&polled).filter(|word| word.own).map(|word| word.time);
        if polled.iter().any(|word| word.own) && own_times().max() < marks.time {
            marks.time = None;
        }
        let role = marks.overruled.as_ref().or(marks.role.as_ref()).and_then(|name| roster.spec.role(name));
        let mut standing = Self { member, marks, role, news: false, confirmed: false, promoted_at: None };

        // A peer's snapshot from before this pod was made is about its predecessor.
        events.retain(|word| word.own || word.time >= microseconds(member.created));
        // Of several snapshots of one term only the first is applied, so that should be the latest.
        events.sort_by_key(|word| match word.term {
            Some(term) => (Some(term), u64::MAX - word.time),
            None => (None, word.time),
        });
        // A plain report comes after the snapshots: its time decides whether it is newer than the pod's own.
        let (plain, snapshots): (Vec<_>, Vec<_>) = events.into_iter().partition(|word| word.term.is_none());
        for word in snapshots.into_iter().chain(plain) {
            standing.hear(roster, word, false);
        }
        // A pod that says it has no role is believed over its peers; otherwise the highest term is.
        if let Some(word) = polled.into_iter().max_by_key(|word| (word.term.is_none(), word.term, word.own, word.time))
        {
            standing.hear(roster, word, true);
        }
        standing
    }

    fn hear(&mut self, roster: Roster<'a>, word: Word, polled: bool) {
        let marks = &mut self.marks;
        let order = match word.term {
            Some(term) => Some(term).cmp(&marks.term),
            None => Some(word.time).cmp(&marks.time),
        };
        let overtaken = word.own && Some(word.time) < marks.time;
        if overtaken || order.is_lt() {
            return;
        }
        self.promoted_at = word.is_promotion(roster, self.member).then_some(word.time);
        if order.is_eq() && !polled {
            return;
        }
        marks.version = Some(word.term.unwrap_or(word.time));
        marks.term = word.term.or(marks.term);
        if word.own {
            marks.time = Some(word.time);
        }
        self.role = roster.spec.role(word.role);
        self.news |= order.is_gt();
        self.confirmed |= polled;
    }

    fn claims_to_lead(&self) -> bool {
        self.role.is_some_and(|role| role.is_leader)
    }

    /// A claim that lost once comes back only for a pod that is Ready: its owner may be dead.
    fn may_lead(&self) -> bool {
        self.news || self.member.marks.overruled.is_none() || self.member.is_ready()
    }

    /// Whether the pod has contested the lead, and its rival has not said that it follows. The rival may only be
    /// restarting, with writes that this pod lacks, so the Service is better left with no pod at all.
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

    /// The term of the claim, if it comes from a snapshot.
    fn term(&self) -> Option<u64> {
        self.marks.term.filter(|_| self.marks.version == self.marks.term)
    }

    /// A promotion counts only when it is first heard of. One that was overruled since says nothing about the present.
    fn new_promotion(&self) -> Option<u64> {
        self.promoted_at.filter(|_| self.news)
    }

    /// Whether this claim takes the label from a healthy `holder` that still claims to lead.
    fn displaces(&self, holder: &Self, roster: Roster) -> bool {
        let has_higher_term = self.term().zip(holder.term()).is_some_and(|(own, other)| own > other);
        // A date in the future says only that the holder's clock is ahead.
        let holders_promotion = holder.promoted_at.filter(|at| *at <= microseconds(roster.now));
        let is_other = self.member.uid != holder.member.uid;
        is_other && !self.member.is_terminating() && (has_higher_term || self.new_promotion() > holders_promotion)
    }

    /// Orders claims when no healthy pod has the label. Of two with nothing else to show, the older one wins.
    fn strength(&self) -> impl Ord {
        // A new claim is credible even from a pod that is not Ready, since carrying it fails a readiness check.
        let credible = self.member.is_ready() || self.news;
        let is_live = !self.member.is_terminating();
        (is_live, credible, self.term(), self.new_promotion(), self.is_labelled(), Reverse(self.marks.time))
    }

    fn marks(&self, roster: Roster, leader: Option<&Self>) -> RoleMarks {
        let overruled = self.claims_to_lead() && !leader.is_some_and(|leader| std::ptr::eq(leader, self));
        let role = self.role.filter(|_| !overruled);
        let mut marks = RoleMarks {
            role: role.map(|role| role.name.clone()),
            access_mode: role.map(|role| role.access_mode.as_str().to_owned()),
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
