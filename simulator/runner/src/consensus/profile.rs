//! What the model takes from an RSM's spec, so that it can stand in for any engine.

use std::borrow::Cow;

use kube::{Resource, api::ObjectMeta};
use quorate_simulator::Cluster;
use serde::Deserialize;
use serde_json::Value;

/// The parts of a ReplicatedStateMachine that matter to its engine.
#[derive(Deserialize)]
pub(super) struct Profile {
    pub metadata: ObjectMeta,
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    replicas: u32,
    #[serde(default)]
    roles: Vec<Role>,
    #[serde(default)]
    membership_reconfiguration: Value,
    member_update_strategy: Option<String>,
    #[serde(default)]
    role_probe: Value,
    #[serde(default)]
    backup: Backup,
}

#[derive(Default, Deserialize)]
struct Backup {
    format: String,
}

#[derive(Default, Deserialize)]
struct Status {
    #[serde(default)]
    backup: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Role {
    name: String,
    can_vote: bool,
    is_leader: bool,
}

impl Profile {
    pub(super) fn read(cluster: &Cluster, namespace: &str, name: &str) -> Option<Self> {
        cluster.get(namespace, name)
    }

    pub(super) fn leader_role(&self) -> &str {
        self.role(|role| role.is_leader).unwrap_or_default()
    }

    pub(super) fn follower_role(&self) -> &str {
        self.voting_follower().or(self.role(|role| !role.is_leader)).unwrap_or_default()
    }

    pub(super) fn learner_role(&self) -> &str {
        self.role(|role| !role.is_leader && !role.can_vote).unwrap_or_default()
    }

    pub(super) fn needs_majority(&self) -> bool {
        self.voting_follower().is_some()
    }

    /// Whether `membershipReconfiguration` has this field.
    pub(super) fn has(&self, action: &str) -> bool {
        !self.spec.membership_reconfiguration[action].is_null()
    }

    pub(super) fn has_actions(&self) -> bool {
        self.spec.membership_reconfiguration.as_object().is_some_and(|actions| !actions.is_empty())
    }

    pub(super) fn failure_threshold(&self) -> u32 {
        self.spec.role_probe["failureThreshold"].as_u64().and_then(|it| it.try_into().ok()).unwrap_or(1)
    }

    /// Whether the user has asked for the group to go down, or a Restore has been committed and has no members yet.
    pub(super) fn is_stopping(&self) -> bool {
        let is_restoring = self.status.backup["restore"]["step"] == "Stopping" || self.loading().is_some();
        self.spec.replicas == 0 || self.metadata.deletion_timestamp.is_some() || is_restoring
    }

    /// Returns the UID of the Restore whose copy pod 0 is to start on.
    pub(super) fn loading(&self) -> Option<&str> {
        let restore = &self.status.backup["restore"];
        restore["uid"].as_str().filter(|_| restore["step"] == "Loading")
    }

    /// Whether pod 0 may start on the copy of the Restore with this UID. When a later Restore takes its place, the pod
    /// may be starting already. The later one then stops it, as it stops any member.
    pub(super) fn may_found_from(&self, uid: &str) -> bool {
        let restore = &self.status.backup["restore"];
        self.loading() == Some(uid) || (restore["step"] == "Stopping" && restore["uid"] != uid)
    }

    /// Returns the Backup or the Restore that holds the group and has not been committed.
    pub(super) fn holder(&self) -> Option<&str> {
        let (active, restore) = (&self.status.backup["active"], &self.status.backup["restore"]);
        active["name"].as_str().filter(|_| active["uid"] != restore["uid"])
    }

    pub(super) fn format(&self) -> &str {
        &self.spec.backup.format
    }

    pub(super) fn updates_all_at_once(&self) -> bool {
        self.spec.member_update_strategy.as_deref() == Some("Parallel")
    }

    fn voting_follower(&self) -> Option<&str> {
        self.role(|role| !role.is_leader && role.can_vote)
    }

    fn role(&self, fits: impl Fn(&Role) -> bool) -> Option<&str> {
        self.spec.roles.iter().find(|role| fits(role)).map(|role| role.name.as_str())
    }
}

impl Resource for Profile {
    type DynamicType = ();
    type Scope = k8s_openapi::NamespaceResourceScope;

    fn kind(_: &()) -> Cow<'_, str> {
        "ReplicatedStateMachine".into()
    }

    fn group(_: &()) -> Cow<'_, str> {
        "workloads.kubeblocks.io".into()
    }

    fn version(_: &()) -> Cow<'_, str> {
        "v1alpha1".into()
    }

    fn plural(_: &()) -> Cow<'_, str> {
        "replicatedstatemachines".into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
