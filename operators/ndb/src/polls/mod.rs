//! Polls NDB's management nodes and servers in the background.

mod definitions;
mod survey;

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use parking_lot::Mutex;
use quorate_common::{Key, Polls as Pollers, Waker, replacement::Phase};
use quorate_core::Password;
use tokio::time::timeout;

pub(crate) use survey::{Fill, NEARLY_FULL, Survey};

use crate::{
    engine::{Engines, LocalObject, NodeType, Server},
    management::{Group, Node, NodeId, NodeKind, NodeState},
    observe::{Observed, Pod, Program},
};

const DEADLINE: Duration = Duration::from_secs(2);
/// The deadline of a management node that is probably silent, which must not delay the other one's news.
const SHORT_DEADLINE: Duration = Duration::from_millis(250);
/// The deadline of the servers when no management node vouches for them. The database is reported as down after it.
const LAST_DEADLINE: Duration = Duration::from_secs(4);
/// A server may have thousands of tables to look through.
const INVENTORY_DEADLINE: Duration = Duration::from_secs(10);
const BUSY_INTERVAL: Duration = Duration::from_millis(500);
/// The slower interval once the pods have been unchanged for [`STALL`], since no change is likely to come soon.
const STALLED_INTERVAL: Duration = Duration::from_secs(5);
const STALL: Duration = Duration::from_secs(60);
/// NDB needs about 6 s to notice a silent server, which is to leave its Service within 10 s.
const IDLE_INTERVAL: Duration = Duration::from_secs(2);

/// The nodes as each management pod that answers sees them, by that pod's UID. The only API nodes are the servers.
type Views = BTreeMap<String, Vec<Node>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PollResult {
    pub views: Views,
    /// Whether a server is moving rows for this operator or an earlier one.
    pub is_reorganising: bool,
    /// The objects that each server stores outside NDB, by pod UID. Only servers that answered are included.
    pub local_objects: BTreeMap<String, Vec<LocalObject>>,
    /// Whether some ready server says that it can use NDB's tables, if any answered. The servers are asked only if no
    /// management node shows one of them as connected.
    pub servers_reach_data: Option<bool>,
    /// The servers that the data nodes hear from, by the account of a server that reaches them. It is asked only if no
    /// management node knows of a started data node.
    pub connected_servers: Option<Vec<NodeId>>,
}

pub(crate) fn has_started_node(view: &[Node]) -> bool {
    view.iter().any(|node| node.state == NodeState::Started)
}

impl PollResult {
    /// Whether somebody answered, and nobody knows of a started data node.
    pub(crate) fn finds_no_data_node(&self) -> bool {
        !self.servers_reach_data.unwrap_or(self.views.is_empty()) && !self.views.values().any(|it| has_started_node(it))
    }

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
struct Questions {
    /// The UID, node id and address of each management pod that runs.
    management: Vec<(String, Option<NodeId>, IpAddr)>,
    login: Option<Password>,
    /// The node id of each server pod.
    server_ids: Vec<NodeId>,
    /// The ready servers, each with its node id.
    ready: Vec<(Option<NodeId>, Server)>,
    /// Whether data nodes are being added, so that a server may be moving rows.
    is_adding: bool,
    /// The servers whose files may be given up, and their peers in a rebuild, each with its pod's UID.
    inventories: Vec<(String, Server)>,
    // These are not asked about, but a change in them is a reason to ask again at once.
    pods: Vec<(String, bool, bool, Program)>,
    sets: Vec<(String, Option<i64>)>,
    memory: Memory,
}

/// The last answers if they were calm, and how many rounds have repeated them. It is no part of the questions.
#[derive(Clone, Default)]
struct Memory(Arc<Mutex<Option<(PollResult, usize)>>>);

impl PartialEq for Memory {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

pub(crate) struct Polls {
    nodes: Pollers<Questions>,
    surveys: Pollers<survey::Questions>,
    definitions: Pollers<definitions::Questions>,
}

impl Polls {
    pub(crate) fn new(engines: Arc<dyn Engines>, waker: Waker) -> Self {
        Self {
            nodes: Pollers::new(engines.clone(), waker.clone()),
            surveys: Pollers::new(engines.clone(), waker.clone()),
            definitions: Pollers::new(engines, waker),
        }
    }

    /// Adds the latest answers of these pods to `observed`, and returns whether there are any. If there are none yet,
    /// their arrival wakes the resource.
    pub(crate) fn add_latest(&self, resource: &Key, observed: &mut Observed) -> bool {
        let questions = Questions::about(observed);
        let Some(polled) = self.nodes.latest(resource, &questions) else { return false };
        (observed.polled, observed.unchanged_for) = (polled, self.nodes.unchanged_for(resource, &questions));
        observed.survey = self.surveys.latest(resource, &survey::Questions::about(observed)).unwrap_or_default();
        observed.unshared = self.definitions.latest(resource, &definitions::Questions::about(observed)).flatten();
        true
    }

