//! Keeps a long-poll request open to each pod's agent, so role changes arrive at once. While a group has no leader, the
//! agents are asked for fresh probes instead. The state is only in memory, and is rebuilt after a restart.

use std::{collections::BTreeMap, net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use quorate_common::{Key, Waker};
use quorate_core::Backoff;
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    RoleReport,
    agents::{Agents, Question, report_of},
};
use crate::{Report, observe::Member, report::stamp};

/// The pause between two requests to one agent. On average, half of it is added to a failover.
const GAP: Duration = Duration::from_millis(50);
/// Fast probing stops after this, which is longer than most elections. The probes' own period applies from then on.
const LONGEST_FAST_PROBING: Duration = Duration::from_secs(30);
const GRACE: Duration = Duration::from_secs(5);
const RETRIES: Backoff = Backoff { first: Duration::from_secs(1), longest: Duration::from_secs(60) };

pub(crate) struct RoleWatcher {
    agents: Arc<dyn Agents>,
    waker: Waker,
    groups: Mutex<BTreeMap<Key, Group>>,
}

#[derive(Default)]
struct Group {
    /// By pod UID.
    long_polls: BTreeMap<String, LongPoll>,
    /// When fast probing for a leader ends or ended. It is `None` while there is a leader.
    fast_probing: watch::Sender<Option<Instant>>,
}

struct LongPoll {
    address: SocketAddr,
    latest: Arc<Mutex<PollResult>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Clone, Default, PartialEq)]
struct PollResult {
    role_report: Option<RoleReport>,
    /// Whether its probe fails, or it has stopped answering.
    is_troubled: bool,
}

impl RoleWatcher {
    pub(crate) fn new(agents: Arc<dyn Agents>, waker: Waker) -> Self {
        Self { agents, waker, groups: Mutex::default() }
    }

    pub(crate) fn forget(&self, rsm: &Key) {
        self.groups.lock().remove(rsm);
    }

    /// Returns the latest report of each pod. It may be old, and handling it twice does no harm.
    pub(crate) fn news(&self, rsm: &Key) -> Vec<RoleReport> {
        let groups = self.groups.lock();
        let long_polls = groups.get(rsm).into_iter().flat_map(|group| group.long_polls.values());
        long_polls.filter_map(|poll| poll.latest.lock().role_report.clone()).collect()
    }

    /// Whether the pod's probe fails, or its agent has stopped answering.
    pub(crate) fn is_troubled(&self, rsm: &Key, pod: &Member) -> bool {
        let groups = self.groups.lock();
        let long_poll = groups.get(rsm).and_then(|group| group.long_polls.get(&pod.uid));
        long_poll.is_some_and(|poll| poll.latest.lock().is_troubled)
    }

    /// Keeps a long-poll request open to each of these pods and to no other. A new report wakes the RSM.
    pub(crate) fn keep_up(&self, rsm: &Key, members: &[Member], seeks_leader: bool) {
        let pods: Vec<_> = members.iter().filter_map(|member| Some((member, member.agent?))).collect();
        if pods.is_empty() {
            return self.forget(rsm);
        }
        let mut groups = self.groups.lock();
        let Group { long_polls, fast_probing } = groups.entry(rsm.clone()).or_default();
        if fast_probing.borrow().is_some() != seeks_leader {
            fast_probing.send_replace(seeks_leader.then(|| Instant::now() + LONGEST_FAST_PROBING));
        }
        long_polls.retain(|uid, poll| pods.iter().any(|(pod, address)| pod.uid == *uid && *address == poll.address));
        for (pod, address) in pods {
            long_polls.entry(pod.uid.clone()).or_insert_with(|| {
                let listener = Listener {
                    agents: self.agents.clone(),
                    waker: self.waker.clone(),
                    rsm: rsm.clone(),
                    pod: pod.name.clone(),
                    uid: pod.uid.clone(),
                    address,
                    latest: Arc::default(),
                };
                let (latest, known) = (listener.latest.clone(), stamp(pod.marks.time, false));
                let task = tokio::spawn(listener.run(known, fast_probing.subscribe()));
                LongPoll { address, latest, _task: AbortOnDropHandle::new(task) }
            });
        }
    }
}

struct Listener {
    agents: Arc<dyn Agents>,
    waker: Waker,
    rsm: Key,
    pod: String,
    uid: String,
    address: SocketAddr,
    latest: Arc<Mutex<PollResult>>,
}

impl Listener {
    async fn run(self, mut known: String, mut fast_probing: watch::Receiver<Option<Instant>>) {
        // An agent that has never answered may be behind a NetworkPolicy, so its pod is not marked as troubled.
        let (mut answers_news, mut failures) = (false, 0u32);
        loop {
            let is_probing_fast = fast_probing.borrow_and_update().is_some_and(|end| Instant::now() < end);
            let turn = async {
                let (question, deadline) = match is_probing_fast {
                    true => (Question::Fresh, GRACE),
                    false => (Question::News(known.clone()), Question::HOLD + GRACE),
                };
                let asked = Instant::now();
                match timeout(deadline, self.agents.ask(self.address, &self.uid, &question)).await.ok().flatten() {
                    Some(answer) => {
                        (answers_news, failures) = (answers_news || !is_probing_fast, 0);
                        if let Some(report) = report_of(&self.uid, &answer) {
                            let is_news = std::mem::replace(&mut known, report.stamp()) != known;
                            self.handle_report(report, is_news);
                        }
                        sleep(GAP).await;
                    }
                    None => {
                        // If the request was held open for a while before it failed, the agent had been reachable.
                        let was_held = (RETRIES.first..deadline).contains(&asked.elapsed());
                        if (answers_news || was_held) && !std::mem::replace(&mut self.latest.lock().is_troubled, true) {
                            // No report has this stamp, so the agent answers at once when it is back.
                            known = stamp(None, true);
                            self.waker.wake(self.rsm.clone());
                        }
                        failures = failures.saturating_add(1);
                        sleep(RETRIES.after(failures)).await;
                    }
                }
            };
            tokio::select! {
                biased;
                changed = fast_probing.changed() => if changed.is_err() { return },
                () = turn => {}
            }
        }
    }

    fn handle_report(&self, report: Report, is_news: bool) {
        let failing = report.failing;
        let role_report = RoleReport::of_agent(&self.pod, &self.uid, report);
        let before = std::mem::replace(&mut *self.latest.lock(), PollResult { role_report, is_troubled: failing });
        if is_news || before.is_troubled != failing {
            self.waker.wake(self.rsm.clone());
        }
    }
}
