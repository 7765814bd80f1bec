//! Runs long calls to NDB in the background, one at a time for each resource. Each can be repeated after a restart.

mod jobs;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use quorate_common::{Key, Waker};
use quorate_core::Backoff;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

pub(crate) use jobs::{Goal, Job};

use crate::engine::Engines;

const RETRIES: Backoff = Backoff { first: Duration::from_secs(1), longest: Duration::from_secs(30) };

/// The latest task of a resource.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Task {
    pub goal: Goal,
    pub state: TaskState,
    /// How many tries at this goal have failed in a row, and why the last did.
    pub failures: Option<(u32, String)>,
}

impl Task {
    pub(crate) fn is_running(&self) -> bool {
        self.state == TaskState::Running
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TaskState {
    Running,
    /// It failed, and may not be tried again yet.
    Resting,
    /// It may be tried again.
    Unfinished,
    /// It reached its goal, except for the `skipped` tables.
    Done {
        skipped: Vec<String>,
    },
}

struct Slot {
    task: Arc<Mutex<Task>>,
    is_unwanted: Arc<AtomicBool>,
    _handle: AbortOnDropHandle<()>,
}

pub(crate) struct Tasks {
    engines: Arc<dyn Engines>,
    waker: Waker,
    slots: Mutex<BTreeMap<Key, Slot>>,
}

impl Tasks {
    pub(crate) fn new(engines: Arc<dyn Engines>, waker: Waker) -> Self {
        Self { engines, waker, slots: Mutex::default() }
    }

    pub(crate) fn forget(&self, resource: &Key) {
        self.slots.lock().remove(resource);
    }

    pub(crate) fn latest(&self, resource: &Key) -> Option<Task> {
        self.slots.lock().get(resource).map(|slot| slot.task.lock().clone())
    }

    /// Tells a task with any other goal to stop after its current statement.
    pub(crate) fn want_only(&self, resource: &Key, goal: Option<&Goal>) {
        if let Some(slot) = self.slots.lock().get(resource) {
            slot.is_unwanted.store(goal != Some(&slot.task.lock().goal), Ordering::Relaxed);
        }
    }

    /// Starts `job` in the background. The resource is reconciled again when it ends.
    pub(crate) fn start(&self, resource: &Key, job: Job) {
        let goal = job.goal();
        let failures = self.latest(resource).filter(|last| last.goal == goal).and_then(|last| last.failures);
        let task = Arc::new(Mutex::new(Task { goal, state: TaskState::Running, failures: failures.clone() }));
        let is_unwanted = Arc::<AtomicBool>::default();
        let (engines, waker, key) = (self.engines.clone(), self.waker.clone(), resource.clone());
        let (shared, stop) = (task.clone(), is_unwanted.clone());
        let work = async move {
            let end = |state, failures| {
                let mut task = shared.lock();
                (task.state, task.failures) = (state, failures);
                waker.wake(key.clone());
            };
            match job.run(engines.as_ref(), &stop).await {
                Ok(state) => end(state, None),
                Err(why) => {
                    tracing::warn!(why, "a call to NDB failed");
                    let count = failures.map_or(0, |(count, _)| count).saturating_add(1);
                    let failures = Some((count, why));
                    end(TaskState::Resting, failures.clone());
                    tokio::time::sleep(RETRIES.after(count)).await;
                    end(TaskState::Unfinished, failures);
                }
            }
        };
        let handle = AbortOnDropHandle::new(tokio::spawn(work.in_current_span()));
        self.slots.lock().insert(resource.clone(), Slot { task, is_unwanted, _handle: handle });
    }
}
