//! The faults that a test has injected. They are only recorded here; the API server, the scheduler, the node controller
//! and the kubelet act on them, so injecting one never calls back into the test.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};

use crate::{
    api::{ApiServer, Key},
    sync::Signal,
};

/// How a write fails under [`Cluster::fail_writes`](crate::Cluster::fail_writes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteFailure {
    /// The API server answers 500, as when an admission webhook is down.
    InternalError,
    /// The API server answers 409, as when something else keeps changing the object.
    Conflict,
}

/// Why a fault could not be injected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FaultError {
    /// No pod has this `namespace/name`.
    #[error("there is no pod {0}")]
    NoSuchPod(String),
    /// The pod with this `namespace/name` has no running containers.
    #[error("pod {0} is not running")]
    PodNotRunning(String),
    /// No node has this name.
    #[error("there is no node {0}")]
    NoSuchNode(String),
    /// No kind of this name is served.
    #[error("there is no kind {0}")]
    NoSuchKind(String),
}

#[derive(Debug, Default)]
pub(crate) struct Faults {
    state: Signal<State>,
    /// The UID of each pod whose containers run, and whether they have been ordered to crash.
    running: Signal<BTreeMap<String, bool>>,
}

#[derive(Debug, Default)]
struct State {
    version: u64,
    stopped_since: BTreeMap<String, Timestamp>,
    /// Counted, so that a node which is stopped and started in one instant still loses its processes.
    outages: BTreeMap<String, u64>,
    unschedulable: BTreeSet<Key>,
}

impl Faults {
    fn change(&self, change: impl FnOnce(&mut State)) {
        self.state.update(|state| {
            change(state);
            state.version += 1;
        });
    }

    /// Waits for a node, scheduling or quota fault later than `version`, and returns the new version.
    pub(crate) async fn changed_since(&self, version: u64) -> u64 {
        self.state.find(|state| (state.version != version).then_some(state.version)).await
    }

    pub(crate) fn crash_pod(&self, server: &ApiServer, namespace: &str, name: &str) -> Result<(), FaultError> {
        let key = || Key::new(namespace, name).to_string();
        let pod = server.object::<Pod>(namespace, name).ok_or_else(|| FaultError::NoSuchPod(key()))?;
        let ordered = self.running.update(|running| running.get_mut(pod.uid()).map(|crash| *crash = true));
        ordered.ok_or_else(|| FaultError::PodNotRunning(key()))
    }

    /// Lets a pod's containers be crashed for as long as the result lives.
    pub(crate) fn expose<'a>(&'a self, pod_uid: &'a str) -> Exposure<'a> {
        self.running.update(|running| running.insert(pod_uid.to_owned(), false));
        Exposure { faults: self, pod_uid }
    }

    pub(crate) fn stop_node(&self, server: &ApiServer, name: &str) -> Result<(), FaultError> {
        require_node(server, name)?;
        self.change(|state| {
            state.stopped_since.entry(name.to_owned()).or_insert(server.clock.now());
            *state.outages.entry(name.to_owned()).or_default() += 1;
        });
        Ok(())
    }

    pub(crate) fn start_node(&self, server: &ApiServer, name: &str) -> Result<(), FaultError> {
        require_node(server, name)?;
        self.change(|state| {
            state.stopped_since.remove(name);
        });
        Ok(())
    }

    pub(crate) fn stopped_since(&self, node: &str) -> Option<Timestamp> {
        self.state.read(|state| state.stopped_since.get(node).copied())
    }

    /// Runs `work` once the node is up, and drops it if the node then stops.
    pub(crate) async fn on_node<T>(&self, node: &str, work: impl Future<Output = T>) -> Option<T> {
        let outages = |state: &State| state.outages.get(node).copied();
        let before = self.state.find(|state| (!state.stopped_since.contains_key(node)).then(|| outages(state))).await;
        tokio::select! {
            biased;
            () = self.state.until(|state| outages(state) != before) => None,
            result = work => Some(result),
        }
    }

    pub(crate) fn set_unschedulable(&self, namespace: &str, name: &str, unschedulable: bool) {
        let pod = Key::new(namespace, name);
        self.change(|state| {
            if unschedulable {
                state.unschedulable.insert(pod);
            } else {
                state.unschedulable.remove(&pod);
            }
        });
    }

    pub(crate) fn exhaust_quota(&self, server: &ApiServer, kind: &str, exhausted: bool) -> Result<(), FaultError> {
        let found = server.read(|store| store.kinds().named(kind));
        let id = found.ok_or_else(|| FaultError::NoSuchKind(kind.to_owned()))?.id.clone();
        server.write(
            |store| if exhausted { store.exhausted_quotas.insert(id) } else { store.exhausted_quotas.remove(&id) },
        );
        // No object has changed, so only a new version makes the controllers that were refused try again.
        self.change(|_| {});
        Ok(())
    }

    pub(crate) fn is_unschedulable(&self, pod: &Key) -> bool {
        self.state.read(|state| state.unschedulable.contains(pod))
    }
}

fn require_node(server: &ApiServer, name: &str) -> Result<(), FaultError> {
    server.object::<Node>("", name).map(drop).ok_or_else(|| FaultError::NoSuchNode(name.to_owned()))
}

pub(crate) struct Exposure<'a> {
    faults: &'a Faults,
    pod_uid: &'a str,
}

impl Exposure<'_> {
    pub(crate) async fn crashed(&self) {
        self.faults.running.until(|running| running.get(self.pod_uid) == Some(&true)).await;
    }
}

impl Drop for Exposure<'_> {
    fn drop(&mut self) {
        self.faults.running.update(|running| running.remove(self.pod_uid));
    }
}
