//! What the operator reads of a pod.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self, PodStatus};
use kube::ResourceExt;
use quorate_common::{
    Partial,
    workload::{Placement, PodInfo},
};

use crate::{
    cluster::Component,
    engine::{NodeState, Report},
    keys,
    resources::TlsHashes,
};

pub(super) type Listed = Partial<v1::Pod, PodStatus, Placement>;

/// A database or HAProxy pod.
#[derive(Clone, Debug, PartialEq, derive_more::Deref)]
pub(crate) struct Pod {
    #[deref]
    pub info: PodInfo<u32>,
    pub component: Component,
    /// The TLS hashes from its template, or `None` if the pod runs without TLS.
    pub tls: Option<TlsHashes>,
    /// Why a container does not run.
    pub stuck: Option<String>,
    /// Since when and why it has no node.
    pub unschedulable: Option<(Timestamp, String)>,
    /// What its agent says, if it answers.
    pub report: Option<Report>,
    /// Whether its report differs from the one in the previous round of polls.
    pub has_just_changed: bool,
    /// Whether it uses the passwords that are being rotated in. None if its agent does not answer.
    pub has_new_passwords: Option<bool>,
}

impl Pod {
    /// Reads a pod, and returns it with the name of its resource.
    pub(crate) fn of(pod: &Listed) -> Option<(String, Self)> {
        let (name, labels) = (pod.name_any(), pod.labels());
        let resource = labels.get(keys::INSTANCE)?;
        let component: Component = labels.get(keys::COMPONENT)?.parse().ok()?;
        let ordinal = name.strip_prefix(&format!("{resource}-{}-", component.name()))?.parse().ok()?;

        let nothing = PodStatus::default();
        let status = pod.status.as_ref().unwrap_or(&nothing);
        let scheduled = status.conditions.iter().flatten().find(|condition| condition.type_ == "PodScheduled");
        let created = pod.creation_timestamp().map(|time| time.0).unwrap_or_default();
        let since = |condition: &v1::PodCondition| condition.last_transition_time.as_ref().map_or(created, |it| it.0);
        let unschedulable = scheduled.filter(|it| it.reason.as_deref() == Some("Unschedulable"));
        let read = Self {
            info: PodInfo::of(pod, ordinal),
            component,
            tls: TlsHashes::read(pod.annotations()),
            stuck: stuck(status),
            unschedulable: unschedulable.map(|it| (since(it), it.message.clone().unwrap_or_default())),
            report: None,
            has_just_changed: false,
            has_new_passwords: None,
        };
        Some((resource.clone(), read))
    }

    /// Whether the pod is Ready and its agent does not contradict that. The default probe lags by minutes.
    pub(crate) fn is_ready(&self) -> bool {
        self.info.is_ready() && self.state().is_none_or(NodeState::is_primary)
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
    let mut containers = [&status.init_container_statuses, &status.container_statuses].into_iter().flatten().flatten();
    containers.find_map(|container| {
        let (name, waiting) = (&container.name, container.state.as_ref()?.waiting.as_ref()?);
        match (waiting.reason.as_deref()?, &waiting.message) {
            ("ContainerCreating" | "PodInitializing", _) => None,
            // The message of `CrashLoopBackOff` only has the delay, and each change of it would cause a status write.
            (reason @ "CrashLoopBackOff", _) | (reason, None) => Some(format!("container {name}: {reason}")),
            (reason, Some(message)) => Some(format!("container {name}: {reason}: {message}")),
        }
    })
}
