//! An open question to each agent, which it answers as soon as it has news. While a group looks for a leader, the agents
//! are asked for fresh probes instead. It is safe to lose.

use std::{collections::BTreeMap, net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use quorate_common::{Key, Waker};
use tokio::{
    sync::watch,
    task::AbortHandle,
    time::{Instant, sleep, timeout},
};

use super::{
    Testimony,
    agents::{Agents, Question, report_of},
};
use crate::{Report, observe::Member, report::stamp};

/// Between two questions to one agent. Half of it is added to an average failover.
const GAP: Duration = Duration::from_millis(100);
/// Longer than most engines take to elect. A group that takes longer is left to its probes' own period.
const LONGEST_HUNT: Duration = Duration::from_secs(30);
const GRACE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub(crate) struct Lines {
    agents: Arc<dyn Agents>,
    waker: Waker,
    groups: Mutex<BTreeMap<Key, Group>>,
}

#[derive(Default)]
struct Group {
    /// By pod UID.
    lines: BTreeMap<String, Line>,
    /// When the hunt for a leader ends or ended. None while there is a leader.
    hunt: watch::Sender<Option<Instant>>,
}

struct Line {
    address: SocketAddr,
    heard: Arc<Mutex<Heard>>,
    task: AbortHandle,
}

impl Drop for Line {
    fn drop(&mut self) {
        self.task.abort();
    }
}

#[derive(Clone, Default, PartialEq)]
struct Heard {
    testimony: Option<Testimony>,
    /// Whether its probe fails, or it has stopped answering.
    is_troubled: bool,
}

impl Lines {
    pub(crate) fn new(agents: Arc<dyn Agents>, waker: Waker) -> Self {
        Self { agents, waker, groups: Mutex::default() }
    }

    pub(crate) fn forget(&self, rsm: &Key) {
        self.groups.lock().remove(rsm);
    }

    /// The last news of each pod. It may be old, and hearing it twice does no harm.
    pub(crate) fn news(&self, rsm: &Key) -> Vec<Testimony> {
        let groups = self.groups.lock();
        let lines = groups.get(rsm).into_iter().flat_map(|group| group.lines.values());
        lines.filter_map(|line| line.heard.lock().testimony.clone()).collect()
    }

    /// Whether the pod's probe fails, or its agent has stopped answering.
    pub(crate) fn is_troubled(&self, rsm: &Key, pod: &Member) -> bool {
        let groups = self.groups.lock();
        groups.get(rsm).and_then(|group| group.lines.get(&pod.uid)).is_some_and(|line| line.heard.lock().is_troubled)
    }

    /// Keeps a line to each of these pods and to no other. News wakes the RSM.
    pub(crate) fn keep_up(&self, rsm: &Key, members: &[Member], seeks_leader: bool) {
        let pods: Vec<_> = members.iter().filter_map(|member| Some((member, member.agent?))).collect();
        if pods.is_empty() {
            return self.forget(rsm);
        }
        let mut groups = self.groups.lock();
        let Group { lines, hunt } = groups.entry(rsm.clone()).or_default();
        if hunt.borrow().is_some() != seeks_leader {
            hunt.send_replace(seeks_leader.then(|| Instant::now() + LONGEST_HUNT));
        }
        lines.retain(|uid, line| pods.iter().any(|(pod, address)| pod.uid == *uid && *address == line.address));
        for (pod, address) in pods {
            lines.entry(pod.uid.clone()).or_insert_with(|| {
                let listener = Listener {
                    agents: self.agents.clone(),
                    waker: self.waker.clone(),
                    rsm: rsm.clone(),
                    pod: pod.name.clone(),
                    uid: pod.uid.clone(),
                    address,
                    heard: Arc::default(),
                };
                let (heard, known) = (listener.heard.clone(), stamp(pod.marks.time, false));
                Line { address, heard, task: tokio::spawn(listener.run(known, hunt.subscribe())).abort_handle() }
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
    heard: Arc<Mutex<Heard>>,
}

impl Listener {
    async fn run(self, mut known: String, mut hunt: watch::Receiver<Option<Instant>>) {
        // An agent that never answers may be an older one, or behind a NetworkPolicy, and that is no trouble.
        let (mut answers_news, mut retry) = (false, FIRST_RETRY);
        loop {
            let is_hunting = hunt.borrow_and_update().is_some_and(|end| Instant::now() < end);
            let turn = async {
                let (question, deadline) = match is_hunting {
                    true => (Question::Fresh, GRACE),
                    false => (Question::News(known.clone()), Question::HOLD + GRACE),
                };
                let asked = Instant::now();
                match timeout(deadline, self.agents.ask(self.address, &self.uid, &question)).await.ok().flatten() {
                    Some(answer) => {
                        (answers_news, retry) = (answers_news || !is_hunting, FIRST_RETRY);
                        if let Some(report) = report_of(&self.uid, &answer) {
                            let is_news = std::mem::replace(&mut known, report.stamp()) != known;
                            self.take(report, is_news);
                        }
                        sleep(GAP).await;
                    }
                    None => {
                        // A question that was held for a while and then dropped had been understood.
                        let was_held = (FIRST_RETRY..deadline).contains(&asked.elapsed());
                        if (answers_news || was_held) && !std::mem::replace(&mut self.heard.lock().is_troubled, true) {
                            // No report has this stamp, so the agent's return is heard at once.
                            known = stamp(None, true);
                            self.waker.wake(self.rsm.clone());
                        }
                        let pause = retry;
                        retry = (retry * 2).min(LONGEST_RETRY);
                        sleep(pause).await;
                    }
                }
            };
            tokio::select! {
                biased;
                changed = hunt.changed() => if changed.is_err() { return },
                () = turn => {}
            }
        }
    }

    fn take(&self, report: Report, is_news: bool) {
        let failing = report.failing;
        let testimony = Testimony::of_agent(&self.pod, &self.uid, report);
        let before = std::mem::replace(&mut *self.heard.lock(), Heard { testimony, is_troubled: failing });
        if is_news || before.is_troubled != failing {
            self.waker.wake(self.rsm.clone());
        }
    }
}
