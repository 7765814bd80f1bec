//! The state of one consensus group: who is a member, who runs, who leads.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use quorate_simulator::Cluster;
use tokio::time::Instant;

use super::client::Client;
use crate::{
    backups::Staged,
    blind_time::{BlindTime, Recent},
    scenario::Fault,
    timeline::Timeline,
};

pub(super) type Ordinal = u32;

const ELECTION_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Seat {
    Voter,
    Learner,
}

/// Where an engine keeps its data.
#[derive(Clone)]
pub(super) struct Storage {
    /// The UIDs of its pod's PVCs.
    pub claims: Vec<String>,
    pub node: String,
}

/// The engine in a running pod.
pub(super) struct Engine {
    /// Tells this run of the pod from the next.
    pub id: u64,
    pub storage: Storage,
    /// When it will have started and caught up.
    pub up_at: Instant,
    pub faults: BTreeSet<Fault>,
    /// It was removed from the group while it ran, and takes no part until it starts afresh.
    pub expelled: bool,
    /// Its pod is being deleted.
    pub doomed: bool,
}

pub(super) struct Group {
    pub name: String,
    pub seats: BTreeMap<Ordinal, Seat>,
    /// The engines that join by themselves once a leader hears them, since they copy the data from it.
    pub applicants: BTreeMap<Ordinal, Seat>,
    pub engines: BTreeMap<Ordinal, Engine>,
    /// Where each member that has run keeps its copy of the data.
    pub copies: BTreeMap<Ordinal, Storage>,
    /// How often the leader stopped or was cut off, as opposed to handing over.
    pub failovers: u32,
    pub client: Client,
    /// The members that the leader has heard lately, less those whose pods were being deleted. None while there was no
    /// quorum.
    pub sound: Recent<Option<BTreeSet<Ordinal>>>,
    /// When the RSM last asked for no members at all.
    pub last_stop: Option<Instant>,
    /// The UID of the RSM that it was founded for, and by how many pods.
    pub founders: Option<(String, Ordinal)>,
    /// The copy from which it was last founded again.
    pub restored: Option<Staged<String>>,
    /// Whether a member has led since then.
    pub has_led: bool,
    /// The UIDs of the PVCs that hold what Restores have replaced.
    pub given_up: BTreeSet<String>,
    /// False for a primary with replicas that have no vote, where any one member can lead.
    pub needs_majority: bool,
    leader: Option<Ordinal>,
    /// The last leader, and since when there has been a quorum without one.
    vacancy: (Option<Ordinal>, Option<Instant>),
    timeline: Timeline,
    cluster: Cluster,
}

impl Group {
    pub(super) fn new(name: &str, timeline: Timeline, cluster: Cluster) -> Self {
        Self {
            name: name.to_owned(),
            seats: BTreeMap::new(),
            applicants: BTreeMap::new(),
            engines: BTreeMap::new(),
            copies: BTreeMap::new(),
            failovers: 0,
            client: Client::default(),
            sound: Recent::default(),
            last_stop: None,
            founders: None,
            restored: None,
            has_led: false,
            given_up: BTreeSet::new(),
            needs_majority: true,
            leader: None,
            vacancy: (None, None),
            timeline,
            cluster,
        }
    }

    pub(super) fn pod(&self, ordinal: Ordinal) -> String {
        format!("{}-{ordinal}", self.name)
    }

    pub(super) fn tell(&self, ordinal: Ordinal, what: &str) {
        self.timeline.note("engine", format_args!("{} {what}", self.pod(ordinal)));
    }

    pub(super) fn seated(&self, seat: Seat) -> impl Iterator<Item = Ordinal> {
        self.seats.iter().filter(move |(_, held)| **held == seat).map(|(ordinal, _)| *ordinal)
    }

    /// Gives a member that has no copy yet one on the volumes of its running engine.
    pub(super) fn note_copy(&mut self, ordinal: Ordinal) {
        if let Some(engine) = self.engines.get(&ordinal).filter(|it| !it.expelled && self.seats.contains_key(&ordinal))
            && self.has_its_data(ordinal, engine)
        {
            self.copies.insert(ordinal, engine.storage.clone());
        }
    }

    pub(super) fn unseat(&mut self, ordinal: Ordinal) {
        self.applicants.remove(&ordinal);
        self.seats.remove(&ordinal);
        self.copies.remove(&ordinal);
    }

    /// As in etcd, a member cannot start on other volumes than those that it has run on.
    fn has_its_data(&self, ordinal: Ordinal, engine: &Engine) -> bool {
        self.copies.get(&ordinal).is_none_or(|copy| copy.claims == engine.storage.claims)
    }

