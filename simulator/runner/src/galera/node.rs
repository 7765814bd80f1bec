//! The life of a node's server. Whether to join and whether to obey are decided by the real agent's functions.

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use quorate_pxc::engine::{Account, Hearing, NodeState, Order, Position, Rank, Report};
use tokio::time::Instant;

use super::{
    BOOTSTRAP, STATE_TRANSFER,
    database::Database,
    host::{Authority, Host},
    volume::{Data, Volume, Writes},
};
use crate::options::Variables;
use crate::scenario::Fault;

pub(super) type Ordinal = u32;

const START_TIME: Duration = Duration::from_secs(1);
/// How often a waiting agent asks its peers.
const PEER_POLL: Duration = Duration::from_secs(1);
const BOOTSTRAP_TIME: Duration = Duration::from_secs(2);
const CATCH_UP_TIME: Duration = Duration::from_secs(1);
const TRANSFER_TIME: Duration = Duration::from_secs(3);
/// How long a server looks for a primary component that it cannot reach.
const JOIN_LIMIT: Duration = Duration::from_secs(30);
/// How long the agent lets a server run without quorum.
const NON_PRIMARY_LIMIT: Duration = Duration::from_secs(20);
/// How long a node fails HAProxy's check before it stops.
const DRAIN_TIME: Duration = Duration::from_secs(3);
/// Where the keys begin of nodes that still run although a later pod has their name.
const FIRST_DISPLACED: Ordinal = 1000;
pub(super) const VERSION: &str = "11.8.3-MariaDB";

pub(super) struct Node {
    pub host: Host,
    pub volume: String,
    pub uses_tls: bool,
    pub keeps_logs: bool,
    /// The authority that its server trusts, as read at that server's start. None without TLS.
    pub authority: Option<Authority>,
    /// The details of `Primary` are filled in by [`Database::report`].
    pub report: Report,
    /// When its present state ends.
    pub due: Option<Instant>,
    /// Whether it counts in the primary component.
    pub is_member: bool,
    /// The proxies that it has heard from, each with the time at which its heartbeats stopped.
    pub heartbeats: BTreeMap<IpAddr, Option<Instant>>,
    pub variables: Variables,
    /// Why its server would not start.
    pub option_error: Option<String>,
    donor: Option<Ordinal>,
    /// The order that this incarnation has taken.
    order: Option<Order>,
}

impl Node {
    /// Whether the primary component's writes reach its volume.
    pub(super) fn replicates(&self) -> bool {
        self.is_member && self.report.state != NodeState::Joining
    }

    fn enter(&mut self, state: NodeState, due: Option<Instant>) {
        (self.report.state, self.due) = (state, due);
    }

    fn start_server(&mut self, state: NodeState, due: Instant) {
        self.authority = self.host.authority().filter(|_| self.uses_tls);
        self.enter(state, Some(due));
    }
}

impl Database {
    pub(super) fn start_node(&mut self, ordinal: Ordinal, host: Host, volume: String, uses_tls: bool) {
        self.displace(ordinal);
        let mounted = self.volumes.entry(volume.clone()).or_default();
        (mounted.pod, mounted.machine) = (host.name.clone(), host.machine.clone());
        let mut report = Report::new(format!("{}/{}-pxc", self.namespace, self.name), host.uid.clone(), String::new());
        (report.has_backups, report.restored) = (!host.has_old_agent, mounted.restored.clone());
        let node = Node {
            host,
            volume,
            uses_tls,
            keeps_logs: false,
            authority: None,
            report,
            due: None,
            is_member: false,
            heartbeats: BTreeMap::new(),
            option_error: None,
            variables: Variables::default(),
            donor: None,
            order: None,
        };
        self.nodes.insert(ordinal, node);
        self.start_over(ordinal, Instant::now());
    }

