//! Polls the pods' agents in the background.

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use futures::{
    StreamExt,
    future::{join, join_all},
    stream::FuturesUnordered,
};
use parking_lot::Mutex;
use quorate_backup::logs::Progress;
use quorate_common::Key;
use tokio::time::{Instant, sleep, timeout};

use crate::{
    cluster::Component,
    engine::{Engines, NodeState, Report, WATCH_TIME},
    observe::{Observed, Pod, contact},
    plan::Awaited,
};

const DEADLINE: Duration = Duration::from_secs(1);
const BUSY_INTERVAL: Duration = Duration::from_secs(1);
const IDLE_INTERVAL: Duration = Duration::from_secs(30);
/// The interval while every node is being watched, and so says by itself when something changes.
const WATCHED_INTERVAL: Duration = Duration::from_secs(300);
const COLLECTOR_INTERVAL: Duration = Duration::from_secs(5);

/// What to ask of one pod.
#[derive(Clone, PartialEq)]
struct Question {
    uid: String,
    address: IpAddr,
    is_database: bool,
    /// Not asked about, but a change in it is a reason to ask again at once.
    is_ready: bool,
    passwords: Vec<Awaited>,
}

#[derive(Clone, Default, PartialEq)]
struct Answer {
    report: Option<Report>,
    has_passwords: Option<bool>,
}

/// The answers of one round of polls, by pod UID.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Answers(BTreeMap<String, Answer>);

#[derive(Clone, PartialEq)]
pub(crate) struct Questions(Vec<Question>);

pub(crate) type Polls = quorate_common::Polls<Questions>;

/// Adds the latest answers of these very pods to `observed`, and returns whether there are any. If there are none yet,
/// their arrival wakes the resource.
pub(crate) fn add_latest(polls: &Polls, resource: &Key, observed: &mut Observed, new: &[Awaited]) -> bool {
    let answers = polls.latest(resource, &Questions::about(observed, new));
    answers.map(|answers| answers.clone().add_to(observed, &answers)).is_some()
}

/// Polls again, now, the pods that answered `earlier`. A node that waits in both rounds with the same incarnation also
/// waited between them. If all nodes do, there was a moment when no server ran.
pub(crate) async fn confirm(
    polls: &Polls,
    resource: &Key,
    observed: &mut Observed,
    new: &[Awaited],
    earlier: &Answers,
) {
    let mut questions = Questions::about(observed, new);
    questions.0.retain(|it| earlier.0.contains_key(&it.uid));
    polls.confirm(resource, &questions, earlier).await.add_to(observed, earlier);
}

/// The address of a cluster's collector of logs, if it has one.
#[derive(Clone, PartialEq)]
pub(crate) struct Collector(pub Option<IpAddr>);

impl quorate_common::Questions for Collector {
    type Engines = dyn Engines;
    type Answers = Option<Progress>;

    fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    async fn ask(&self, engines: &Self::Engines) -> Option<Progress> {
        timeout(COLLECTOR_INTERVAL, engines.archive(self.0?)).await.ok()?
    }

    fn pause(&self, _: &Option<Progress>, _: Duration) -> Duration {
        COLLECTOR_INTERVAL
    }
}

/// Since when each database pod has not answered, by resource and pod UID.
#[derive(Default)]
pub(crate) struct Silences(Mutex<BTreeMap<Key, BTreeMap<String, Instant>>>);

impl Silences {
    /// Sets each pod's [`Pod::unanswered_for`].
    pub(crate) fn measure(&self, resource: &Key, observed: &mut Observed) {
        let mut all = self.0.lock();
        let (earlier, mut current) = (all.remove(resource).unwrap_or_default(), BTreeMap::new());
        for pod in observed.database.pods.iter_mut().filter(|pod| pod.address.is_some() && pod.report.is_none()) {
            let since = earlier.get(&pod.uid).copied().unwrap_or_else(Instant::now);
            pod.unanswered_for = Some(since.elapsed());
            current.insert(pod.uid.clone(), since);
        }
        all.extend((!current.is_empty()).then(|| (resource.clone(), current)));
    }

    pub(crate) fn forget(&self, resource: &Key) {
        self.0.lock().remove(resource);
    }
}