    /// Asks again, now. Whoever did not answer for `cached` is left out, since it would only cost time.
    pub(crate) async fn confirm(&self, resource: &Key, observed: &mut Observed, cached: &Observed) {
        let (mut questions, earlier) = (Questions::about(observed), &cached.polled);
        observed.unchanged_for = self.nodes.unchanged_for(resource, &questions);
        questions.management.retain(|(uid, ..)| earlier.views.contains_key(uid));
        if earlier.views.is_empty() && earlier.servers_reach_data.is_none() && !questions.is_adding {
            questions.ready.clear();
        }
        observed.polled = self.nodes.confirm(resource, &questions, earlier).await;
        observed.unshared.clone_from(&cached.unshared);
        if survey::Questions::about(observed) == survey::Questions::about(cached) {
            observed.survey = cached.survey.clone();
        }
    }

    pub(crate) fn forget(&self, resource: &Key) {
        self.nodes.forget(resource);
        self.surveys.forget(resource);
        self.definitions.forget(resource);
    }
}

fn is_settled(node: &Node) -> bool {
    matches!((node.state, node.group), (NodeState::Connected, _) | (NodeState::Started, Group::Member(_)))
}

fn shows_connected(view: &[Node], id: Option<NodeId>) -> bool {
    view.iter().any(|node| Some(node.id) == id && node.state == NodeState::Connected)
}

impl Questions {
    fn about(observed: &Observed) -> Self {
        let running = observed.management.pods.iter().filter(|pod| pod.runs());
        let replicas = observed.snapshot().map_or(u8::MAX, |snapshot| snapshot.replicas(NodeType::Server));
        let is_rebuilding = observed.replacement.as_ref().is_some_and(|it| {
            matches!(it.phase, Phase::Pending | Phase::Deleting)
                && observed.servers.ready().any(|pod| pod.name == it.pod)
        });
        let is_due = |pod: &&Pod| {
            let is_leaving = observed.servers.is_outdated(pod) || pod.ordinal >= replicas;
            (pod.is_ephemeral && pod.program == Program::Runs && is_leaving) || (is_rebuilding && pod.is_ready())
        };
        let due = observed.servers.pods.iter().filter(is_due);
        let pods = observed.pods().map(|pod| (pod.uid.clone(), pod.is_ready(), pod.is_terminating(), pod.program));
        let sets = NodeType::ALL.iter().filter_map(|node_type| observed.workload(*node_type).set.as_ref());
        Self {
            management: running.filter_map(|pod| Some((pod.uid.clone(), pod.id, pod.address?))).collect(),
            login: observed.operator_password.clone(),
            server_ids: observed.servers.pods.iter().filter_map(|pod| pod.id).collect(),
            ready: observed.servers.ready().filter_map(|pod| Some((pod.id, observed.server(pod)?))).collect(),
            is_adding: observed.snapshot().is_some_and(|snapshot| snapshot.addition.is_some()),
            inventories: due.filter_map(|pod| Some((pod.uid.clone(), observed.server(pod)?))).collect(),
            pods: pods.collect(),
            sets: sets.map(|set| (set.live.uid().to_owned(), set.generation)).collect(),
            memory: Memory::default(),
        }
    }

    fn is_calm(&self, polled: &PollResult) -> bool {
        !polled.views.is_empty()
            && polled.views.len() == self.management.len()
            && polled.views.values().flatten().all(is_settled)
            && !self.is_adding
            && self.inventories.is_empty()
    }

    async fn view(&self, engines: &dyn Engines, address: IpAddr) -> Option<Vec<Node>> {
        let mut nodes = timeout(DEADLINE, engines.status(address)).await.ok()?.ok()?;
        // Each other client that connected or left would trigger a pass.
        nodes.retain(|node| node.kind != NodeKind::Api || self.server_ids.contains(&node.id));
        Some(nodes)
    }

    /// Repeats calm answers if the management node whose turn it is has nothing new. At rest a round is one request.
    async fn repeat(&self, engines: &dyn Engines) -> Option<PollResult> {
        let (calm, rounds) = self.memory.0.lock().take()?;
        let (uid, _, address) = self.management.get(rounds.checked_rem(self.management.len())?)?;
        let view = timeout(SHORT_DEADLINE, self.view(engines, *address)).await.ok()??;
        (calm.views.get(uid) == Some(&view)).then(|| self.memory.0.lock().insert((calm, rounds + 1)).0.clone())
    }

