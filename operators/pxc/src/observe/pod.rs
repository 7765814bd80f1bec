//! What the operator reads of a pod.

use std::net::IpAddr;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self, PodStatus};
use kube::ResourceExt;
use quorate_common::{Outline, child::controller};

use crate::{
    cluster::Component,
    engine::{NodeState, Report},
    keys,
    resources::TlsHashes,
};

pub(super) type Listed = Outline<v1::Pod, PodStatus>;

/// A database or HAProxy pod.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pod {
    pub name: String,
    pub component: Component,
    pub ordinal: u32,
    pub uid: String,
    /// None while its StatefulSet is being replaced.
    pub owner_uid: Option<String>,
    pub revision: String,
    /// What its template said of TLS. None if it runs without.
    pub tls: Option<TlsHashes>,
    pub address: Option<IpAddr>,
    /// What the kubelet says, even of a pod that is terminating.
    pub passes_probes: bool,
    /// When that last changed.
    pub since: Timestamp,
    /// When its grace period ends, once it is terminating.
    pub gone_by: Option<Timestamp>,
    /// Why a container does not run.
    pub stuck: Option<String>,
    /// Since when and why it has no node.
    pub unschedulable: Option<(Timestamp, String)>,
    /// What its agent says, if it answers.
    pub report: Option<Report>,
    /// Whether it said something else a moment before.
    pub has_just_changed: bool,
    /// Whether it uses the passwords that are being rotated in. None if its agent does not answer.
    pub has_new_passwords: Option<bool>,
}

impl Pod {
    /// The name of the pod's resource, and the pod.
    pub(crate) fn of(pod: &Listed) -> Option<(String, Self)> {
        let (name, labels) = (pod.name_any(), pod.labels());
        let resource = labels.get(keys::INSTANCE)?;
        let component = labels.get(keys::COMPONENT)?;
        let component = Component::ALL.into_iter().find(|it| it.name() == component)?;
        let ordinal = name.strip_prefix(&format!("{resource}-{}-", component.name()))?.parse().ok()?;

        let nothing = PodStatus::default();
        let status = pod.status.as_ref().unwrap_or(&nothing);
        let condition = |type_| status.conditions.iter().flatten().find(|condition| condition.type_ == type_);
        let created = pod.creation_timestamp().map(|time| time.0).unwrap_or_default();
        let since = |condition: &v1::PodCondition| condition.last_transition_time.as_ref().map_or(created, |it| it.0);
        let unschedulable = condition("PodScheduled").filter(|it| it.reason.as_deref() == Some("Unschedulable"));
        let read = Self {
            name,
            component,
            ordinal,
            uid: pod.uid().unwrap_or_default(),
            owner_uid: controller(&pod.metadata).map(|owner| owner.uid.clone()),
            revision: labels.get("controller-revision-hash").cloned().unwrap_or_default(),
            tls: TlsHashes::read(pod.annotations()),
            address: status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()),
            passes_probes: condition("Ready").is_some_and(|ready| ready.status == "True"),
            since: condition("Ready").map_or(created, since),
            gone_by: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            stuck: stuck(status),
            unschedulable: unschedulable.map(|it| (since(it), it.message.clone().unwrap_or_default())),
            report: None,
            has_just_changed: false,
            has_new_passwords: None,
        };
        Some((resource.clone(), read))
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.gone_by.is_some()
    }

    /// The agent's word counts too, since it comes minutes before the default probe's.
    pub(crate) fn is_ready(&self) -> bool {
        self.passes_probes && !self.is_terminating() && self.state().is_none_or(NodeState::is_primary)
    }

    pub(crate) fn state(&self) -> Option<&NodeState> {
        self.report.as_ref().map(|report| &report.state)
    }

    /// Why its server would not start with its options, if its agent says so.
    pub(crate) fn option_error(&self) -> Option<&str> {
        self.report.as_ref()?.option_error.as_deref()
    }

    /// Whether it is in the primary component and is to stay there.
    pub(crate) fn is_primary(&self) -> bool {
        !self.is_terminating() && self.state().is_some_and(NodeState::is_primary)
    }
}

fn stuck(status: &PodStatus) -> Option<String> {
    let containers = [&status.init_container_statuses, &status.container_statuses].into_iter().flatten().flatten();
    let mut waiting = containers.filter_map(|container| {
        let waiting = container.state.as_ref()?.waiting.as_ref()?;
        Some((&container.name, waiting.reason.as_deref()?, waiting.message.as_deref()))
    });
    let (name, reason, message) =
        waiting.find(|(_, why, _)| !matches!(*why, "ContainerCreating" | "PodInitializing"))?;
    Some(match message {
        // This one's message only counts the seconds, and each change would be a write.
        Some(message) if reason != "CrashLoopBackOff" => format!("container {name}: {reason}: {message}"),
        _ => format!("container {name}: {reason}"),
    })
}
