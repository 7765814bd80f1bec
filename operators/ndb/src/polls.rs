//! Polls NDB's management nodes and servers in the background.

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use futures::future::join_all;
use quorate_common::Key;
use quorate_core::Password;
use tokio::time::timeout;

use crate::{
    engine::{Engines, LocalObject, NodeType, Server},
    management::{Group, Node, NodeId, NodeKind, NodeState},
    observe::{Observed, Pod, Program},
};

const DEADLINE: Duration = Duration::from_secs(2);
/// A server may have thousands of tables to look through.
const INVENTORY_DEADLINE: Duration = Duration::from_secs(10);
const BUSY_INTERVAL: Duration = Duration::from_millis(500);
/// The slower interval once the pods have been unchanged for [`STALL`], since no change is likely to come soon.
const STALLED_INTERVAL: Duration = Duration::from_secs(5);
const STALL: Duration = Duration::from_secs(60);
const IDLE_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PollResult {
    /// The management and data nodes as each management pod that answers sees them, by that pod's UID.
    pub views: BTreeMap<String, Vec<Node>>,
    /// Whether a server is moving rows for this operator or an earlier one.
    pub is_reorganising: bool,
    /// The objects that each server stores outside NDB, by pod UID. Only servers that answered are included.
    pub local_objects: BTreeMap<String, Vec<LocalObject>>,
    /// The arbitrator's id. It is `None` unless a server answered, and `Some(None)` if NDB has no arbitrator.
    pub arbitrator: Option<Option<NodeId>>,
}

impl PollResult {
    /// Returns the state of a node as each management node sees it.
    pub(crate) fn states(&self, id: NodeId) -> impl Iterator<Item = NodeState> {
        let state = move |view: &Vec<Node>| view.iter().find(|node| node.id == id).map(|node| node.state);
        self.views.values().map(move |view| state(view).unwrap_or(NodeState::Unknown))
    }

    /// Whether any management node sees the node started. One that has just started may not have found every node.
    pub(crate) fn is_started(&self, id: NodeId) -> bool {
        self.states(id).any(|state| state == NodeState::Started)
    }