impl Answer {
    fn is_calm(&self) -> bool {
        let is_synced = |report: &Report| matches!(report.state, NodeState::Primary { donor: false, .. });
        self.report.as_ref().is_none_or(is_synced) && self.has_passwords != Some(false)
    }
}

impl Answers {
    fn add_to(self, observed: &mut Observed, earlier: &Self) {
        for pod in observed.database.pods.iter_mut().chain(&mut observed.proxy.pods) {
            let Answer { report, has_passwords } = self.0.get(&pod.uid).cloned().unwrap_or_default();
            pod.has_just_changed = earlier.0.get(&pod.uid).and_then(|it| it.report.as_ref()) != report.as_ref();
            (pod.report, pod.has_new_passwords) = (report, has_passwords);
        }
        observed.answers = self;
        contact::judge(observed);
    }
}

impl Questions {
    fn are_calm(&self, answers: &Answers) -> bool {
        self.0.iter().all(|question| answers.0.get(&question.uid).is_some_and(Answer::is_calm))
    }

    /// Returns the nodes whose agents can be watched, each with its last report.
    fn watchable<'a>(&self, answers: &'a Answers) -> Vec<(IpAddr, &'a Report)> {
        let seen = |it: &Question| Some((it.address, answers.0.get(&it.uid)?.report.as_ref()?));
        self.0.iter().filter_map(seen).filter(|(_, report)| report.revision.is_some()).collect()
    }

    fn about(observed: &Observed, new_passwords: &[Awaited]) -> Self {
        let question = |pod: &Pod| {
            let is_database = pod.component == Component::Database;
            let passwords: Vec<_> =
                new_passwords.iter().filter(|it| it.account.is_used_by(pod.component)).cloned().collect();
            let address = pod.address.filter(|_| is_database || !passwords.is_empty())?;
            let is_ready = pod.info.is_ready();
            Some(Question { uid: pod.uid.clone(), address, is_database, is_ready, passwords })
        };
        Self(observed.database.pods.iter().chain(&observed.proxy.pods).filter_map(question).collect())
    }
}

impl quorate_common::Questions for Questions {
    type Engines = dyn Engines;
    type Answers = Answers;

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    async fn ask(&self, engines: &Self::Engines) -> Answers {
        let answers = join_all(self.0.iter().map(|question| timeout(DEADLINE, ask(engines, question)))).await;
        Answers(self.0.iter().zip(answers).filter_map(|(it, answer)| Some((it.uid.clone(), answer.ok()??))).collect())
    }

    fn pause(&self, answers: &Answers, _: Duration) -> Duration {
        match self.are_calm(answers) {
            false => BUSY_INTERVAL,
            true if self.watchable(answers).len() == self.0.len() => WATCHED_INTERVAL,
            true => IDLE_INTERVAL,
        }
    }

    async fn news(&self, engines: &Self::Engines, answers: &Answers) {
        let mut watches = FuturesUnordered::new();
        if self.are_calm(answers) {
            for (address, seen) in self.watchable(answers) {
                watches.push(watch(engines, address, seen));
            }
        }
        if watches.next().await.is_none() {
            std::future::pending::<()>().await;
        }
    }
}

/// Returns when the node's report has changed, or its agent has stopped answering.
async fn watch(engines: &dyn Engines, address: IpAddr, seen: &Report) {
    loop {
        let held = timeout(WATCH_TIME + 2 * DEADLINE, engines.stays_unchanged(address, seen));
        // The sleep limits the rate of requests to an agent that answers at once.
        if join(held, sleep(BUSY_INTERVAL)).await.0 != Ok(true) {
            return;
        }
    }
}

async fn ask(engines: &dyn Engines, question: &Question) -> Option<Answer> {
    let mut answer = Answer::default();
    if question.is_database {
        // The address may have gone to another pod.
        let report = engines.report(question.address).await.filter(|report| report.pod_uid == question.uid)?;
        // The operator does not use the seqno, and each write to the database would trigger a pass.
        answer.report = Some(report.without_seqno());
    }
    for Awaited { account, password, key } in &question.passwords {
        let uses_it = engines.uses_password(question.address, *account, password, key).await?;
        answer.has_passwords = Some(uses_it && answer.has_passwords != Some(false));
    }
    Some(answer)
}