    /// Gives another key to a node that runs on a machine that has not heard of its pod's deletion.
    fn displace(&mut self, ordinal: Ordinal) {
        let Some(mut old) = self.nodes.remove(&ordinal) else { return };
        let key = self.nodes.last_key_value().map_or(0, |(last, _)| last + 1).max(FIRST_DISPLACED);
        old.host.name.insert_str(0, "old ");
        self.nodes.insert(key, old);
        self.nodes.values_mut().filter(|node| node.donor == Some(ordinal)).for_each(|node| node.donor = Some(key));
    }

    /// Answers SIGTERM, and says how long the node goes on serving.
    pub(super) fn drain(&mut self, ordinal: Ordinal) -> Duration {
        let Some(node) = self.nodes.get_mut(&ordinal) else { return Duration::ZERO };
        node.is_member = node.replicates();
        node.donor = None;
        node.enter(NodeState::Stopping, None);
        if node.is_member { DRAIN_TIME } else { Duration::ZERO }
    }

    pub(super) fn stop_node(&mut self, ordinal: Ordinal) {
        let is_last = self.members().count() == 1 && self.silence.is_none();
        let Some((_, volume)) = self.parts(ordinal).filter(|(node, _)| node.is_member) else {
            return drop(self.nodes.remove(&ordinal));
        };
        volume.left_last = is_last;
        let place = place(volume);
        self.tell(ordinal, format_args!("leaves{} {place}", if is_last { ", as the last," } else { "" }));
        self.nodes.remove(&ordinal);
    }

    pub(super) fn kill_node(&mut self, ordinal: Ordinal) {
        if let Some(place) = self.parts(ordinal).filter(|(node, _)| node.is_member).map(|(_, volume)| place(volume)) {
            self.tell(ordinal, format_args!("dies {place}"));
            let address = self.nodes[&ordinal].host.address;
            self.suspect().dead.push(address);
        }
        self.nodes.remove(&ordinal);
    }

    pub(super) fn lose_quorum(&mut self, ordinal: Ordinal, now: Instant) {
        self.tell(ordinal, "has no quorum");
        let Some(node) = self.nodes.get_mut(&ordinal) else { return };
        (node.is_member, node.donor) = (false, None);
        if node.report.state != NodeState::Stopping {
            node.enter(NodeState::NonPrimary, Some(now + NON_PRIMARY_LIMIT));
        }
    }

    pub(super) fn report(&self, ordinal: Ordinal) -> Option<Report> {
        let node = self.nodes.get(&ordinal)?;
        let mut report = node.report.clone();
        report.option_error.clone_from(&node.option_error);
        if let (true, Some(data)) = (report.state.is_primary(), self.data()) {
            let donor = self.nodes.values().any(|node| node.donor == Some(ordinal));
            report.state = NodeState::Primary { uuid: data.uuid.clone(), seqno: data.seqno, donor };
        }
        if node.host.has_old_agent {
            return Some(report);
        }
        // A watch compares whole reports here, so the revision only says that the agent has one.
        (report.revision, report.is_nearly_full) =
            (Some(String::new()), self.faults.strikes(Fault::FullVolume, &node.host.name));
        if report.state.is_primary() {
            let dead = self.silence.iter().flat_map(|silence| silence.dead.iter().copied());
            report.component = self.members().map(|(_, member)| member.host.address).chain(dead).collect();
            let hearing = |stopped: &Option<Instant>| Hearing::after(stopped.map_or(Duration::ZERO, |at| at.elapsed()));
            report.proxies = node.heartbeats.iter().filter_map(|(proxy, it)| Some((*proxy, hearing(it)?))).collect();
            report.writes_hang = self.hanging_since.is_some_and(|since| since.elapsed() >= Report::HANG_TIME);
        }
        Some(report)
    }

    pub(super) fn rank(&self, ordinal: Ordinal) -> Rank {
        self.nodes.get(&ordinal).and_then(|node| node.report.rank).unwrap_or(0)
    }

