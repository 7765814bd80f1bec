//! Asks agents for their latest reports, in the background, so that a dead pod never holds up a reconcile.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::future::join_all;
use parking_lot::Mutex;
use quorate_common::{Key, Waker};
use quorate_core::text::clip;
use tokio::time::Instant;

use super::{
    RoleReport,
    agents::{Agents, Question, report_of},
};
use crate::observe::Member;

const DEADLINE: Duration = Duration::from_secs(1);
/// For how long after a round its answers are recent enough to act on. The first pass after it may always do so.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// The least time between two rounds that Events prompt, so that many Events do not cause as many polls.
const LEAST_GAP: Duration = Duration::from_millis(250);

/// A probe may print far more than a role, and the status quotes it.
const ROLE_BYTES: usize = 80;

/// The polling state of each RSM. It is only in memory, and a new process starts with a round of polls.
pub(crate) struct Polls {
    agents: Arc<dyn Agents>,
    waker: Waker,
    rounds: Arc<Mutex<BTreeMap<Key, Round>>>,
}

#[derive(Default)]
struct Round {
    running: bool,
    finished: Option<Instant>,
    /// The prompts that were known when the last round began.
    prompts: Vec<u64>,
    poll: Poll,
}

/// What the last round found.
#[derive(Clone, Default)]
pub(crate) struct Poll {
    /// The agents' reports. Only one pass gets them, since they are current only for a moment.
    pub answers: Vec<RoleReport>,
    pub fresh: bool,
    /// The UIDs of the pods whose last probe failed, or that were silent while others answered.
    pub doubted: Vec<String>,
    /// For how many rounds in a row no agent has answered, although some were in pods that are Ready.
    pub silent_rounds: u32,
    /// What each pod's agent said, by the pod's UID, with the time of its report.
    pub said: BTreeMap<String, (Option<u64>, Answer)>,
}

/// What a pod's agent said of its own engine in the last round.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Answer {
    /// It was not asked, had no report yet or has reported since, or no agent answered.
    #[default]
    Unknown,
    /// It did not answer.
    Silence,
    /// Its last probe failed, for this reason.
    Failure(Option<String>),
    /// Its probe printed this role, which is empty for none.
    Role(String),
}

impl Answer {
    pub(crate) fn is_bad(&self) -> bool {
        matches!(self, Self::Silence | Self::Failure(_))
    }
}

impl Poll {
    pub(crate) fn answer_of(&self, pod: &Member) -> Answer {
        let is_current = |time: &Option<u64>| time.is_none() || *time >= pod.marks.time;
        self.said.get(&pod.uid).filter(|(time, _)| is_current(time)).map(|(_, it)| it.clone()).unwrap_or_default()
    }

    /// Returns the result of the next round. `replies` has each agent's answer, which may hold no report yet.
    fn after(&self, replies: Vec<(Member, Option<String>)>) -> Self {
        let is_silent =
            replies.iter().all(|(_, answer)| answer.is_none()) && replies.iter().any(|(member, _)| member.is_ready());
        let silent_rounds = if is_silent { self.silent_rounds.saturating_add(1) } else { 0 };
        let mut poll = Self { fresh: true, silent_rounds, ..Self::default() };
        for (member, answer) in replies {
            let report = answer.as_ref().and_then(|answer| report_of(&member.uid, answer));
            let said = match &report {
                Some(report) if report.failing => Answer::Failure(report.error.clone()),
                Some(report) => Answer::Role(clip(report.finding.role_of(&member.name), ROLE_BYTES)),
                None if answer.is_none() && !is_silent => Answer::Silence,
                None => Answer::Unknown,
            };
            poll.said.insert(member.uid.clone(), (report.as_ref().and_then(|report| report.version), said));
            // Where no agent answers, a NetworkPolicy is the likelier cause, and that says nothing about any one pod.
            if report.as_ref().map_or(!is_silent, |report| report.failing) {
                poll.doubted.push(member.uid.clone());
            }
            poll.answers.extend(report.and_then(|report| RoleReport::of_agent(&member.name, &member.uid, report)));
        }
        poll
    }
}

impl Polls {
    pub(crate) fn new(agents: Arc<dyn Agents>, waker: Waker) -> Self {
        Self { agents, waker, rounds: Arc::default() }
    }

    pub(crate) fn drain(&self, rsm: &Key) -> Poll {
        let mut rounds = self.rounds.lock();
        let Some(Round { finished, poll, .. }) = rounds.get_mut(rsm) else { return Poll::default() };
        Poll {
            answers: std::mem::take(&mut poll.answers),
            fresh: std::mem::take(&mut poll.fresh) || finished.is_some_and(|at| at.elapsed() < FRESH_FOR),
            doubted: poll.doubted.clone(),
            silent_rounds: poll.silent_rounds,
            said: poll.said.clone(),
        }
    }

    /// Forgets the last round, so that the next is due at once.
    pub(crate) fn forget(&self, rsm: &Key) {
        self.rounds.lock().remove(rsm);
    }

    /// Starts a round if the last ended `interval` ago or one of the `prompts` is new, and returns when to call again.
    /// The end of the round wakes the RSM. With `release`, it tells terminating pods not to wait for a handover.
    pub(crate) fn keep_up(
        &self,
        rsm: &Key,
        members: &[Member],
        interval: Duration,
        prompts: Vec<u64>,
        release: bool,
    ) -> Option<Duration> {
        let pods: Vec<_> = members.iter().filter(|member| member.agent.is_some()).cloned().collect();
        if pods.is_empty() {
            self.forget(rsm);
            return None;
        }
        let mut rounds = self.rounds.lock();
        let round = rounds.entry(rsm.clone()).or_default();
        let is_prompted = prompts.iter().any(|prompt| !round.prompts.contains(prompt));
        let interval = if is_prompted { LEAST_GAP } else { interval };
        let due_in = round.finished.map_or(Duration::ZERO, |at| interval.saturating_sub(at.elapsed()));
        if round.running || !due_in.is_zero() {
            return Some(due_in).filter(|_| !round.running);
        }
        (round.running, round.prompts) = (true, prompts);

        let (agents, waker, rounds, rsm) = (self.agents.clone(), self.waker.clone(), self.rounds.clone(), rsm.clone());
        tokio::spawn(async move {
            // The answers are stored together, so that a pod's report on itself can override what its peers say of it.
            let answers = join_all(pods.iter().map(|pod| ask(agents.as_ref(), pod, release))).await;
            if let Some(round) = rounds.lock().get_mut(&rsm) {
                round.poll = round.poll.after(pods.into_iter().zip(answers).collect());
                (round.running, round.finished) = (false, Some(Instant::now()));
            }
            waker.wake(rsm);
        });
        None
    }
}

async fn ask(agents: &dyn Agents, pod: &Member, release: bool) -> Option<String> {
    let question = if release && pod.is_terminating() { Question::Release } else { Question::Latest };
    tokio::time::timeout(DEADLINE, agents.ask(pod.agent?, &pod.uid, &question)).await.ok()?
}