    /// Whether this member's engine answers a request from `machine`.
    pub(super) fn answers(&self, ordinal: Ordinal, machine: &str) -> bool {
        self.is_alive(ordinal)
            && self.engines.get(&ordinal).is_some_and(|it| self.cluster.reaches(machine, &it.storage.node))
    }

    /// Whether the engine of `asker` gets answers from that of `other`.
    pub(super) fn hears(&self, asker: Ordinal, other: Ordinal) -> bool {
        self.engines.get(&asker).is_some_and(|engine| self.answers(other, &engine.storage.node))
    }

    /// Whether this member's engine is up.
    pub(super) fn is_alive(&self, ordinal: Ordinal) -> bool {
        self.seats.contains_key(&ordinal)
            && self.engines.get(&ordinal).is_some_and(|engine| {
                let is_sick = engine.faults.contains(&Fault::Hang) || engine.faults.contains(&Fault::BrokenImage);
                !engine.expelled && !is_sick && engine.up_at <= Instant::now() && self.has_its_data(ordinal, engine)
            })
    }

    /// Whether enough voters will still be alive once the pods that are being deleted have gone.
    pub(super) fn will_keep_quorum(&self) -> bool {
        let stays = |ordinal| self.is_alive(ordinal) && self.engines.get(&ordinal).is_some_and(|it| !it.doomed);
        let mut voters = self.seated(Seat::Voter).filter(|voter| stays(*voter));
        voters.any(|voter| self.is_quorum(|other| stays(other) && self.hears(voter, other)))
    }

    /// Whether the present voters would have a quorum, or there was none to lose, if things were as an operator may have
    /// seen them before a write that arrived at `arrival`.
    pub(super) fn seemed_to_keep_quorum(&self, arrival: Instant, blind_time: &BlindTime) -> bool {
        let is_quorum = |sound: &BTreeSet<_>| self.is_quorum(|voter| sound.contains(&voter));
        self.sound.seen_before(arrival, blind_time).any(|sound| sound.as_ref().is_none_or(is_quorum))
    }

    fn is_quorum(&self, counts: impl Fn(Ordinal) -> bool) -> bool {
        let needed = if self.needs_majority { self.seated(Seat::Voter).count() / 2 + 1 } else { 1 };
        self.seated(Seat::Voter).filter(|ordinal| counts(*ordinal)).count() >= needed
    }

    fn may_lead(&self, ordinal: Ordinal) -> bool {
        self.seats.get(&ordinal) == Some(&Seat::Voter)
            && self.is_alive(ordinal)
            && self.is_quorum(|it| self.hears(ordinal, it))
    }

    /// The leader. Elections happen here, when somebody looks, so the model needs no timers of its own.
    pub(super) fn leader(&mut self) -> Option<Ordinal> {
        if let Some(leader) = self.leader.filter(|leader| !self.may_lead(*leader)) {
            self.tell(leader, "no longer leads");
            self.failovers += 1;
            (self.leader, self.vacancy) = (None, (Some(leader), None));
        }
        if self.leader.is_none() {
            // The next voter round the ring, so that runs repeat and leadership still moves.
            let (last, since) = self.vacancy;
            let winner =
                self.seated(Seat::Voter).filter(|it| self.may_lead(*it)).min_by_key(|it| (Some(*it) <= last, *it));
            self.vacancy.1 = winner.map(|_| since.unwrap_or_else(Instant::now));
            if let Some(winner) = winner.filter(|_| since.is_some_and(|since| since.elapsed() >= ELECTION_TIME)) {
                self.hand_over(winner, "wins the election");
            }
        }
        if let Some(leader) = self.leader {
            self.has_led = true;
            self.admit_applicants(leader);
            let heard = Vec::from_iter(self.engines.keys().copied().filter(|other| self.hears(leader, *other)));
            self.sound.note(Some(heard.iter().copied().filter(|it| !self.engines[it].doomed).collect()));
            self.acknowledge_writes(leader, &heard);
        } else if self.vacancy.1.is_none() {
            self.sound.note(None);
        }
        self.leader
    }

    fn admit_applicants(&mut self, leader: Ordinal) {
        self.applicants.retain(|ordinal, _| !self.seats.contains_key(ordinal));
        for (ordinal, seat) in self.applicants.clone() {
            // Only an engine with a seat answers.
            self.seats.insert(ordinal, seat);
            if self.hears(leader, ordinal) {
                self.note_copy(ordinal);
                self.tell(ordinal, "joins by itself");
            } else {
                self.seats.remove(&ordinal);
            }
        }
    }

    /// Makes `ordinal` the leader, if it can be.
    pub(super) fn hand_over(&mut self, ordinal: Ordinal, how: &str) -> bool {
        let possible = self.may_lead(ordinal);
        if possible && self.leader.replace(ordinal) != Some(ordinal) {
            self.tell(ordinal, how);
        }
        possible
    }
}
