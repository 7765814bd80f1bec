//! One Galera cluster: its volumes, its running nodes and proxies, and its primary component.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use quorate_pxc::engine::{Account, NodeState, Password, Report};
use quorate_simulator::CONTROL_PLANE;
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::{
    client::Client,
    host::Host,
    network::{Network, Silence},
    node::{Node, Ordinal},
    restore::Restores,
    volume::{Data, Volume},
};
use crate::{model_faults::ModelFaults, scenario::Fault, timeline::Timeline};

/// Longer than the operator's slowest polling.
const NEGLECT: Duration = Duration::from_secs(60);

pub(super) struct Database {
    pub namespace: String,
    pub name: String,
    pub nodes: BTreeMap<Ordinal, Node>,
    pub proxies: BTreeMap<Ordinal, Host>,
    /// By the UID of the claim or, for an emptyDir, of the pod.
    pub volumes: BTreeMap<String, Volume>,
    pub silence: Option<Silence>,
    pub network: Network,
    pub faults: ModelFaults,
    /// Since when a member has been stuck.
    pub hanging_since: Option<Instant>,
    /// Whether a person has deleted the resource, and so agreed to lose its data.
    pub is_deleted: bool,
    pub is_paused: bool,
    /// The Backup, or the Restore with no commit, that holds the cluster.
    pub holder: Option<String>,
    pub restores: Restores,
    pub users: crate::accounts::Users,
    pub client: Client,
    /// The pod that a person has told to bootstrap, whatever that loses.
    pub forced: Option<String>,
    /// The pod of each bootstrap so far.
    pub bootstraps: Vec<String>,
    pub incarnations: u64,
    /// When the operator last reached one of its pods.
    pub called_at: Option<Instant>,
    /// When something next happens by itself.
    pub next_event: Option<Instant>,
    pub disaster: Option<String>,
    pub timeline: Timeline,
}

