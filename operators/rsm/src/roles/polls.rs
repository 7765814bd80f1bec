//! Asks agents for their latest reports, in the background, so that a dead pod never holds up a reconcile.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::future::join_all;
use parking_lot::Mutex;
use quorate_common::{Key, Waker};
use tokio::time::Instant;

use super::{
    Testimony,
    agents::{Agents, Question, report_of},
};
use crate::{Report, observe::Member};

const DEADLINE: Duration = Duration::from_secs(1);
/// For how long a round's answers are good enough to act on, after the reconcile that it woke.
const FRESH_FOR: Duration = Duration::from_secs(1);

/// Each RSM's polling. It is safe to lose: a new process starts with a round.
pub(crate) struct Polls {
    agents: Arc<dyn Agents>,
    waker: Waker,
    rounds: Arc<Mutex<BTreeMap<Key, Round>>>,
}

#[derive(Default)]
struct Round {
    running: bool,
    finished: Option<Instant>,
    poll: Poll,
}

/// What the last round found.
#[derive(Default)]
pub(crate) struct Poll {
    /// Empty once a reconcile has had them, since they are current only for a moment.
    pub answers: Vec<Testimony>,
    pub fresh: bool,
    /// The UIDs of the pods whose last probe failed, or that were silent while others answered.
    pub doubted: Vec<String>,
}

impl Poll {
    fn of(replies: Vec<(Member, Option<Report>)>) -> Self {
        // Where no agent answers, a NetworkPolicy is the likelier cause, and Events have to do.
        let some_answered = replies.iter().any(|(_, report)| report.is_some());
        let mut poll = Self { fresh: true, ..Self::default() };
        for (member, report) in replies {
            if report.as_ref().map_or(some_answered, |report| report.failing) {
                poll.doubted.push(member.uid.clone());
            }
            if let Some(Report { finding, version: Some(time), .. }) = report {
                poll.answers.push(Testimony { pod: member.name, pod_uid: member.uid, time, finding });
            }
        }
        poll
    }
}

impl Polls {
    pub(crate) fn new(agents: Arc<dyn Agents>, waker: Waker) -> Self {
        Self { agents, waker, rounds: Arc::default() }
    }

    pub(crate) fn take(&self, rsm: &Key) -> Poll {
        let mut rounds = self.rounds.lock();
        let Some(Round { finished, poll, .. }) = rounds.get_mut(rsm) else { return Poll::default() };
        Poll {
            answers: std::mem::take(&mut poll.answers),
            fresh: std::mem::take(&mut poll.fresh) || finished.is_some_and(|at| at.elapsed() < FRESH_FOR),
            doubted: poll.doubted.clone(),
        }
    }

    /// Forgets the last round, so that the next is due at once.
    pub(crate) fn forget(&self, rsm: &Key) {
        self.rounds.lock().remove(rsm);
    }

    /// Starts a round if the last ended `interval` ago, and says when to ask again. The round's end wakes the RSM.
    pub(crate) fn keep_up(&self, rsm: &Key, members: &[Member], interval: Duration) -> Option<Duration> {
        let pods: Vec<_> = members.iter().filter(|member| member.agent.is_some()).cloned().collect();
        if pods.is_empty() {
            self.forget(rsm);
            return None;
        }
        let mut rounds = self.rounds.lock();
        let round = rounds.entry(rsm.clone()).or_default();
        let due_in = round.finished.map_or(Duration::ZERO, |at| interval.saturating_sub(at.elapsed()));
        if round.running || !due_in.is_zero() {
            return Some(due_in).filter(|_| !round.running);
        }
        round.running = true;

        let (agents, waker, rounds, rsm) = (self.agents.clone(), self.waker.clone(), self.rounds.clone(), rsm.clone());
        tokio::spawn(async move {
            // The answers are handed over together, so that a pod's word on itself can outrank its peers' snapshots.
            let reports = join_all(pods.iter().map(|pod| ask(agents.as_ref(), pod))).await;
            if let Some(round) = rounds.lock().get_mut(&rsm) {
                let poll = Poll::of(pods.into_iter().zip(reports).collect());
                *round = Round { running: false, finished: Some(Instant::now()), poll };
            }
            waker.wake(rsm);
        });
        None
    }
}

async fn ask(agents: &dyn Agents, pod: &Member) -> Option<Report> {
    let answer = tokio::time::timeout(DEADLINE, agents.ask(pod.agent?, &pod.uid, &Question::Latest)).await.ok()??;
    report_of(&pod.uid, &answer)
}
