//! Sends a request to the servers in the background.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::future::join_all;
use parking_lot::Mutex;
use quorate_common::{Key, Polls, Questions, Waker};
use tokio::time::{sleep, timeout};

use crate::Request;

/// After this long without an answer, an edit is applied by a restart.
const DEADLINE: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// What the servers make of a request. Of several servers' verdicts, the last in this list counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The variables are set.
    Applied,
    /// Some server could not be asked.
    Unknown,
    /// Nothing is wrong, but some option takes effect only at a start.
    NeedsRestart,
    /// A server would not start with the options. The text quotes no value, since one may be a password.
    Refused(String),
}

/// A request, with what has come of it.
#[derive(Clone)]
pub struct Answer {
    pub(crate) request: Request,
    pub(crate) verdict: Verdict,
}

/// One run of a server. It must compare unequal after a restart, which loses the variables that were set.
pub trait Server: Clone + PartialEq + Send + Sync + 'static {
    /// The operator's interface to its pods.
    type Engines: ?Sized + Send + Sync;

    /// Returns its pod's UID, and a text that is another after each start of the server in that pod.
    fn run(&self) -> (String, String);

    /// Has the server judge and apply the request, as [`crate::sql::apply`] does. Returns `None` if it does not answer.
    fn apply(&self, engines: &Self::Engines, request: &Request) -> impl Future<Output = Option<Verdict>> + Send;
}

#[derive(Clone, PartialEq)]
struct Task<S>(Vec<S>, Request);

impl<S: Server> Questions for Task<S> {
    type Engines = S::Engines;
    type Answers = Option<Verdict>;

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    async fn ask(&self, engines: &S::Engines) -> Option<Verdict> {
        let ask = async |server: &S| {
            loop {
                match server.apply(engines, &self.1).await {
                    Some(verdict) => return verdict,
                    None => sleep(RETRY_PAUSE).await,
                }
            }
        };
        let verdicts = join_all(self.0.iter().map(|server| timeout(DEADLINE, ask(server)))).await;
        verdicts.into_iter().map(|verdict| verdict.unwrap_or(Verdict::Unknown)).max()
    }

    /// A refusal may end without an edit, as when somebody installs a plugin.
    fn pause(&self, verdict: &Option<Verdict>, _: Duration) -> Duration {
        if matches!(verdict, Some(Verdict::Unknown | Verdict::Refused(_))) { DEADLINE } else { Duration::MAX }
    }
}

/// Runs at most one task for each resource.
pub struct Tasks<S: Server> {
    polls: Polls<Task<S>>,
    current: Mutex<BTreeMap<Key, Task<S>>>,
}

impl<S: Server> Tasks<S> {
    /// `waker` queues a resource when its servers have answered.
    pub fn new(engines: Arc<S::Engines>, waker: Waker) -> Self {
        Self { polls: Polls::new(engines, waker), current: Mutex::default() }
    }

    /// Makes `request` the resource's task, unless it is already. Call it after the pass has stored its record.
    pub fn pursue(&self, resource: &Key, request: Option<&Request>, servers: Vec<S>) {
        let Some(task) = request.map(|request| Task(servers, request.clone())) else { return self.forget(resource) };
        self.polls.latest(resource, &task);
        self.current.lock().insert(resource.clone(), task);
    }

    /// Returns the answer to the resource's task, once there is one.
    pub fn answer(&self, resource: &Key) -> Option<Answer> {
        let task = self.current.lock().get(resource)?.clone();
        Some(Answer { verdict: self.polls.latest(resource, &task)??, request: task.1 })
    }

    /// Stops the resource's task.
    pub fn forget(&self, resource: &Key) {
        self.current.lock().remove(resource);
        self.polls.forget(resource);
    }
}
