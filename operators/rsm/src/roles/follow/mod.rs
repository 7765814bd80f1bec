//! Works out each pod's role marks from what has been said, such that at most one pod is labelled leader.

use std::collections::BTreeMap;

use super::{RoleMarks, Testimony, microseconds};
use crate::{crd::Role, observe::Member, report::Finding, roster::Roster};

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

    let claimants = standings.iter().filter(|standing| standing.claims_to_lead());
    let leader = claimants.filter(|standing| standing.may_lead()).max_by_key(|standing| standing.strength());
    standings.iter().map(|standing| standing.marks(roster, leader)).collect()
}

/// Sorts what live pods said by the pod that it is about.
fn words<'a>(roster: Roster, testimonies: &'a [Testimony]) -> BTreeMap<&'a str, Vec<Word<'a>>> {
    let mut words = BTreeMap::<_, Vec<_>>::new();
    for Testimony { pod, pod_uid, time, finding } in testimonies {
        if !roster.members.iter().any(|member| member.name == *pod && member.uid == *pod_uid) {
            continue;
        }
        match finding {
            Finding::Role(role) => {
                words.entry(&**pod).or_default().push(Word { role, term: None, time: *time, own: true })
            }
            Finding::Snapshot { term, roles } => {
                for (subject, role) in roles {
                    let word = Word { role, term: Some(*term), time: *time, own: subject == pod };
                    words.entry(&**subject).or_default().push(word);
                }
            }
        }
    }
    words
}

impl<'a> Standing<'a> {
    fn new(roster: Roster<'a>, member: &'a Member, mut events: Vec<Word>, polled: Vec<Word>) -> Self {
        let marks = member.marks.clone();
        let role = marks.overruled.as_ref().or(marks.role.as_ref()).and_then(|name| roster.spec.role(name));
        let mut standing = Self { member, marks, role, news: false, confirmed: false };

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
        if overtaken || order.is_lt() || (order.is_eq() && !polled) {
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

    /// A new claim is credible even from a pod that is not Ready, since carrying it fails a readiness check.
    fn strength(&self) -> impl Ord {
        let credible = self.member.is_ready() || self.news;
        let incumbent = self.member.marks.role.as_deref() == self.role.map(|role| &*role.name);
        // With snapshots, the time is that of the pod's own report and says nothing about the claim.
        let term = self.marks.term.filter(|_| self.marks.version == self.marks.term);
        (!self.member.is_terminating(), credible, term, self.marks.time.filter(|_| term.is_none()), incumbent)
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
        marks.contested = overruled && (marks.contested || (for_long && both_insist));
        marks
    }
}

#[cfg(test)]
mod tests;
