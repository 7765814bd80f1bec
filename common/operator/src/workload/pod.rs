//! What every database operator reads of a pod.

use std::net::IpAddr;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Pod, PodSpec, PodStatus};
use kube::ResourceExt;
use serde::Deserialize;

use super::Trouble;
use crate::{
    Partial,
    child::{Kind, controller},
    reconcile::Step,
};

/// How long after its grace period a working kubelet may take to remove a pod.
const CLEANUP_TIME: SignedDuration = SignedDuration::from_secs(30);

/// As much of a pod's spec as an operator decodes.
pub trait Placed {
    /// The machine that the pod was scheduled on.
    fn machine(&self) -> Option<&str>;
}

impl Placed for PodSpec {
    fn machine(&self) -> Option<&str> {
        self.node_name.as_deref()
    }
}

/// The least of a pod's spec that a [`PodInfo`] needs.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    node_name: Option<String>,
}

impl Placed for Placement {
    fn machine(&self) -> Option<&str> {
        self.node_name.as_deref()
    }
}

/// A pod of a StatefulSet, whose ordinal has the type `O`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodInfo<O> {
    /// Its name.
    pub name: String,
    /// The number at the end of its name.
    pub ordinal: O,
    /// Its UID.
    pub uid: String,
    /// The UID of its StatefulSet. It has none after that was deleted with `--cascade=orphan`.
    pub owner_uid: Option<String>,
    /// The revision of the template that it was made from.
    pub revision: String,
    /// Its IP address.
    pub address: Option<IpAddr>,
    /// Whether its Ready condition is true, which it may be while the pod is terminating.
    pub passes_probes: bool,
    /// When its Ready condition last changed, or else when it was created.
    pub since: Timestamp,
    /// When its grace period ends, once it is terminating.
    pub deletion_deadline: Option<Timestamp>,
    /// The machine that it was scheduled on.
    pub machine: Option<String>,
    /// Why its containers do not run.
    pub trouble: Option<Trouble>,
}

impl<O> PodInfo<O> {
    /// Reads `pod`, whose name the caller has parsed into `ordinal`.
    pub fn of<Spec: Placed>(pod: &Partial<Pod, PodStatus, Spec>, ordinal: O) -> Self {
        let status = pod.status.as_ref();
        let ready = status.iter().flat_map(|it| it.conditions.iter().flatten()).find(|it| it.type_ == "Ready");
        let since = ready.and_then(|ready| ready.last_transition_time.clone()).or(pod.creation_timestamp());
        Self {
            name: pod.name_any(),
            ordinal,
            uid: pod.uid().unwrap_or_default(),
            owner_uid: controller(&pod.metadata).map(|owner| owner.uid.clone()),
            revision: pod.labels().get("controller-revision-hash").cloned().unwrap_or_default(),
            address: status.and_then(|status| status.pod_ip.as_ref()?.parse().ok()),
            passes_probes: ready.is_some_and(|ready| ready.status == "True"),
            since: since.map(|time| time.0).unwrap_or_default(),
            deletion_deadline: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            machine: pod.spec.as_ref().and_then(Placed::machine).map(str::to_owned),
            trouble: status.and_then(Trouble::of),
        }
    }

    /// Whether its deletion has begun.
    pub fn is_terminating(&self) -> bool {
        self.deletion_deadline.is_some()
    }

    /// Whether it passes its probes and is not terminating.
    pub fn is_ready(&self) -> bool {
        self.passes_probes && !self.is_terminating()
    }

    /// Whether it should have been removed by now. It then stays until its machine returns or is gone, and its
    /// processes may still be running.
    pub fn is_stuck_terminating(&self, now: Timestamp) -> bool {
        self.deletion_deadline.is_some_and(|deadline| now.duration_since(deadline) >= CLEANUP_TIME)
    }

    /// Whether the scheduler has found no machine for it.
    pub fn is_unschedulable(&self) -> bool {
        matches!(self.trouble, Some(Trouble::Unschedulable(_)))
    }

    /// Returns the step that deletes it.
    pub fn delete<A>(&self, because: &'static str) -> Step<A> {
        Step::delete(Kind::of::<Pod>(), &self.name, &self.uid, because)
    }
}
