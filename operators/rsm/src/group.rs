//! A ReplicatedStateMachine that passed validation, and the facts that follow from its spec.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{Container, ContainerPort, SecretKeySelector},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::api::ObjectMeta;
use quorate_common::hosting::Platform;

use crate::{
    Settings,
    crd::{Action, JobType, MemberUpdateStrategy, Ordinal, Retention, Spec},
};

pub(crate) type Labels = BTreeMap<String, String>;

/// A validated ReplicatedStateMachine. Only `validate::group` creates one.
pub(crate) struct Group<'a> {
    pub metadata: &'a ObjectMeta,
    pub name: &'a str,
    pub uid: &'a str,
    pub generation: i64,
    pub spec: &'a Spec,
    pub settings: &'a Settings,
    /// The loopback port of each custom probe action.
    pub action_ports: Vec<i32>,
}

impl<'a> Group<'a> {
    pub(crate) fn pod_name(&self, ordinal: Ordinal) -> String {
        format!("{}-{ordinal}", self.name)
    }

    /// Returns the ordinal of the pod with this name.
    pub(crate) fn ordinal(&self, pod: &str) -> Option<Ordinal> {
        pod.strip_prefix(self.name)?.strip_prefix('-')?.parse().ok()
    }

    pub(crate) fn headless_name(&self) -> String {
        format!("{}-headless", self.name)
    }

    pub(crate) fn env_name(&self) -> String {
        format!("{}-rsm-env", self.name)
    }

    /// Returns the pod's DNS name within the namespace.
    pub(crate) fn host(&self, ordinal: Ordinal) -> String {
        format!("{}.{}", self.pod_name(ordinal), self.headless_name())
    }

    /// Returns the value of the RSM's own label `key`.
    pub(crate) fn label(&self, key: &str) -> Option<&'a String> {
        self.metadata.labels.as_ref()?.get(key)
    }

    /// Returns the action for `job`. Without roles and a role probe there is no leader to run it against, so all
    /// actions are ignored.
    pub(crate) fn action(&self, job: JobType) -> Option<&'a Action> {
        self.spec.membership_reconfiguration.as_ref().filter(|_| self.spec.tracks_roles())?.action(job)
    }

    pub(crate) fn has_any(&self, jobs: &[JobType]) -> bool {
        jobs.iter().any(|job| self.action(*job).is_some())
    }

    /// Returns the fsGroup of pods whose template has none.
    pub(crate) fn default_fs_group(&self) -> Option<i64> {
        self.spec.default_fs_group.filter(|_| self.settings.hosting.platform() != Platform::OpenShift)
    }

    /// Returns the container port that the first port of the main Service targets.
    pub(crate) fn service_port(&self) -> Option<i32> {
        let port = self.spec.service.as_ref()?.spec.as_ref()?.ports.as_ref()?.first()?;
        match &port.target_port {
            Some(IntOrString::Int(number)) if *number != 0 => Some(*number),
            Some(IntOrString::String(name)) if !name.is_empty() => {
                self.spec.ports().find(|port| port.name.as_ref() == Some(name)).map(|port| port.container_port)
            }
            _ => Some(port.port),
        }
    }
}

impl Spec {
    /// Whether pods report their roles, which membership management depends on.
    pub(crate) fn tracks_roles(&self) -> bool {
        !self.roles.is_empty() && self.role_probe.is_some()
    }

    /// Whether the leader needs a majority. If not, it is a primary whose replicas have no vote.
    pub(crate) fn followers_vote(&self) -> bool {
        self.tracks_roles() && self.roles.iter().any(|role| role.can_vote && !role.is_leader)
    }

    /// Returns the strategy by which the operator replaces outdated pods, or `None` if `updateStrategy` applies
    /// instead.
    pub(crate) fn member_strategy(&self) -> Option<MemberUpdateStrategy> {
        let default = (!self.roles.is_empty() && !self.names_update_strategy()).then_some(MemberUpdateStrategy::Serial);
        self.member_update_strategy.or(default)
    }

    /// Whether `updateStrategy` is set. Manifests written by Go programs have an empty one when it is not.
    pub(crate) fn names_update_strategy(&self) -> bool {
        self.update_strategy.as_ref().is_some_and(|strategy| {
            strategy.type_.as_ref().is_some_and(|name| !name.is_empty()) || strategy.rolling_update.is_some()
        })
    }

    /// Returns the Secret key that holds the password, if the operator is asked to generate it.
    pub(crate) fn generated_password(&self) -> Option<&SecretKeySelector> {
        self.password_source().filter(|_| self.credential.iter().any(|credential| credential.generate_password))
    }

    /// Returns the Secret key that holds the password, if it is in a Secret.
    pub(crate) fn password_source(&self) -> Option<&SecretKeySelector> {
        self.credential.as_ref()?.password.value_from.as_ref()?.secret_key_ref.as_ref()
    }

    /// Returns the image of the first container, which is the default image of actions.
    pub(crate) fn engine_image(&self) -> &str {
        self.containers().first().and_then(|container| container.image.as_deref()).unwrap_or_default()
    }

    pub(crate) fn deletes_claims_of_leavers(&self) -> bool {
        self.persistent_volume_claim_retention_policy.as_ref().is_some_and(|it| it.when_scaled == Retention::Delete)
    }

    pub(crate) fn deletes_claims_with_itself(&self) -> bool {
        self.persistent_volume_claim_retention_policy.as_ref().is_some_and(|it| it.when_deleted == Retention::Delete)
    }

    /// Returns the containers of the user's template.
    pub(crate) fn containers(&self) -> &[Container] {
        self.template.spec.as_ref().map_or(&[], |pod| &pod.containers)
    }

    /// Returns the init containers of the user's template.
    pub(crate) fn init_containers(&self) -> &[Container] {
        self.template.spec.as_ref().and_then(|pod| pod.init_containers.as_deref()).unwrap_or_default()
    }

    /// Returns the ports of the user's containers, in order.
    pub(crate) fn ports(&self) -> impl Iterator<Item = &ContainerPort> {
        self.containers().iter().flat_map(|container| container.ports.iter().flatten())
    }

    pub(crate) fn template_labels(&self) -> Labels {
        self.template.metadata.as_ref().and_then(|metadata| metadata.labels.clone()).unwrap_or_default()
    }
}
