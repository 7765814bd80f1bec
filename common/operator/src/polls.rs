//! Asks engines in the background, so that a dead pod never holds up a reconcile. The state is only in memory,
//! and polling starts again after a restart.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::{Key, Waker};

/// What to ask of one resource's pods. Answers count only for as long as the questions stay equal.
pub trait Questions: Clone + PartialEq + Send + Sync + 'static {
    /// The interface through which the engines are asked.
    type Engines: ?Sized + Send + Sync;
    /// The answers of one round. The default value stands for a round with no questions.
    type Answers: Clone + Default + PartialEq + Send;

    /// Whether there is nobody to ask.
    fn is_empty(&self) -> bool;

    /// Asks once. Each call must have its own deadline.
    fn ask(&self, engines: &Self::Engines) -> impl Future<Output = Self::Answers> + Send;

    /// How long to wait after these `answers`, when the questions have been the same for `unchanged_for`.
    fn pause(&self, answers: &Self::Answers, unchanged_for: Duration) -> Duration;

    /// Resolves when an engine says that these `answers` are out of date, which ends the pause early.
    fn news(&self, _engines: &Self::Engines, _answers: &Self::Answers) -> impl Future<Output = ()> + Send {
        std::future::pending()
    }
}

/// Runs one background polling task for each resource.
pub struct Polls<Q: Questions> {
    engines: Arc<Q::Engines>,
    waker: Waker,
    pollers: Mutex<BTreeMap<Key, Poller<Q>>>,
}

struct Poller<Q: Questions> {
    questions: Q,
    since: Instant,
    answers: Arc<Mutex<Option<Q::Answers>>>,
    _task: Option<AbortOnDropHandle<()>>,
}

impl<Q: Questions> Polls<Q> {
    /// Creates an empty set of pollers. `waker` queues a resource whenever its answers change.
    pub fn new(engines: Arc<Q::Engines>, waker: Waker) -> Self {
        Self { engines, waker, pollers: Mutex::default() }
    }

    /// Returns the latest answers, and starts polling if the questions are new. The first answers wake the resource.
    pub fn latest(&self, resource: &Key, questions: &Q) -> Option<Q::Answers> {
        let mut pollers = self.pollers.lock();
        if pollers.get(resource).is_none_or(|poller| poller.questions != *questions) {
            pollers.insert(resource.clone(), self.start(resource.clone(), questions.clone()));
        }
        pollers.get(resource)?.answers.lock().clone()
    }

    /// Returns for how long the resource has had these questions.
    pub fn unchanged_for(&self, resource: &Key, questions: &Q) -> Duration {
        let pollers = self.pollers.lock();
        pollers.get(resource).filter(|it| it.questions == *questions).map(|it| it.since.elapsed()).unwrap_or_default()
    }

    /// Asks now and returns the answers. If they differ from the `earlier` ones, polling restarts.
    pub async fn confirm(&self, resource: &Key, questions: &Q, earlier: &Q::Answers) -> Q::Answers {
        let answers = questions.ask(&self.engines).await;
        if answers != *earlier {
            self.forget(resource);
            self.waker.wake(resource.clone());
        }
        answers
    }

    /// Stops asking about a resource.
    pub fn forget(&self, resource: &Key) {
        self.pollers.lock().remove(resource);
    }

    fn start(&self, resource: Key, questions: Q) -> Poller<Q> {
        let (answers, since) = (Arc::new(Mutex::new(questions.is_empty().then(Q::Answers::default))), Instant::now());
        let (engines, waker, asked, kept) =
            (self.engines.clone(), self.waker.clone(), questions.clone(), answers.clone());
        let poll = async move {
            loop {
                let answers = asked.ask(&engines).await;
                let pause = asked.pause(&answers, since.elapsed());
                if kept.lock().replace(answers.clone()).as_ref() != Some(&answers) {
                    waker.wake(resource.clone());
                }
                let _ = tokio::time::timeout(pause, asked.news(&engines, &answers)).await;
            }
        };
        let task = (!questions.is_empty()).then(|| AbortOnDropHandle::new(tokio::spawn(poll)));
        Poller { questions, since, answers, _task: task }
    }
}
