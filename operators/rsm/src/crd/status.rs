//! The status, which is also where the operator stores the state that it needs after a restart.

use quorate_backup_controller::crd::ClusterStatus;
use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use quorate_common::{conditions::Condition, health, replacement::Replacement};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ordinal, Role};

/// The observed state of a replicated state machine.
#[serde_with::skip_serializing_none]
#[serde_with::apply(Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    /// The generation of the spec that was last processed.
    pub observed_generation: Option<i64>,
    /// The generation of the spec that the StatefulSet was made from.
    pub current_generation: Option<i64>,
    /// How many pods exist.
    pub replicas: i32,
    /// How many pods are Ready.
    pub ready_replicas: Option<i32>,
    /// How many pods are available.
    pub available_replicas: Option<i32>,
    /// How many pods are of currentRevision.
    pub current_replicas: Option<i32>,
    /// How many pods are of updateRevision.
    pub updated_replicas: Option<i32>,
    /// The StatefulSet's current revision.
    pub current_revision: Option<String>,
    /// The revision that new pods get.
    pub update_revision: Option<String>,
    /// The StatefulSet's count of revision hash collisions.
    pub collision_count: Option<i32>,
    /// How many pods found the group by themselves, with no join.
    pub init_replicas: i32,
    /// How many of those have come up. Initialisation is over when this reaches initReplicas.
    pub ready_init_replicas: Option<i32>,
    /// The pods that are Ready and have a role, the leader first.
    pub members_status: Vec<MemberStatus>,
    /// Each pod's role, state and node, and what is wrong with it.
    pub members: Vec<health::MemberStatus>,
    /// How many members serve, of how many.
    pub serving: Option<String>,
    /// Which pods belong to the group, and the change in progress.
    pub membership: Option<Membership>,
    /// The last switchover that was no part of scaling, an update or a replacement.
    pub switchover: Option<Switchover>,
    /// The current or last replacement of a member.
    pub replacement: Option<Replacement>,
    /// The state of its backups and restores.
    #[serde(default, skip_serializing_if = "ClusterStatus::is_empty")]
    pub backup: ClusterStatus,
    /// What the spec asks for and does not get.
    pub notes: Vec<String>,
    /// Ready, Available, Progressing, Degraded, Redundant and BackupHealthy.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

/// A pod and its role.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MemberStatus {
    /// The pod's name.
    #[serde(default = "unknown")]
    pub pod_name: String,
    /// The entry of spec.roles that it is labelled with.
    pub role: Role,
}

fn unknown() -> String {
    "Unknown".to_owned()
}

/// The record of who belongs to the group. It is written before each act, and work resumes from it.
#[serde_with::skip_serializing_none]
#[serde_with::apply(Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Membership {
    /// The pods with a lower ordinal than this have joined, except those in left.
    pub members: i32,
    /// Ordinals below members that left out of turn, because they were down or are being replaced.
    pub left: Vec<Ordinal>,
    /// Whether a pod has ever run. From then on initReplicas is fixed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub started: bool,
    /// The revision whose one best-effort switchover has been tried.
    pub switchover_tried_for: Option<String>,
    /// Members that have left, and whose claims are still to be deleted.
    pub claims_to_delete: Vec<Ordinal>,
    /// The change in progress.
    pub operation: Option<Operation>,
    /// The changes that were set aside for a more urgent one.
    pub interrupted: Vec<Operation>,
    /// The UIDs of the PVCs that the members have worked with, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub claims: BTreeMap<String, String>,
    /// The pod that left the group in the last replacement. Only a later pod of its name may join.
    pub given_up_pod_uid: Option<String>,
}

impl Membership {
    /// Returns the open operation and those that were set aside.
    pub(crate) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.operation.iter().chain(&self.interrupted)
    }

    /// Returns how many pods the group has while it runs: the members, and a pod that is joining or leaving.
    pub(crate) fn pods(&self) -> i32 {
        let changes = self.operations().filter(|it| matches!(it.purpose, Purpose::Join | Purpose::Leave));
        changes.map(|it| it.ordinal + 1).fold(self.members, i32::max)
    }

    /// Returns the ordinals of the members that have joined and not left.
    pub(crate) fn joined(&self) -> impl DoubleEndedIterator<Item = Ordinal> {
        (0..self.members).filter(|ordinal| !self.left.contains(ordinal))
    }
}

/// One member's join or leave, or a switchover.
#[serde_with::skip_serializing_none]
#[serde_with::apply(bool => #[serde(default, skip_serializing_if = "std::ops::Not::not")])]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Operation {
    /// What is happening to the member.
    pub purpose: Purpose,
    /// The member's ordinal.
    pub ordinal: Ordinal,
    /// The action that is due or running. Absent when a join only waits for the member to report its role.
    pub step: Option<JobType>,
    /// Which try of the step this is, from 1.
    pub attempt: i32,
    /// The generation of the spec when the operation was started or last retried.
    pub generation: i64,
    /// The Job of this attempt, named here before it is created.
    pub job_name: Option<String>,
    /// Whether this attempt has failed.
    pub failed: bool,
    /// How it failed, with the end of its log.
    pub failure: Option<String>,
    /// Whether the engine's membership may already have changed, so that turning back needs the opposite actions.
    pub committed: bool,
    /// The pod that had left the group, and must be replaced before the join.
    pub stale_pod_uid: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum Purpose {
    Join,
    Leave,
    Update,
    Switchover,
}

