//! Asks the agents in the background, so that a dead pod never holds up a reconcile. It is safe to lose.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use futures::future::join_all;
use parking_lot::Mutex;
use quorate_common::{Key, Waker};
use tokio::{task::AbortHandle, time::timeout};

use crate::{
    cluster::Component,
    engine::{Account, Engines, NodeState, Password, Report},
    observe::{Observed, Pod},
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
    passwords: Vec<(Account, Password)>,
}

#[derive(Clone, Default, PartialEq)]
struct Answer {
    report: Option<Report>,
    has_passwords: Option<bool>,
}

/// One whole round, by pod UID.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Answers(BTreeMap<String, Answer>);

struct Poller {
    questions: Vec<Question>,
    answers: Arc<Mutex<Option<Answers>>>,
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

    /// Adds the latest answers of these very pods to `observed`. If there are none yet, they will wake the resource.
    pub(crate) fn hear(&self, resource: &Key, observed: &mut Observed, new: &[(Account, Password)]) -> Option<Answers> {
        let questions = questions(observed, new);
        if questions.is_empty() {
            self.forget(resource);
            return Some(Answers::default());
        }
        let mut pollers = self.pollers.lock();
        let Some(poller) = pollers.get(resource).filter(|poller| poller.questions == questions) else {
            pollers.insert(resource.clone(), self.start(resource.clone(), questions));
            return None;
        };
        let answers = poller.answers.lock().clone()?;
        answers.tell(observed, &answers);
        Some(answers)
    }

    /// Asks again, now, the pods that answered `earlier`. A node that waits in both rounds, as the same incarnation,
    /// waited at the moment between them; so if all do, there was a moment when no server ran.
    pub(crate) async fn confirm(
        &self,
        resource: &Key,
        observed: &mut Observed,
        new: &[(Account, Password)],
        earlier: &Answers,
    ) {
        let mut questions = questions(observed, new);
        questions.retain(|it| earlier.0.contains_key(&it.uid));
        let answers = round(self.engines.as_ref(), &questions).await;
        answers.tell(observed, earlier);
        if answers != *earlier {
            self.forget(resource);
            self.waker.wake(resource.clone());
        }
    }

    fn start(&self, resource: Key, questions: Vec<Question>) -> Poller {
        let answers = Arc::<Mutex<Option<Answers>>>::default();
        let (engines, waker, asked, kept) =
            (self.engines.clone(), self.waker.clone(), questions.clone(), answers.clone());
        let task = tokio::spawn(async move {
            loop {
                let answers = round(engines.as_ref(), &asked).await;
                let is_calm = asked.iter().all(|question| answers.0.get(&question.uid).is_some_and(Answer::is_calm));
                if kept.lock().replace(answers.clone()) != Some(answers) {
                    waker.wake(resource.clone());
                }
                tokio::time::sleep(if is_calm { IDLE_INTERVAL } else { BUSY_INTERVAL }).await;
            }
        });
        Poller { questions, answers, task: task.abort_handle() }
    }
}

impl Answer {
    fn is_calm(&self) -> bool {
        let is_synced = |report: &Report| matches!(report.state, NodeState::Primary { donor: false, .. });
        self.report.as_ref().is_none_or(is_synced) && self.has_passwords != Some(false)
    }
}

impl Answers {
    fn tell(&self, observed: &mut Observed, earlier: &Self) {
        for pod in observed.database.pods.iter_mut().chain(&mut observed.proxy.pods) {
            let Answer { report, has_passwords } = self.0.get(&pod.uid).cloned().unwrap_or_default();
            pod.has_just_changed = earlier.0.get(&pod.uid).and_then(|it| it.report.as_ref()) != report.as_ref();
            (pod.report, pod.has_new_passwords) = (report, has_passwords);
        }
    }
}

fn questions(observed: &Observed, new_passwords: &[(Account, Password)]) -> Vec<Question> {
    let question = |pod: &Pod| {
        let is_database = pod.component == Component::Database;
        let passwords: Vec<_> = new_passwords.iter().filter(|(it, _)| it.is_used_by(pod.component)).cloned().collect();
        let address = pod.address.filter(|_| is_database || !passwords.is_empty())?;
        let is_ready = pod.passes_probes && !pod.is_terminating();
        Some(Question { uid: pod.uid.clone(), address, is_database, is_ready, passwords })
    };
    observed.database.pods.iter().chain(&observed.proxy.pods).filter_map(question).collect()
}

async fn round(engines: &dyn Engines, questions: &[Question]) -> Answers {
    let answers = join_all(questions.iter().map(|question| timeout(DEADLINE, ask(engines, question)))).await;
    Answers(questions.iter().zip(answers).filter_map(|(it, answer)| Some((it.uid.clone(), answer.ok()??))).collect())
}

async fn ask(engines: &dyn Engines, question: &Question) -> Option<Answer> {
    let mut answer = Answer::default();
    if question.is_database {
        // The address may have gone to another pod.
        let mut report = engines.report(question.address).await.filter(|report| report.pod_uid == question.uid)?;
        // The operator has no use for this, and each write to the database would make it look like news.
        if let NodeState::Primary { seqno, .. } = &mut report.state {
            *seqno = 0;
        }
        answer.report = Some(report);
    }
    for (account, password) in &question.passwords {
        let uses_it = engines.uses_password(question.address, *account, password).await?;
        answer.has_passwords = Some(uses_it && answer.has_passwords != Some(false));
    }
    Some(answer)
}
