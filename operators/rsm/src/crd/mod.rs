//! The `ReplicatedStateMachine` resource. Doc comments here are what `kubectl explain` shows.

mod backups;
mod definition;
mod status;

use k8s_openapi::{
    api::{
        apps::v1::StatefulSetUpdateStrategy,
        core::v1::{EnvVarSource, PersistentVolumeClaim, PodTemplateSpec, Service},
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use quorate_common::schema::embedded;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, Display};

pub(crate) use backups::{
    BackupSettings, BackupSpec, ReplicatedStateMachineBackup, ReplicatedStateMachineRestore, RestoreSpec,
    backup_definition, restore_definition,
};
pub(crate) use definition::definition;
pub(crate) use status::{Cause, JobType, MemberStatus, Membership, Operation, Phase, Purpose, Status, Switchover};

/// The index of a pod in its StatefulSet.
pub(crate) type Ordinal = i32;

pub(crate) const MAX_REPLICAS: i32 = 256;
pub(crate) const MAX_ROLES: usize = 32;
pub(crate) const MAX_CUSTOM_ACTIONS: usize = 16;
pub(crate) const MAX_ALTERNATIVE_SERVICES: usize = 32;
/// A StatefulSet's name, a dash and a ten-character hash must fit the value of its pods' revision label.
pub(crate) const MAX_NAME_LENGTH: usize = 52;

/// The desired state of a replicated state machine.
#[allow(clippy::duplicated_attributes, reason = "several columns have the same type")]
#[serde_with::apply(Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "workloads.kubeblocks.io", version = "v1alpha1", kind = "ReplicatedStateMachine", namespaced)]
#[kube(status = "Status", shortname = "rsm", category = "kubeblocks", category = "all")]
#[kube(scale(spec_replicas_path = ".spec.replicas", status_replicas_path = ".status.replicas"))]
#[kube(doc = "A StatefulSet that knows its leader, and adds, removes and updates members without losing quorum.")]
#[kube(printcolumn(
    name = "LEADER",
    type_ = "string",
    json_path = ".status.membersStatus[?(@.role.isLeader==true)].podName"
))]
#[kube(printcolumn(name = "READY", type_ = "string", json_path = ".status.readyReplicas"))]
#[kube(printcolumn(name = "REPLICAS", type_ = "string", json_path = ".status.replicas"))]
#[kube(printcolumn(name = "SERVING", type_ = "string", json_path = ".status.serving"))]
#[kube(printcolumn(name = "AGE", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spec {
    /// How many members the group should have. 0 stops the group and keeps its membership.
    #[serde(default = "number::<1>")]
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub replicas: i32,

    /// Selects the pods, and must match the template's labels. It cannot be changed.
    #[schemars(schema_with = "embedded::<LabelSelector>")]
    pub selector: LabelSelector,

    /// Required but unused: the governing Service is always `<name>-headless`.
    pub service_name: String,

    /// The template of each member's pod.
    #[schemars(schema_with = "embedded::<PodTemplateSpec>")]
    pub template: PodTemplateSpec,

    /// The Service that follows the leader. Its name and selector are set for you.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "embedded::<Service>", extend("x-kubernetes-preserve-unknown-fields" = true))]
    pub service: Option<Service>,

    /// Further Services, created as written, selector included.
    #[schemars(schema_with = "embedded::<Vec<Service>>", extend("maxItems" = MAX_ALTERNATIVE_SERVICES))]
    pub alternative_services: Vec<Service>,

    /// As in a StatefulSet. Only their labels and annotations can be changed, and those are copied to the PVCs.
    #[schemars(schema_with = "embedded::<Vec<PersistentVolumeClaim>>")]
    pub volume_claim_templates: Vec<PersistentVolumeClaim>,

    /// The pods' fsGroup if the template has none, except on OpenShift, which assigns one and refuses any other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = i32::MAX))]
    pub default_fs_group: Option<i64>,

    /// As in a StatefulSet: OrderedReady (the default) or Parallel. It cannot be changed.
    pub pod_management_policy: Option<String>,

    /// As in a StatefulSet. Ignored when memberUpdateStrategy is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "embedded::<StatefulSetUpdateStrategy>")]
    pub update_strategy: Option<StatefulSetUpdateStrategy>,

    /// The roles that the engine's members can have. One must be a leader.
    #[schemars(length(max = MAX_ROLES))]
    pub roles: Vec<Role>,

    /// How each pod finds out its role.
    pub role_probe: Option<RoleProbe>,

    /// The commands that add and remove members. Each runs as a Job, perhaps more than once.
    pub membership_reconfiguration: Option<Reconfiguration>,

    /// Replaces outdated pods in role order, the leader last, in place of updateStrategy. If neither is set and there are
    /// roles, it is Serial.
    pub member_update_strategy: Option<MemberUpdateStrategy>,

    /// While true, nothing is created, updated or started. Role labels still follow the engine.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,

    /// The account that probes and actions use, as KB_RSM_USERNAME and KB_RSM_PASSWORD.
    pub credential: Option<Credential>,

    /// The budget that keeps evictions from costing the quorum. A group of three or more has one by default.
    pub pod_disruption_budget: Option<Budget>,

    /// When the members' claims are deleted. By default, never.
    pub persistent_volume_claim_retention_policy: Option<RetentionPolicy>,
    /// How backups are taken and restored, where they go, and when. Editing it restarts no pod.
    #[schemars(transform = quorate_backup_controller::crd::native::settings_schema)]
    pub backup: Option<Box<BackupSettings>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub(crate) struct Budget {
    /// Whether the operator makes one.
    #[serde(default = "yes")]
    pub enabled: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RetentionPolicy {
    /// For a member's claims once it has left the group. With replicas: 0 nobody leaves.
    #[serde(default)]
    pub when_scaled: Retention,
    /// For all claims when this resource is deleted.
    #[serde(default)]
    pub when_deleted: Retention,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum Retention {
    #[default]
    Retain,
    Delete,
}

/// A role that a member can have.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Role {
    /// What the probe prints for this role, ignoring case.
    #[serde(default = "leader")]
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    /// What clients can do with a member in this role.
    #[serde(default)]
    pub access_mode: AccessMode,
    /// Whether a member in this role counts toward quorum.
    #[serde(default = "yes")]
    pub can_vote: bool,
    /// Whether a member in this role leads.
    #[serde(default)]
    pub is_leader: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, AsRefStr, Display)]
