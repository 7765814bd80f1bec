//! What the operator reads of a pod.

use std::time::Duration;

use k8s_openapi::api::core::v1::{self, PodStatus};
use kube::ResourceExt;
use quorate_common::{
    Partial,
    machines::OUT_OF_SERVICE,
    workload::{Contact, Placement, PodInfo},
};

use crate::{
    cluster::Component,
    engine::{Health, NodeState, Rank, Report},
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
    /// Whether Kubernetes has lost control of it: its machine is silent, or it is past its grace period. It may still run.
    pub is_away: bool,
    /// What its agent says, if it answers.
    pub report: Option<Report>,
    /// What the primary component's nodes say about it.
    pub contact: Contact,
    /// For how long its agent has not answered, if it is a database pod that has an address.
    pub unanswered_for: Option<Duration>,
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

        let read = Self {
            info: PodInfo::of(pod, ordinal),
            component,
            tls: TlsHashes::read(pod.annotations()),
            is_away: false,
            report: None,
            contact: Contact::Unknown,
            unanswered_for: None,
            has_just_changed: false,
            has_new_passwords: None,
        };
        Some((resource.clone(), read))
    }

    /// Whether the pod is Ready and neither its agent nor its peers contradict that. The default probe lags by minutes.
    pub(crate) fn is_ready(&self) -> bool {
        self.info.is_ready() && self.state().map_or(self.contact != Contact::Silent, NodeState::is_primary)
    }

    /// Whether it cannot be expected to run until a machine returns or is added.
    pub(crate) fn is_absent(&self) -> bool {
        self.is_away || self.is_unschedulable()
    }

    /// Names the pod and its machine.
    pub(crate) fn placed(&self) -> String {
        self.machine.as_ref().map_or_else(|| self.name.clone(), |machine| format!("{} on node {machine}", self.name))
    }

    /// Names a pod that is away, and says how to end the wait for it.
    pub(crate) fn awaited_machine(&self) -> String {
        let pod = self.placed();
        format!("{pod}; bring that node back or, once it is switched off, delete its Node or taint it {OUT_OF_SERVICE}")
    }

    /// What a proxy's check would find, by its agent's word.
    pub(crate) fn health(&self) -> Health {
        self.state().map_or(Health::Down, NodeState::health)
    }

    /// The rank of its server, or 0 if that is not known.
    pub(crate) fn rank(&self) -> Rank {
        self.report.as_ref().and_then(|report| report.rank).unwrap_or(0)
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