impl Database {
    pub(super) fn new(namespace: &str, name: &str, faults: ModelFaults, timeline: Timeline) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            nodes: BTreeMap::new(),
            proxies: BTreeMap::new(),
            volumes: BTreeMap::new(),
            silence: None,
            users: Default::default(),
            network: Arc::new(|_, _| true),
            faults,
            hanging_since: None,
            is_deleted: false,
            is_paused: false,
            holder: None,
            restores: Restores::default(),
            client: Client::new(),
            forced: None,
            bootstraps: Vec::new(),
            incarnations: 0,
            called_at: None,
            next_event: None,
            disaster: None,
            timeline,
        }
    }

    /// Every change goes through here, so that between two the client meets one unchanging cluster.
    pub(super) fn change<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let now = Instant::now();
        self.commit_writes(now);
        let result = change(self);
        let network = self.network.clone();
        self.hosts_mut().for_each(|host| host.take_deliveries(now, network(&host.machine, CONTROL_PLANE)));
        self.listen_to_proxies(now);
        self.count_survivors(now);
        for ordinal in Vec::from_iter(self.nodes.keys().copied()) {
            self.proceed(ordinal, now);
        }
        self.look_for_peers(now);
        let is_hanging = self.members().any(|(_, node)| self.faults.strikes(Fault::HangingWrites, &node.host.name));
        self.hanging_since = is_hanging.then(|| self.hanging_since.unwrap_or(now));
        self.route();

        let steps = self.nodes.values().filter_map(|node| node.due);
        let deliveries = self.hosts().filter_map(|host| Some(host.deliveries.front()?.0));
        let events = steps.chain(deliveries).chain(self.silence.as_ref().map(|silence| silence.until));
        let events =
            events.chain(self.hearing_changes()).chain(self.hanging_since.map(|since| since + Report::HANG_TIME));
        self.next_event = events.filter(|at| *at > now).min();
        result
    }

    pub(super) fn pod(&self, ordinal: Ordinal) -> String {
        self.nodes.get(&ordinal).map_or_else(|| format!("{}-pxc-{ordinal}", self.name), |node| node.host.name.clone())
    }

    /// Returns the key of the node that runs in the pod with this UID.
    pub(super) fn node_in(&self, uid: &str) -> Option<Ordinal> {
        self.nodes.iter().find(|(_, node)| node.host.uid == uid).map(|(ordinal, _)| *ordinal)
    }

    pub(super) fn tell(&self, ordinal: Ordinal, what: impl std::fmt::Display) {
        self.timeline.note("galera", format_args!("{} {what}", self.pod(ordinal)));
    }

    pub(super) fn hosts(&self) -> impl Iterator<Item = &Host> {
        self.nodes.values().map(|node| &node.host).chain(self.proxies.values())
    }

    pub(super) fn hosts_mut(&mut self) -> impl Iterator<Item = &mut Host> {
        self.nodes.values_mut().map(|node| &mut node.host).chain(self.proxies.values_mut())
    }

    /// The primary component's running members, those that are still joining included.
    pub(super) fn members(&self) -> impl Iterator<Item = (Ordinal, &Node)> {
        self.nodes.iter().filter(|(_, node)| node.is_member).map(|(ordinal, node)| (*ordinal, node))
    }

    /// What the primary component holds, if there is one.
    pub(super) fn data(&self) -> Option<&Data> {
        let (_, node) = self.members().find(|(_, node)| node.replicates())?;
        self.volumes.get(&node.volume)?.data.as_ref()
    }

    /// Commits `transactions` on every node that has the data.
    pub(super) fn replicate(&mut self, transactions: u64, apply: impl Fn(&mut Data)) {
        for node in self.nodes.values().filter(|node| node.replicates()) {
            if let Some(data) = self.volumes.get_mut(&node.volume).and_then(|volume| volume.data.as_mut()) {
                data.seqno = data.seqno.saturating_add_unsigned(transactions);
                apply(data);
            }
        }
    }

    pub(super) fn lets_in(&self, host: &Host, account: Account) -> bool {
        self.data().zip(host.password(account)).is_some_and(|(data, password)| data.accepts(account, &password))
    }

    pub(super) fn set_passwords(&mut self, account: Account, passwords: &[Password]) {
        self.guard_passwords(account, passwords);
        if self.data().is_some_and(|data| data.accounts.get(&account).is_none_or(|valid| valid != passwords)) {
            let what = if passwords.len() > 1 { "two passwords" } else { "one password" };
            self.timeline.note("galera", format_args!("{} accepts {what} for {}", self.name, account.name()));
        }
        self.replicate(1, |data| drop(data.accounts.insert(account, passwords.to_vec())));
    }

    /// The cluster as Galera and its client see it, for `expect: galera/NAME`.
    pub(super) fn describe(&self) -> Value {
        let pods = |is: fn(&NodeState) -> bool| {
            Vec::from_iter(self.nodes.values().filter(|node| is(&node.report.state)).map(|node| &node.host.name))
        };
        let accounts = self.data().into_iter().flat_map(|data| &data.accounts);
        let passwords = accounts.map(|(account, valid)| {
            (account.name().to_owned(), Value::from_iter(valid.iter().map(|password| password.expose())))
        });
        json!({
            "metadata": {"name": self.name},
            "primary": pods(NodeState::is_primary),
            "joining": pods(|state| *state == NodeState::Joining),
            "waiting": pods(|state| matches!(state, NodeState::Waiting { .. })),
            "bootstrapping": pods(|state| *state == NodeState::Bootstrapping),
            "bootstraps": self.bootstraps,
            "tls": self.members().next().map(|(_, node)| node.authority.is_some()),
            "users": self.users.describe(),
            "passwords": Map::from_iter(passwords),
            "isPolled": self.called_at.is_some_and(|at| at.elapsed() < NEGLECT),
            "writer": self.client.writer.map(|ordinal| self.pod(ordinal)),
            "writers": self.client.writers,
            "variables": Map::from_iter(self.nodes.values().map(|node| (node.host.name.clone(), json!(node.variables)))),
            "outages": self.client.outages,
            "hasLostWrites": self.client.lost > 0,
        })
    }
}