/// A switchover that is no part of another change.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Switchover {
    /// Why it is made.
    pub cause: Cause,
    /// The pod that was asked for. Absent for the best candidate.
    pub target: Option<String>,
    /// How far it has come.
    pub phase: Phase,
    /// The pod that led when it began.
    pub from: Option<String>,
    /// That pod's UID.
    pub from_uid: Option<String>,
    /// Whether that pod was seen to give up the lead while it was running.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stepped_down: bool,
    /// The pod that led when it succeeded.
    pub to: Option<String>,
    /// What is happening, or why it was refused or failed.
    pub message: String,
    /// When the phase began.
    pub last_transition_time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum Cause {
    Request,
    Cordon,
    NotReady,
    Termination,
}

impl Cause {
    /// Whether clients lose the leader if it stays, so that even a member on a cordoned node is better.
    pub(crate) fn is_urgent(self) -> bool {
        matches!(self, Self::NotReady | Self::Termination)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum JobType {
    MemberJoin,
    LogSync,
    Promote,
    Switchover,
    MemberLeave,
}

impl JobType {
    /// The steps of a join, in order.
    pub(crate) const JOIN: [Self; 3] = [Self::MemberJoin, Self::LogSync, Self::Promote];
    /// The steps of a leave, in order.
    pub(crate) const LEAVE: [Self; 2] = [Self::Switchover, Self::MemberLeave];
    /// Every Job type. An action with no image uses the image of the next one in this list that has one.
    pub(crate) const ALL: [Self; 5] =
        [Self::Promote, Self::LogSync, Self::MemberLeave, Self::MemberJoin, Self::Switchover];

    /// Returns the name of the action's field in `spec.membershipReconfiguration`.
    pub(crate) fn field(self) -> &'static str {
        match self {
            Self::MemberJoin => "memberJoinAction",
            Self::LogSync => "logSyncAction",
            Self::Promote => "promoteAction",
            Self::Switchover => "switchoverAction",
            Self::MemberLeave => "memberLeaveAction",
        }
    }

    /// Returns the reason of the Events about a Job of this type.
    pub(crate) fn event_reason(self) -> String {
        self.to_string().to_uppercase()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Users' clusters hold statuses of this form. New fields may be added here, but existing ones must not change.
    const STORED: &str = "
        {observedGeneration: 4, currentGeneration: 3, replicas: 5, readyReplicas: 4, availableReplicas: 4,
         currentReplicas: 1, updatedReplicas: 4, currentRevision: a, updateRevision: b, collisionCount: 0,
         initReplicas: 3, readyInitReplicas: 3,
         membersStatus: [{podName: db-0, role: {name: leader, accessMode: ReadWrite, canVote: true, isLeader: true}}],
         membership: {members: 5, left: [3], started: true, switchoverTriedFor: b, claimsToDelete: [3], operation:
           {purpose: Join, ordinal: 3, step: log-sync, attempt: 2, generation: 4, jobName: j, failed: true,
            committed: true, stalePodUid: u}},
         switchover: {cause: Request, target: db-1, phase: Succeeded, from: db-0, to: db-1, message: m,
                      lastTransitionTime: '2026-01-01T00:00:00Z'},
         conditions: [{type: Ready, status: 'False', reason: Scaling, message: m, observedGeneration: 4,
                       lastTransitionTime: '2026-01-01T00:00:00Z'}]}";

    /// The fields that later releases have added.
    const ADDED: &str = "
        {serving: 2/3, members: [{name: db-0, role: leader, state: NotServing, since: '2026-01-01T00:00:00Z', node: a,
                                  problem: {reason: ProbeFailed, message: m}}],
         replacement: {pod: db-1, phase: Leaving, message: m, lastTransitionTime: '2026-01-01T00:00:00Z'},
         membership: {claims: {data-db-0: u}, givenUpPodUid: u, operation: {failure: m},
                      interrupted: [{purpose: Leave, ordinal: 4, attempt: 1, generation: 4}]},
         switchover: {fromUid: u, steppedDown: true}}";

    #[test]
    fn a_stored_status_opens_whole() {
        let mut stored: Value = crate::fixtures::yaml(STORED);
        assert_eq!(json!(Status::deserialize(&stored).unwrap()), stored);
        json_patch::merge(&mut stored, &crate::fixtures::yaml(ADDED));
        assert_eq!(json!(Status::deserialize(&stored).unwrap()), stored);
        assert_eq!(json!([Cause::NotReady, Cause::Termination]), json!(["NotReady", "Termination"]));
        assert_eq!(json!(JobType::ALL), json!(["promote", "log-sync", "member-leave", "member-join", "switchover"]));
        assert_eq!(
            json!([Purpose::Leave, Purpose::Update, Purpose::Switchover]),
            json!(["Leave", "Update", "Switchover"])
        );
        let phases = [Phase::Pending, Phase::Running, Phase::Failed, Phase::Refused];
        assert_eq!(json!((Cause::Cordon, phases)), json!(["Cordon", ["Pending", "Running", "Failed", "Refused"]]));
    }
}
