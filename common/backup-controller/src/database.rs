//! What an operator tells the shared controllers about its resources and pods.

use k8s_openapi::api::core::v1::{ObjectReference, PersistentVolumeClaimSpec, PodSpec};
use kube::{
    api::ObjectMeta,
    core::object::{HasSpec, HasStatus},
};
use quorate_backup::EngineVersion;
use quorate_common::{CustomResource, Lenient, Stored};
use serde::Serialize;

use crate::crd::{BackupStatus, ClusterStatus, RestoreRequest, RestoreStatus, Settings};

/// One operator's three kinds of resource, and the pods that run its agent.
pub trait Database: Send + Sync + 'static {
    /// The database's own resource.
    type Cluster: CustomResource;
    /// Its Backup kind.
    type Backup: CustomResource + HasStatus<Status = BackupStatus> + Serialize;
    /// Its Restore kind.
    type Restore: CustomResource + HasStatus<Status = RestoreStatus>;

    /// The value of the label `app.kubernetes.io/managed-by` on the operator's pods and claims.
    const MANAGED_BY: &'static str;

    /// Returns the names of a Backup's cluster and storage.
    fn backup_request(spec: &<Self::Backup as HasSpec>::Spec) -> (&str, &str);

    /// Returns what a Restore asks for.
    fn restore_request(spec: &<Self::Restore as HasSpec>::Spec) -> RestoreRequest<'_>;

    /// Names the fields that are set in a Backup or in a Restore, and are not acted on.
    fn ignored_fields(
        _backup: Option<&<Self::Backup as HasSpec>::Spec>,
        _restore: Option<&<Self::Restore as HasSpec>::Spec>,
    ) -> Option<&'static str> {
        None
    }

    /// Builds a Backup of `cluster` into `storage`.
    fn new_backup(metadata: ObjectMeta, cluster: &str, storage: &str) -> Self::Backup;

    /// Reads what the status of a cluster says. It is `None` if that cannot be read.
    fn view(cluster: &Stored<Self::Cluster>) -> Option<ClusterView>;

    /// Describes the Jobs of a cluster. It is `None` while the cluster's spec is invalid.
    fn target(&self, cluster: &Stored<Self::Cluster>) -> Option<Target>;

    /// Builds a pod whose one container runs the agent's task, and which needs nothing of any cluster.
    fn agent_pod(&self) -> PodSpec;
}

/// The part of a cluster that its Backups and Restores follow. Each cluster has one in a cache, so it is small.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterView {
    /// The cluster's name.
    pub name: String,
    /// The cluster's UID.
    pub uid: String,
    /// The history of its data, once it has one.
    pub history: Option<String>,
    /// Whether its spec stops its pods.
    pub is_paused: bool,
    /// Whether it takes writes.
    pub is_available: bool,
    /// The change that it is going through, if a Restore is being installed.
    pub progress: Option<String>,
    /// Its `status.backup`.
    pub status: ClusterStatus,
}

impl ClusterView {
    pub(crate) fn reference<D: Database>(&self, namespace: &str) -> ObjectReference {
        use kube::Resource;
        ObjectReference {
            api_version: Some(D::Cluster::api_version(&()).into()),
            kind: Some(D::Cluster::kind(&()).into()),
            namespace: Some(namespace.to_owned()),
            name: Some(self.name.clone()),
            uid: Some(self.uid.clone()),
            ..ObjectReference::default()
        }
    }
}

/// What the Jobs of one cluster are made from.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Its `spec.backup`.
    pub settings: Option<Lenient<Settings>>,
    /// The host name of each member, by ordinal.
    pub members: Vec<String>,
    /// The engine that its spec names, if that has been seen to run.
    pub engine: Option<EngineVersion>,
    /// A pod whose one container runs the agent's task, and can make transfers with the members.
    pub pod: PodSpec,
    /// How a backup is staged. It is `None` if the cluster does not keep its data on claims.
    pub staging: Option<Staging>,
}

/// How the data of one cluster is rebuilt beside it.
#[derive(Clone, Debug, Default)]
pub struct Staging {
    /// The engine's image.
    pub image: String,
    /// The scratch claim.
    pub claim: PersistentVolumeClaimSpec,
    /// Where the pod's container needs the scratch claim.
    pub mount_path: &'static str,
    /// Like [`Target::pod`], with the engine's tools.
    pub pod: PodSpec,
}