pub(crate) enum AccessMode {
    None,
    Readonly,
    #[default]
    ReadWrite,
}

/// How a pod finds out its role, and how the news reaches the operator.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RoleProbe {
    /// A handler built into the agent: etcd or redis. It wins over customHandler.
    #[schemars(length(max = 63))]
    pub builtin_handler_name: Option<String>,
    /// Shell commands, run in order, each in its own container. The last one prints the role.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CUSTOM_ACTIONS))]
    pub custom_handler: Vec<Action>,
    /// How long after the start the first probe runs.
    #[serde(default)]
    #[schemars(range(min = 0))]
    pub initial_delay_seconds: i32,
    /// The readiness check's time limit. The probe gets 80% of it.
    #[serde(default = "number::<1>")]
    #[schemars(range(min = 1))]
    pub timeout_seconds: i32,
    /// The time between probes.
    #[serde(default = "number::<2>")]
    #[schemars(range(min = 1))]
    pub period_seconds: i32,
    /// How many readiness checks in a row make the pod Ready.
    #[serde(default = "number::<1>")]
    #[schemars(range(min = 1))]
    pub success_threshold: i32,
    /// How many failed probes in a row cost the pod its role.
    #[serde(default = "number::<3>")]
    #[schemars(range(min = 1))]
    pub failure_threshold: i32,
    /// Who records a change of role as an Event: the kubelet, or the agent, whose account must be allowed to. The Event
    /// makes the operator ask the agent.
    #[serde(default)]
    pub role_update_mechanism: Mechanism,
}

impl RoleProbe {
    /// Returns the built-in handler's name, if one is set. Manifests written by Go programs use an empty string for
    /// none.
    pub(crate) fn builtin(&self) -> Option<&str> {
        self.builtin_handler_name.as_deref().filter(|name| !name.is_empty())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, clap::ValueEnum, Display)]
#[value(rename_all = "verbatim")]
pub(crate) enum Mechanism {
    #[default]
    ReadinessProbeEventUpdate,
    DirectAPIServerEventUpdate,
}

/// The commands that change the engine's membership.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub(crate) struct Reconfiguration {
    /// Moves leadership to KB_RSM_TARGET_HOST, before the leader is removed, updated or evicted.
    #[serde(rename = "switchoverAction")]
    pub switchover: Option<Action>,
    /// Adds KB_RSM_TARGET_HOST to the group.
    #[serde(rename = "memberJoinAction")]
    pub member_join: Option<Action>,
    /// Removes KB_RSM_TARGET_HOST from the group.
    #[serde(rename = "memberLeaveAction")]
    pub member_leave: Option<Action>,
    /// Ends when KB_RSM_TARGET_HOST has caught up, after it joined.
    #[serde(rename = "logSyncAction")]
    pub log_sync: Option<Action>,
    /// Makes KB_RSM_TARGET_HOST a voter, after it caught up.
    #[serde(rename = "promoteAction")]
    pub promote: Option<Action>,
}

impl Reconfiguration {
    pub(crate) fn action(&self, job: JobType) -> Option<&Action> {
        match job {
            JobType::Switchover => &self.switchover,
            JobType::MemberJoin => &self.member_join,
            JobType::MemberLeave => &self.member_leave,
            JobType::LogSync => &self.log_sync,
            JobType::Promote => &self.promote,
        }
        .as_ref()
    }
}

/// A command, and the image that it runs in.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub(crate) struct Action {
    /// The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
    /// template's first container. The three backup actions must have the same.
    pub image: Option<String>,
    /// The program and its arguments or, for a probe, words of a shell command.
    #[schemars(length(min = 1))]
    pub command: Vec<String>,
}

impl Action {
    pub(crate) fn image(&self) -> Option<&str> {
        self.image.as_deref().filter(|image| !image.is_empty())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum MemberUpdateStrategy {
    Serial,
    BestEffortParallel,
    Parallel,
}

/// An account of the engine.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Credential {
    /// The account's name.
    pub username: CredentialValue,
    /// The account's password.
    pub password: CredentialValue,
    /// Creates the Secret that password.valueFrom.secretKeyRef names, with a random password, if it is missing and the
    /// group has no data yet. The operator never changes or deletes that Secret.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub generate_password: bool,
}

/// A value, or where to find it.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CredentialValue {
    /// The value itself.
    pub value: Option<String>,
    /// As in a container's env.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "embedded::<EnvVarSource>")]
    pub value_from: Option<EnvVarSource>,
}

fn number<const N: i32>() -> i32 {
    N
}

fn yes() -> bool {
    true
}

fn leader() -> String {
    "leader".to_owned()
}