    async fn views(&self, engines: &dyn Engines) -> Views {
        let asked = self
            .management
            .iter()
            .map(|(uid, _, address)| async move { Some((uid.clone(), self.view(engines, *address).await?)) });
        let (mut pending, mut views, mut patience) = (FuturesUnordered::from_iter(asked), Views::new(), Duration::MAX);
        while let Ok(Some(answer)) = timeout(patience, pending.next()).await {
            let Some((uid, view)) = answer else { continue };
            if has_started_node(&view) && !self.management.iter().all(|(_, id, _)| shows_connected(&view, *id)) {
                patience = SHORT_DEADLINE;
            }
            views.insert(uid, view);
        }
        views
    }

    /// Returns a server that can use NDB's tables, or else `Some(None)` if any server answered.
    async fn server_that_reaches_data(&self, engines: &dyn Engines, views: &Views) -> Option<Option<&Server>> {
        if views.values().any(|it| has_started_node(it) && self.ready.iter().any(|(id, _)| shows_connected(it, *id))) {
            return None;
        }
        let login = self.login.as_ref()?;
        // A server that has just fallen silent must not delay the news for long.
        let deadline = if views.is_empty() { LAST_DEADLINE } else { DEADLINE };
        let asked = self.ready.iter().map(|(_, server)| async move {
            let reaches = timeout(deadline, engines.reaches_data_nodes(server, login)).await.ok()?.ok()?;
            Some(reaches.then_some(server))
        });
        let (mut pending, mut verdict) = (FuturesUnordered::from_iter(asked), None);
        while !matches!(verdict, Some(Some(_)))
            && let Some(answer) = pending.next().await
        {
            verdict = answer.or(verdict);
        }
        verdict
    }

    /// Asks a server in place of the management nodes. On three machines both share one, often with a server.
    async fn connected_servers(&self, engines: &dyn Engines, witness: &Server) -> Option<Vec<NodeId>> {
        let connected = timeout(DEADLINE, engines.connected_nodes(witness, self.login.as_ref()?)).await.ok()?.ok()?;
        Some(self.server_ids.iter().copied().filter(|id| connected.contains(id)).collect())
    }
}

impl quorate_common::Questions for Questions {
    type Engines = dyn Engines;
    type Answers = PollResult;

    fn is_empty(&self) -> bool {
        self.management.is_empty() && self.ready.is_empty() && self.inventories.is_empty()
    }

    fn pause(&self, polled: &PollResult, unchanged_for: Duration) -> Duration {
        // A management node that has just stopped answering may have a server on its machine.
        let lacks_a_view = polled.views.len() < self.management.len();
        if self.is_calm(polled) {
            IDLE_INTERVAL
        } else if unchanged_for < STALL || lacks_a_view {
            BUSY_INTERVAL
        } else if self.is_adding || !self.inventories.is_empty() {
            STALLED_INTERVAL
        } else {
            IDLE_INTERVAL
        }
    }

    async fn ask(&self, engines: &Self::Engines) -> PollResult {
        if let Some(polled) = self.repeat(engines).await {
            return polled;
        }
        let nodes = async {
            let views = self.views(engines).await;
            let answer = self.server_that_reaches_data(engines, &views).await;
            let connected_servers = match answer.flatten() {
                Some(witness) if !views.values().any(|view| has_started_node(view)) => {
                    self.connected_servers(engines, witness).await
                }
                _ => None,
            };
            (views, answer.map(|witness| witness.is_some()), connected_servers)
        };
        let login = self.login.as_ref();
        // A server that times out may be reorganising. One that refuses the operator's login runs nothing for it.
        let busy = self.ready.iter().filter(|_| self.is_adding).map(|(_, server)| async move {
            Some(timeout(DEADLINE, engines.is_reorganising(server, login?)).await.map_or(true, |it| it == Ok(true)))
        });
        let inventories = self.inventories.iter().map(|(uid, server)| async move {
            let objects = timeout(INVENTORY_DEADLINE, engines.local_objects(server, login?)).await.ok()?.ok()?;
            Some((uid.clone(), objects))
        });
        let ((views, servers_reach_data, connected_servers), busy, inventories) =
            futures::join!(nodes, join_all(busy), join_all(inventories));
        let polled = PollResult {
            views,
            is_reorganising: busy.contains(&Some(true)),
            local_objects: inventories.into_iter().flatten().collect(),
            servers_reach_data,
            connected_servers,
        };
        *self.memory.0.lock() = self.is_calm(&polled).then(|| (polled.clone(), 0));
        polled
    }
}
