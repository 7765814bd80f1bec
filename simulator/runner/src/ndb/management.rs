//! Management nodes: each serves the `config.ini` that it read at its start, and says what it sees.

use std::{convert::Infallible, sync::Arc, time::Duration};

use quorate_ndb::{
    engine::{NodeType, is_management_started},
    management::{self, Group, NodeId, NodeKind, NodeState},
};

use super::{
    config::Config,
    database::{Database, Node, Phase},
    host::{Host, files, main_container},
    pod::Life,
};

/// The start phase in which a data node loads its rows, and so the one that it is usually seen in.
const LOADING_PHASE: u32 = 4;
const CONFIG: &str = "/var/lib/ndb/config";
/// For this long it shows running nodes as not connected.
const SEARCH_TIME: Duration = Duration::from_secs(2);

impl Life<'_> {
    pub(super) async fn run_management_node(&self) -> Result<Infallible, String> {
        let Self { shared, context, host } = self;
        let text = files(context, main_container(context), CONFIG).remove("config.ini");
        let config = Config::parse(&text.ok_or("Error opening config.ini")?)?;
        if !config.admits(host.member.ids(), &host.member.host()) {
            return Err(format!("config.ini has no node {} on this host", host.member.id()));
        }
        shared.change(|database| {
            database.tell(&host.name, format_args!("serves version {} of config.ini", config.version));
            database.configure(host, Arc::new(config));
        });
        shared.spend(SEARCH_TIME).await;
        shared.until(|database| !database.is_slow(host)).await;
        shared.change(|database| database.set_phase(host, Phase::Started));
        std::future::pending().await
    }
}

impl Database {
    /// The management nodes that answer, in the order of the connect string.
    pub(super) fn managers(&self) -> impl Iterator<Item = &Node> {
        self.of_type(NodeType::Management).filter(|node| node.config.is_some())
    }

    /// Those that answer `host`.
    pub(super) fn managers_of<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a Node> {
        self.managers().filter(|manager| self.reaches(host, &manager.host))
    }

    /// A management node asks a data node about the servers, and waits if it has not noticed that this one is silent.
    pub(super) fn is_held_up(&self, manager: &Host) -> bool {
        self.serving_data_nodes().any(|node| self.hears(manager, &node.host) && !self.reaches(manager, &node.host))
    }

    pub(super) fn status(&self, manager: &Node) -> Vec<management::Node> {
        let slots = manager.config.iter().flat_map(|config| &config.slots);
        let entries = slots.map(|(id, slot)| {
            let state = match manager.phase {
                _ if *id == manager.id() => NodeState::Connected,
                Phase::Started => self.state(&manager.host, *id, slot.kind),
                _ => NodeState::NoContact,
            };
            let group = match self.group_number(*id) {
                _ if state != NodeState::Started => Group::Unknown,
                Some(number) => Group::Member(number.try_into().unwrap_or(u16::MAX)),
                None => Group::Unassigned,
            };
            let mut node = management::Node::new(*id, slot.kind, state, group);
            node.start_phase = (state == NodeState::Starting).then_some(LOADING_PHASE);
            node
        });
        entries.collect()
    }

    fn state(&self, manager: &Host, id: NodeId, kind: NodeKind) -> NodeState {
        let is_there = |node: &&Node| node.phase != Phase::Waiting && node.host.member.ids().contains(&id);
        let is_heard = |node: &&Node| match kind {
            NodeKind::Api => {
                self.serving_data_nodes().any(|it| self.hears(manager, &it.host) && self.hears(&it.host, &node.host))
            }
            _ => self.hears(manager, &node.host),
        };
        match (kind, self.nodes.values().find(is_there).filter(is_heard).map(|node| node.phase)) {
            (NodeKind::Data, Some(Phase::Starting)) => NodeState::Starting,
            (NodeKind::Data, Some(Phase::Started)) => NodeState::Started,
            (NodeKind::Data, Some(Phase::Stopping)) => NodeState::ShuttingDown,
            (_, Some(Phase::Started)) => NodeState::Connected,
            _ => NodeState::NoContact,
        }
    }

    pub(super) fn has_management_started(&self, host: &Host) -> bool {
        let status =
            |is_own| self.managers_of(host).find(|it| (it.host.uid == host.uid) == is_own).map(|it| self.status(it));
        status(true).is_some_and(|own| is_management_started(host.member.id(), &own, status(false).as_deref()))
    }

    pub(super) fn is_reported_started(&self, host: &Host) -> bool {
        self.phase(host) == Some(Phase::Started) && self.managers_of(host).any(|it| it.serves() && it.knows(host))
    }
}
