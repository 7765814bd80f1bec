//! What every database operator reads of a pod.

use std::net::IpAddr;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, PodStatus};
use kube::ResourceExt;

use crate::{
    Partial,
    child::{Kind, controller},
    reconcile::Step,
};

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
}

impl<O> PodInfo<O> {
    /// Reads `pod`, whose name the caller has parsed into `ordinal`.
    pub fn of<Spec>(pod: &Partial<Pod, PodStatus, Spec>, ordinal: O) -> Self {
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

    /// Returns the step that deletes it.
    pub fn delete<A>(&self, because: &'static str) -> Step<A> {
        Step::delete(Kind::of::<Pod>(), &self.name, &self.uid, because)
    }
}