    /// Says whether the order is, or was, obeyed.
    pub(super) fn obey(&mut self, ordinal: Ordinal, order: &Order) -> bool {
        let Some(node) = self.nodes.get_mut(&ordinal) else { return false };
        if !order.applies_to(&node.report) {
            return node.order.as_ref() == Some(order);
        }
        node.order = Some(order.clone());
        node.start_server(NodeState::Bootstrapping, Instant::now() + BOOTSTRAP_TIME);
        order.pull.iter().for_each(|pull| self.begin_pull(ordinal, pull));
        true
    }

    /// Ends the node's present state, if its time has come.
    pub(super) fn proceed(&mut self, ordinal: Ordinal, now: Instant) {
        let Some(node) = self.nodes.get(&ordinal) else { return };
        let has_source = match node.donor {
            Some(donor) => self.nodes.get(&donor).is_some_and(Node::replicates),
            None => self.data().is_some(),
        };
        let is_held =
            self.silence.is_some() || (node.donor.is_some() && self.faults.strikes(Fault::SlowAction, STATE_TRANSFER));
        match node.report.state {
            NodeState::Joining if node.is_member && !has_source => {
                self.tell(ordinal, "loses its donor");
                self.start_over(ordinal, now);
            }
            _ if node.due.is_none_or(|due| due > now) => {}
            NodeState::Starting if node.option_error.is_some() => {}
            NodeState::Starting => self.wait(ordinal),
            NodeState::Waiting { .. } => self.join(ordinal, now),
            NodeState::Bootstrapping if self.faults.strikes(Fault::SlowAction, BOOTSTRAP) => {}
            NodeState::Bootstrapping => self.bootstrap(ordinal),
            NodeState::Joining if node.is_member && is_held => {}
            NodeState::Joining if node.is_member => self.finish_joining(ordinal),
            _ => self.start_over(ordinal, now),
        }
    }

    /// Spares the waiting nodes their polls while there is no primary component to find.
    pub(super) fn look_for_peers(&mut self, now: Instant) {
        let sources =
            Vec::from_iter(self.nodes.values().filter(|it| it.replicates()).map(|it| it.host.machine.clone()));
        for node in self.nodes.values_mut().filter(|node| matches!(node.report.state, NodeState::Waiting { .. })) {
            if sources.iter().any(|source| (self.network)(source, &node.host.machine)) {
                node.due.get_or_insert(now + PEER_POLL);
            }
        }
    }

    /// The highest that is not the writer, if there is one.
    fn peer_of(&self, node: &Node) -> Option<Ordinal> {
        let suits = |peer: &Ordinal| self.report(*peer).is_some_and(|peer| node.report.should_join(&peer));
        let reached = self.members().filter(|(_, peer)| self.connects(&peer.host, &node.host));
        reached.map(|(ordinal, _)| ordinal).filter(suits).max_by_key(|it| (Some(*it) != self.client.writer, *it))
    }

    pub(super) fn parts(&mut self, ordinal: Ordinal) -> Option<(&mut Node, &mut Volume)> {
        let node = self.nodes.get_mut(&ordinal)?;
        let volume = self.volumes.get_mut(&node.volume)?;
        Some((node, volume))
    }

    pub(super) fn start_over(&mut self, ordinal: Ordinal, now: Instant) {
        self.incarnations += 1;
        let Some(node) = self.nodes.get_mut(&ordinal) else { return };
        node.report.incarnation = format!("{}/{}", node.host.uid, self.incarnations);
        (node.is_member, node.donor, node.order) = (false, None, None);
        (node.report.rank, node.variables) = ((!node.host.has_old_agent).then_some(0), Variables::default());
        node.enter(NodeState::Starting, Some(now + START_TIME));
    }

    fn wait(&mut self, ordinal: Ordinal) {
        let Some((node, volume)) = self.parts(ordinal) else { return };
        node.enter(NodeState::Waiting { position: volume.position(), left_last: volume.left_last }, None);
        let place = place(volume);
        if self.data().is_none() {
            self.tell(ordinal, format_args!("waits {place}"));
        }
    }