    /// Returns the node's group, if all management nodes see the node started and agree on the group.
    pub(crate) fn agreed_group(&self, id: NodeId) -> Group {
        let group = |view: &Vec<Node>| {
            let started = view.iter().find(|node| node.id == id && node.state == NodeState::Started);
            started.map_or(Group::Unknown, |node| node.group)
        };
        let agreed = |a, b| if a == b { a } else { Group::Unknown };
        self.views.values().map(group).reduce(agreed).unwrap_or(Group::Unknown)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Questions {
    /// The UID and address of each management pod that runs.
    management: Vec<(String, IpAddr)>,
    login: Option<Password>,
    /// The ready servers, while rows may be moving.
    servers: Vec<Server>,
    /// The servers on an `emptyDir` that are due to be replaced or removed, each with its pod's UID.
    inventories: Vec<(String, Server)>,
    /// A server to ask for the arbitrator, while it matters which management node that is.
    arbitrator_source: Option<Server>,
    // These are not asked about, but a change in them is a reason to ask again at once.
    pods: Vec<(String, bool, bool, Program)>,
    sets: Vec<(String, Option<i64>)>,
}

pub(crate) type Polls = quorate_common::Polls<Questions>;

/// Adds the latest answers of these pods to `observed`, and returns whether there are any. If there are none yet, their
/// arrival wakes the resource.
pub(crate) fn add_latest(polls: &Polls, resource: &Key, observed: &mut Observed) -> bool {
    let questions = Questions::about(observed);
    let Some(polled) = polls.latest(resource, &questions) else { return false };
    (observed.polled, observed.unchanged_for) = (polled, polls.unchanged_for(resource, &questions));
    true
}

/// Asks again, now. A management node that did not answer `earlier` is left out, since it would only cost time.
pub(crate) async fn confirm(polls: &Polls, resource: &Key, observed: &mut Observed, earlier: &PollResult) {
    let mut questions = Questions::about(observed);
    observed.unchanged_for = polls.unchanged_for(resource, &questions);
    questions.management.retain(|(uid, _)| earlier.views.contains_key(uid));
    observed.polled = polls.confirm(resource, &questions, earlier).await;
}

fn is_settled(node: &Node) -> bool {
    matches!((node.state, node.group), (NodeState::Connected, _) | (NodeState::Started, Group::Member(_)))
}

impl Questions {
    fn about(observed: &Observed) -> Self {
        let running =
            observed.management.pods.iter().filter(|pod| pod.program == Program::Runs && !pod.is_terminating());
        let is_adding = observed.snapshot().is_some_and(|snapshot| snapshot.addition.is_some());
        let ready = || observed.servers.ready().filter_map(|pod| observed.server(pod));
        let replicas = observed.snapshot().map_or(u8::MAX, |snapshot| snapshot.replicas(NodeType::Server));
        let is_due = |pod: &&Pod| observed.servers.is_outdated(pod) || pod.ordinal >= replicas;
        let due =
            observed.servers.pods.iter().filter(|pod| pod.is_ephemeral && pod.program == Program::Runs).filter(is_due);
        let pods = observed.pods().map(|pod| (pod.uid.clone(), pod.is_ready(), pod.is_terminating(), pod.program));
        let sets = NodeType::ALL.iter().filter_map(|node_type| observed.workload(*node_type).set.as_ref());
        Self {
            management: running.filter_map(|pod| Some((pod.uid.clone(), pod.address?))).collect(),
            login: observed.operator_password.clone(),
            servers: ready().filter(|_| is_adding).collect(),
            inventories: due.filter_map(|pod| Some((pod.uid.clone(), observed.server(pod)?))).collect(),
            arbitrator_source: observed.exposed_management_pod().and_then(|_| ready().next()),
            pods: pods.collect(),
            sets: sets.map(|set| (set.live.uid().to_owned(), set.generation)).collect(),
        }
    }
}

impl quorate_common::Questions for Questions {
    type Engines = dyn Engines;
    type Answers = PollResult;

    fn is_empty(&self) -> bool {
        self.management.is_empty() && self.servers.is_empty() && self.inventories.is_empty()
    }

    fn pause(&self, polled: &PollResult, unchanged_for: Duration) -> Duration {
        let is_calm = polled.views.len() == self.management.len()
            && polled.views.values().flatten().all(is_settled)
            && !polled.is_reorganising
            && self.inventories.is_empty()
            && self.arbitrator_source.is_some() == polled.arbitrator.flatten().is_some();
        let busy = if unchanged_for < STALL { BUSY_INTERVAL } else { STALLED_INTERVAL };
        if is_calm { IDLE_INTERVAL } else { busy }
    }

    async fn ask(&self, engines: &Self::Engines) -> PollResult {
        let views = self.management.iter().map(|(uid, address)| async move {
            let mut nodes = timeout(DEADLINE, engines.status(*address)).await.ok()?.ok()?;
            // The operator does not use API nodes, and each client that connected or left would trigger a pass.
            nodes.retain(|node| node.kind != NodeKind::Api);
            Some((uid.clone(), nodes))
        });
        let login = self.login.as_ref();
        // A server that times out may be reorganising. One that refuses the operator's login runs nothing for it.
        let busy = self.servers.iter().map(|server| async move {
            Some(timeout(DEADLINE, engines.is_reorganising(server, login?)).await.map_or(true, |it| it == Ok(true)))
        });
        let inventories = self.inventories.iter().map(|(uid, server)| async move {
            let objects = timeout(INVENTORY_DEADLINE, engines.local_objects(server, login?)).await.ok()?.ok()?;
            Some((uid.clone(), objects))
        });
        let arbitrator =
            async { timeout(DEADLINE, engines.arbitrator(self.arbitrator_source.as_ref()?, login?)).await.ok()?.ok() };
        let (views, busy, inventories, arbitrator) =
            futures::join!(join_all(views), join_all(busy), join_all(inventories), arbitrator);
        PollResult {
            views: views.into_iter().flatten().collect(),
            is_reorganising: busy.contains(&Some(true)),
            local_objects: inventories.into_iter().flatten().collect(),
            arbitrator,
        }
    }
}
