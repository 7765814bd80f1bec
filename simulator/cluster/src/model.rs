//! The traits through which models of what runs in pods plug into the kubelet.

use std::{collections::BTreeMap, fmt, sync::Arc};

use async_trait::async_trait;
use k8s_openapi::api::core::v1::Pod;

use crate::{Cluster, sync::Signal};

/// Decides what runs in a pod. Register one with [`Cluster::add_model`].
///
/// A pod that no model claims runs until it is told to stop and passes its probes. If it belongs to a Job, it exits
/// with 0 after a second. A panic in a model [fails](Cluster::fail) the run.
pub trait Model: Send + Sync + 'static {
    /// Called at every start and restart of a pod's containers. The first model to answer `Some` runs the pod.
    fn start(&self, pod: &PodContext) -> Option<Arc<dyn Process>>;
}

/// One life of a pod's containers, which start and stop together.
#[async_trait]
pub trait Process: Send + Sync + 'static {
    /// Runs the containers and returns their exit code.
    ///
    /// The kubelet kills them by dropping this future: on a crash, when the node stops, at the end of the grace period
    /// and when it hears of a forced deletion. Clean up in a drop guard. The future is first polled before any probe.
    async fn run(&self) -> i32;

    /// One readiness check of a container that has a `readinessProbe`. An `Err` holds the failed check's output.
    async fn probe(&self, container: &str) -> Result<(), String> {
        let _ = container;
        Ok(())
    }

    /// One check of a container that has a `startupProbe`. It is not ready until one passes, and is killed if too many
    /// fail.
    async fn startup_probe(&self, container: &str) -> Result<(), String> {
        let _ = container;
        Ok(())
    }

    /// What the containers have written to their termination log. It is read once they have ended.
    fn termination_message(&self) -> Option<String> {
        None
    }
}

/// What a pod's containers can know when they start.
#[derive(Clone)]
pub struct PodContext(pub(crate) Arc<Launch>);

pub(crate) struct Launch {
    pub(crate) pod: Arc<Pod>,
    pub(crate) environments: BTreeMap<String, BTreeMap<String, String>>,
    pub(crate) claim_uids: Vec<String>,
    pub(crate) terminating: Signal<bool>,
    pub(crate) cluster: Cluster,
}

impl Launch {
    /// Another start of the same containers, with the same environment and claims.
    pub(crate) fn again(&self) -> Self {
        Self {
            pod: self.pod.clone(),
            environments: self.environments.clone(),
            claim_uids: self.claim_uids.clone(),
            terminating: Signal::default(),
            cluster: self.cluster.clone(),
        }
    }
}

impl PodContext {
    /// The pod as it was at this start, with its IP address.
    pub fn pod(&self) -> &Pod {
        &self.0.pod
    }

    /// The name of the node that the pod runs on, for [`Cluster::reaches`].
    pub fn node(&self) -> &str {
        self.pod().spec.as_ref().and_then(|spec| spec.node_name.as_deref()).unwrap_or_default()
    }

    /// The environment of a container or init container, resolved at this start.
    pub fn env(&self, container: &str) -> Option<&BTreeMap<String, String>> {
        self.0.environments.get(container)
    }

    /// The UIDs of the pod's claims, in the order of its volumes. Data kept under one lives as long as that claim.
    pub fn claim_uids(&self) -> &[String] {
        &self.0.claim_uids
    }

    /// Resolves when the containers are sent SIGTERM.
    pub async fn terminating(&self) {
        self.0.terminating.until(|sent| *sent).await;
    }

    /// A handle that does not keep the cluster running, so a model may store it.
    pub fn cluster(&self) -> Cluster {
        self.0.cluster.clone()
    }
}

impl fmt::Debug for PodContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let meta = &self.pod().metadata;
        f.debug_struct("PodContext")
            .field("namespace", &meta.namespace)
            .field("name", &meta.name)
            .finish_non_exhaustive()
    }
}