    fn join(&mut self, ordinal: Ordinal, now: Instant) {
        let peer = self.nodes.get(&ordinal).and_then(|node| self.peer_of(node));
        let peer = peer.and_then(|peer| Some((peer, self.nodes.get(&peer)?.authority.clone(), self.data()?.clone())));
        let is_settled = self.silence.is_none();
        let Some((node, volume)) = self.parts(ordinal) else { return };
        let Some((peer, authority, data)) = peer.filter(|_| is_settled) else { return node.due = None };

        let is_incremental = matches!(volume.position(), Position::At { uuid, .. } if uuid == data.uuid);
        node.start_server(NodeState::Joining, now + if is_incremental { CATCH_UP_TIME } else { TRANSFER_TIME });
        if node.authority != authority {
            node.due = Some(now + JOIN_LIMIT);
            return self.tell(ordinal, "cannot join, as the others' TLS differs");
        }
        node.is_member = true;
        if is_incremental {
            volume.left_last = false;
            self.guard_catching_up(ordinal, &data);
        } else {
            node.donor = Some(peer);
            volume.tear();
            self.tell(ordinal, format_args!("takes a full copy from {}", self.pod(peer)));
        }
    }

    fn finish_joining(&mut self, ordinal: Ordinal) {
        let Some(data) = self.data().cloned() else { return };
        self.tell(ordinal, format_args!("joins at seqno {}", data.seqno));
        self.serve(ordinal, data);
    }

    fn bootstrap(&mut self, ordinal: Ordinal) {
        let uuid = format!("{:08x}-0000-4000-8000-000000000000", self.bootstraps.len() + 1);
        let pull = self.nodes.get(&ordinal).and_then(|node| node.order.as_ref()?.pull.clone());
        let pulled = pull.map(|pull| self.finish_pull(ordinal, pull, uuid.clone()));
        let Some((node, volume)) = self.parts(ordinal) else { return };
        let (data, how) = match volume.data.clone() {
            _ if pulled.is_some() => match pulled.flatten() {
                Some(data) => (data, "a new history from a restored copy".to_owned()),
                None => return self.start_over(ordinal, Instant::now()),
            },
            Some(data) if node.order.as_ref().is_some_and(|order| order.new_history) => {
                let how = format!("a new history from seqno {}", data.seqno);
                (Data { uuid, seqno: 0, ..data }, how)
            }
            Some(data) => {
                let how = format!("from seqno {}", data.seqno);
                (data, how)
            }
            None => {
                let passwords = Account::ALL.iter().map(|it| (*it, Vec::from_iter(node.host.password(*it))));
                let data = Data { uuid, seqno: 0, writes: Writes::default(), accounts: passwords.collect() };
                (data, "an empty database".to_owned())
            }
        };
        self.tell(ordinal, format_args!("bootstraps {how}"));
        self.guard_bootstrap(ordinal, &data);
        self.forced = None;
        self.bootstraps.push(self.pod(ordinal));
        self.write_off_all_but(&data.writes);
        self.serve(ordinal, data);
    }

    fn serve(&mut self, ordinal: Ordinal, data: Data) {
        self.guard_history(ordinal, &data);
        let Some((node, volume)) = self.parts(ordinal) else { return };
        let goes_on = volume.data.as_ref().is_some_and(|own| own.uuid == data.uuid);
        let logs_after = volume.logs_after.filter(|_| goes_on).unwrap_or(data.seqno.unsigned_abs());
        volume.logs_after = node.keeps_logs.then_some(logs_after);
        (node.is_member, node.donor, node.report.version) = (true, None, Some(VERSION.to_owned()));
        node.enter(NodeState::Primary { uuid: data.uuid.clone(), seqno: data.seqno, donor: false }, None);
        volume.fill(data);
    }
}

fn place(volume: &Volume) -> String {
    match volume.position() {
        Position::At { seqno, .. } => format!("at seqno {seqno}"),
        Position::Empty => "with an empty volume".to_owned(),
        _ => "with half a copy".to_owned(),
    }
}
