//! One NDB cluster: its running nodes, its volumes, and what has happened to it.

use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
    time::Duration,
};

use quorate_ndb::{engine::NodeType, management::NodeId};
use quorate_simulator::Cluster;
use tokio::time::Instant;

use super::{
    ID_RELEASE,
    backups::Load,
    config::Config,
    data::DataDirectory,
    host::{Host, Place},
    schema::{Schema, Statement},
    server::ServerDirectory,
};
use crate::{blind_time::Recent, model_faults::ModelFaults, scenario::Fault, timeline::Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Its agent has not started the program yet.
    Waiting,
    /// A management node answers, but has not found the others. A server has its ids.
    Starting,
    Started,
    /// A data node that stops cleanly. It serves until the end.
    Stopping,
    /// A data node that shuts down because the cluster has, or has gone on without it.
    Failed,
}

pub(super) struct Node {
    pub host: Host,
    pub phase: Phase,
    /// What a management node has read, or a data node has been given.
    pub config: Option<Arc<Config>>,
    /// The options that a server has read from its `my.cnf`.
    pub options: Vec<String>,
    pub variables: crate::options::Variables,
    /// The authority of the certificate that a server has read.
    pub authority: Option<String>,
    /// Whether its pod is being deleted.
    pub is_doomed: bool,
    /// Whether it died with its machine. It stays until the others have noticed.
    pub has_lost_power: bool,
}

impl Node {
    pub(super) fn id(&self) -> NodeId {
        self.host.member.id()
    }

    pub(super) fn serves(&self) -> bool {
        matches!(self.phase, Phase::Started | Phase::Stopping)
    }

    /// Whether its configuration has a place for `other`.
    pub(super) fn knows(&self, other: &Host) -> bool {
        self.config.as_ref().is_some_and(|config| config.admits(other.member.ids(), &other.member.host()))
    }
}

/// What scenarios ask about the past. Pods go by name.
#[derive(Default)]
pub(super) struct History {
    pub starts: BTreeMap<String, u32>,
    pub initial_starts: Vec<String>,
    pub initialisations: BTreeMap<String, u32>,
    pub refused_stops: Vec<String>,
    pub unclean_stops: Vec<String>,
    pub outages: u32,
    pub has_lost_rows: bool,
    /// When the operator reached one of the pods.
    pub calls: Vec<Instant>,
}

pub(super) struct Database {
    pub name: String,
    pub nodes: BTreeMap<Place, Node>,
    /// By [`Host::volume`], as are the servers'.
    pub data_directories: BTreeMap<String, DataDirectory>,
    pub server_directories: BTreeMap<String, ServerDirectory>,
    /// Empty before the first start.
    pub groups: Vec<Vec<NodeId>>,
    /// Whether the data nodes form a cluster.
    pub is_running: bool,
    /// The management node that the data nodes have chosen. They keep it for as long as it runs.
    pub arbitrator: Option<NodeId>,
    pub schema: Schema,
    pub users: crate::accounts::Users,
    pub statement: Option<Statement>,
    /// The ids of servers that have gone, which NDB has not freed yet.
    pub held_ids: BTreeSet<NodeId>,
    pub history: History,
    /// What says which machines reach each other. With none, all do.
    pub network: Option<Cluster>,
    /// The UIDs of the pods whose names have passed to later pods.
    pub superseded: BTreeSet<String>,
    /// Whether its resource is being deleted with the finalizer that asks for the claims to go too.
    pub may_be_wiped: bool,
    /// The `status.backup` of its resource.
    pub backup_status: Value,
    pub load: Option<Load>,
    pub disaster: Option<String>,
    /// The data nodes that could lately have stopped without harm.
    pub spare: Recent<Vec<NodeId>>,
    /// The UID of the last pod that has run in each place.
    latest_pods: BTreeMap<Place, String>,
    faults: ModelFaults,
    timeline: Timeline,
}

impl Database {
    pub(super) fn new(name: &str, faults: ModelFaults, timeline: Timeline) -> Self {
        Self {
            name: name.to_owned(),
            nodes: BTreeMap::new(),
            data_directories: BTreeMap::new(),
            server_directories: BTreeMap::new(),
            groups: Vec::new(),
            is_running: false,
            arbitrator: None,
            schema: Schema::default(),
            users: Default::default(),
            statement: None,
            held_ids: BTreeSet::new(),
            history: History::default(),
            network: None,
            superseded: BTreeSet::new(),
            may_be_wiped: false,
            backup_status: Value::Null,
            load: None,
            disaster: None,
            spare: Recent::default(),
            latest_pods: BTreeMap::new(),
            faults,
            timeline,
        }
    }

