//! The faults that a test has injected. They are only recorded here; the API server, the scheduler and the kubelet
//! act on them, so injecting one never calls back into the test.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::Pod;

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
    /// A node could not be added, for this reason.
    #[error("could not add the node: {0}")]
    NodeRefused(String),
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
    missing_images: BTreeSet<String>,
    unschedulable: BTreeSet<Key>,
}

impl Faults {
    fn change(&self, change: impl FnOnce(&mut State)) {
        self.state.update(|state| {
            change(state);
            state.version += 1;
        });
    }

    /// Waits for a scheduling or quota fault later than `version`, and returns the new version.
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

    pub(crate) fn set_missing_image(&self, image: &str, missing: bool) {
        self.state.update(|state| {
            if missing { state.missing_images.insert(image.to_owned()) } else { state.missing_images.remove(image) }
        });
    }

    pub(crate) fn is_missing(&self, image: &str) -> bool {
        self.state.read(|state| state.missing_images.contains(image))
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
