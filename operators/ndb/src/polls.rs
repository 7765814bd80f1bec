//! Asks NDB in the background, so that a dead pod never holds up a reconcile. It is safe to lose.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use futures::future::{join, join_all};
use parking_lot::Mutex;
use quorate_common::{Key, Password, Waker};
use tokio::{
    task::AbortHandle,
    time::{Instant, timeout},
};

use crate::{
    engine::{Engines, NodeType},
    management::{Group, Node, NodeKind, NodeState},
    observe::{Heard, Observed, Program},
};

const DEADLINE: Duration = Duration::from_secs(2);
const BUSY_INTERVAL: Duration = Duration::from_millis(500);
/// Once nothing has happened to the pods for [`STALL`], what is awaited is not about to.
const STALLED_INTERVAL: Duration = Duration::from_secs(5);
const STALL: Duration = Duration::from_secs(60);
const IDLE_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, PartialEq)]
struct Questions {
    /// The UID and address of each management pod that runs.
    management: Vec<(String, IpAddr)>,
    /// The ready servers and their password, while rows may be moving.
    servers: Vec<(IpAddr, Password)>,
    // These are not asked about, but a change in them is a reason to ask again at once.
    pods: Vec<(String, bool, bool, Program)>,
    sets: Vec<(String, Option<i64>)>,
}

struct Poller {
    questions: Questions,
    since: Instant,
    answers: Arc<Mutex<Option<Heard>>>,
    task: AbortHandle,
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub(crate) struct Polls {
    engines: Arc<dyn Engines>,
    waker: Waker,
    pollers: Mutex<BTreeMap<Key, Poller>>,
}

impl Polls {
    pub(crate) fn new(engines: Arc<dyn Engines>, waker: Waker) -> Self {
        Self { engines, waker, pollers: Mutex::default() }
    }

    pub(crate) fn forget(&self, resource: &Key) {
        self.pollers.lock().remove(resource);
    }

    /// Adds the latest answers of these very pods to `observed`, and says whether there are any. If there are none yet,
    /// they will wake the resource.
    pub(crate) fn hear(&self, resource: &Key, observed: &mut Observed, login: Option<&Password>) -> bool {
        let questions = Questions::about(observed, login);
        let mut pollers = self.pollers.lock();
        if pollers.get(resource).is_none_or(|poller| poller.questions != questions) {
            pollers.insert(resource.clone(), self.start(resource.clone(), questions));
        }
        let latest = pollers.get(resource).and_then(|poller| Some((poller.answers.lock().clone()?, poller.since)));
        latest.map(|(heard, since)| (observed.heard, observed.unchanged_for) = (heard, since.elapsed())).is_some()
    }

    /// Asks again, now. A management node that did not answer `earlier` is left out, since it would only cost time.
    pub(crate) async fn confirm(
        &self,
        resource: &Key,
        observed: &mut Observed,
        login: Option<&Password>,
        earlier: &Heard,
    ) {
        let mut questions = Questions::about(observed, login);
        let since = self.pollers.lock().get(resource).filter(|it| it.questions == questions).map(|it| it.since);
        observed.unchanged_for = since.map(|since| since.elapsed()).unwrap_or_default();
        questions.management.retain(|(uid, _)| earlier.views.contains_key(uid));
        observed.heard = questions.ask(self.engines.as_ref()).await;
        if observed.heard != *earlier {
            self.forget(resource);
            self.waker.wake(resource.clone());
        }
    }

    fn start(&self, resource: Key, questions: Questions) -> Poller {
        let is_idle = questions.management.is_empty() && questions.servers.is_empty();
        let (answers, since) = (Arc::new(Mutex::new(is_idle.then(Heard::default))), Instant::now());
        let (engines, waker, asked, kept) =
            (self.engines.clone(), self.waker.clone(), questions.clone(), answers.clone());
        let task = tokio::spawn(async move {
            if is_idle {
                return;
            }
            loop {
                let heard = asked.ask(engines.as_ref()).await;
                let is_calm = heard.views.len() == asked.management.len()
                    && heard.views.values().flatten().all(is_settled)
                    && !heard.is_reorganising;
                if kept.lock().replace(heard.clone()) != Some(heard) {
                    waker.wake(resource.clone());
                }
                let busy = if since.elapsed() < STALL { BUSY_INTERVAL } else { STALLED_INTERVAL };
                tokio::time::sleep(if is_calm { IDLE_INTERVAL } else { busy }).await;
            }
        });
        Poller { questions, since, answers, task: task.abort_handle() }
    }
}

fn is_settled(node: &Node) -> bool {
    matches!((node.state, node.group), (NodeState::Connected, _) | (NodeState::Started, Group::Member(_)))
}

impl Questions {
    fn about(observed: &Observed, login: Option<&Password>) -> Self {
        let running = observed.management.pods.iter().filter(|pod| pod.program == Program::Runs && !pod.is_terminating);
        let login = login.filter(|_| observed.snapshot().is_some_and(|snapshot| snapshot.addition.is_some()));
        let sets = NodeType::ALL.iter().filter_map(|node_type| observed.workload(*node_type).set.as_ref());
        Self {
            management: running.filter_map(|pod| Some((pod.uid.clone(), pod.address?))).collect(),
            servers: observed.servers.ready().filter_map(|pod| Some((pod.address?, login?.clone()))).collect(),
            pods: observed.pods().map(|pod| (pod.uid.clone(), pod.is_ready, pod.is_terminating, pod.program)).collect(),
            sets: sets.map(|set| (set.live.uid().to_owned(), set.generation)).collect(),
        }
    }

    async fn ask(&self, engines: &dyn Engines) -> Heard {
        let views = self.management.iter().map(|(uid, address)| async move {
            let mut nodes = timeout(DEADLINE, engines.status(*address)).await.ok()?.ok()?;
            // The operator has no use for these, and each client that came or went would look like news.
            nodes.retain(|node| node.kind != NodeKind::Api);
            Some((uid.clone(), nodes))
        });
        // A server that is slow to answer may well be busy. One that refuses the operator runs nothing for it.
        let busy = self.servers.iter().map(|(address, login)| async move {
            timeout(DEADLINE, engines.is_reorganising(*address, login)).await.map_or(true, |answer| answer == Ok(true))
        });
        let (views, busy) = join(join_all(views), join_all(busy)).await;
        Heard { views: views.into_iter().flatten().collect(), is_reorganising: busy.contains(&true) }
    }
}