    pub(super) fn tell(&self, who: &str, what: impl fmt::Display) {
        self.timeline.note("ndb-engine", format_args!("{who} {what}"));
    }

    pub(super) fn notice_faults(&mut self) {
        if !self.faults.is_on(Fault::SlowAction, ID_RELEASE) {
            self.held_ids.clear();
        }
    }

    pub(super) fn has_fault(&self, fault: Fault, name: &str) -> bool {
        self.faults.strikes(fault, name)
    }

    pub(super) fn is_slow(&self, host: &Host) -> bool {
        self.has_fault(Fault::SlowStart, &host.name)
    }

    pub(super) fn of_type(&self, node_type: NodeType) -> impl Iterator<Item = &Node> + Clone {
        self.nodes.range((node_type, 0)..=(node_type, u8::MAX)).map(|(_, node)| node)
    }

    /// The management or data node with this id, if its pod runs.
    pub(super) fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.values().find(|node| node.id() == id)
    }

    /// The node that runs in this very pod.
    fn node_mut(&mut self, host: &Host) -> Option<&mut Node> {
        self.nodes.get_mut(&host.place()).filter(|node| node.host.uid == host.uid)
    }

    pub(super) fn phase(&self, host: &Host) -> Option<Phase> {
        self.nodes.get(&host.place()).filter(|node| node.host.uid == host.uid).map(|node| node.phase)
    }

    pub(super) fn set_phase(&mut self, host: &Host, phase: Phase) {
        let Some(node) = self.node_mut(host) else { return };
        node.phase = phase;
        if phase == Phase::Started {
            *self.history.starts.entry(host.name.clone()).or_default() += 1;
            self.choose_arbitrator();
        }
    }

    pub(super) fn arrive(&mut self, host: Host) {
        self.remove(host.place());
        self.superseded.extend(self.latest_pods.insert(host.place(), host.uid.clone()).filter(|uid| *uid != host.uid));
        let (phase, options) = (Phase::Waiting, Vec::new());
        let node = Node {
            host,
            phase,
            config: None,
            options,
            variables: Default::default(),
            authority: None,
            is_doomed: false,
            has_lost_power: false,
        };
        self.nodes.insert(node.host.place(), node);
    }

    pub(super) fn configure(&mut self, host: &Host, config: Arc<Config>) {
        if let Some(node) = self.node_mut(host) {
            node.config = Some(config);
        }
        self.set_phase(host, Phase::Starting);
    }

    /// Takes away a node whose process has ended, unless it has left already. Its peers see that at once if its machine
    /// can close its connections.
    pub(super) fn depart(&mut self, host: &Host) {
        let has_power = self.reaches(host, host);
        match self.node_mut(host) {
            Some(node) if !has_power => node.has_lost_power = true,
            Some(_) => self.remove(host.place()),
            None => {}
        }
    }

    pub(super) fn remove(&mut self, place: Place) {
        let Some(node) = self.nodes.remove(&place) else { return };
        match place.0 {
            NodeType::Data => self.lose_data_node(&node, false),
            NodeType::Server => self.lose_server(&node),
            _ => {}
        }
        self.choose_arbitrator();
    }

    /// All data nodes must agree on an arbitrator, so they cannot choose another while they are split.
    pub(super) fn choose_arbitrator(&mut self) {
        if self.is_split(Duration::ZERO) {
            return;
        }
        let is_heard = |manager: &Node| self.serving_data_nodes().all(|node| self.hears(&node.host, &manager.host));
        let candidates = self.managers().filter(|node| self.is_running && node.serves() && is_heard(node));
        let candidates: Vec<_> = candidates.map(Node::id).collect();
        self.arbitrator = self.arbitrator.filter(|id| candidates.contains(id)).or(candidates.first().copied());
    }

    /// Notes that the pod or claim with this UID is being deleted.
    pub(super) fn doom(&mut self, uid: &str) {
        self.nodes.values_mut().filter(|node| node.host.uid == uid).for_each(|node| node.is_doomed = true);
        self.data_directories.get_mut(uid).into_iter().for_each(|directory| directory.is_doomed = true);
    }
}
