//! Polls the pods' agents in the background.

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use futures::future::join_all;
use quorate_common::Key;
use tokio::time::timeout;

use crate::{
    cluster::Component,
    engine::{Engines, NodeState, Report},
    observe::{Observed, Pod},
    plan::Awaited,
};

const DEADLINE: Duration = Duration::from_secs(1);
const BUSY_INTERVAL: Duration = Duration::from_secs(1);
const IDLE_INTERVAL: Duration = Duration::from_secs(30);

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
    }
}

impl Questions {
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
        let is_calm = self.0.iter().all(|question| answers.0.get(&question.uid).is_some_and(Answer::is_calm));
        if is_calm { IDLE_INTERVAL } else { BUSY_INTERVAL }
    }
}

async fn ask(engines: &dyn Engines, question: &Question) -> Option<Answer> {
    let mut answer = Answer::default();
    if question.is_database {
        // The address may have gone to another pod.
        let mut report = engines.report(question.address).await.filter(|report| report.pod_uid == question.uid)?;
        // The operator does not use the seqno, and each write to the database would trigger a pass.
        if let NodeState::Primary { seqno, .. } = &mut report.state {
            *seqno = 0;
        }
        answer.report = Some(report);
    }
    for Awaited { account, password, key } in &question.passwords {
        let uses_it = engines.uses_password(question.address, *account, password, key).await?;
        answer.has_passwords = Some(uses_it && answer.has_passwords != Some(false));
    }
    Some(answer)
}
