//! What an operator tells the shared controllers about its resources and pods.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ObjectReference, PersistentVolumeClaimSpec, PodSpec, ResourceRequirements};
use kube::{
    api::ObjectMeta,
    core::object::{HasSpec, HasStatus},
};
use quorate_backup::{EngineVersion, Failure, Reason};
use quorate_common::{CustomResource, FieldError, Lenient, Stored};
use serde::Serialize;

use crate::crd::{BackupStatus, ClusterStatus, RestoreRequest, RestoreStatus, Settings, invalid};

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
    /// How a staged copy gets into a cluster.
    const INSTALLER: Installer;
    /// Whether its clusters can archive logs. Only then does the operator need rights to Deployments.
    const HAS_LOGS: bool = false;

    /// Returns further labels that the pods of a cluster's Jobs need.
    fn job_labels(_cluster: &str) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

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

/// What brings a staged copy into a cluster, once its Restore is committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Installer {
    /// Every member stops, and then the agent of the first pulls the copy.
    FirstMember,
    /// Every member stops, and then a Job pulls the copy into a new claim of the first.
    PullJob,
    /// A Job loads the copy into the running cluster, which must be ready and empty.
    LoadJob,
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
    /// Whether it takes writes, or may do so for all that is known.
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
    /// For each member, a pod that sends its files, if the members' agents do not. The Job that takes a backup gets
    /// their addresses in place of [`Self::members`].
    pub senders: Vec<PodSpec>,
    /// Why it can be neither backed up nor restored.
    pub mistakes: Vec<FieldError>,
    /// Why no backup of it can be taken.
    pub obstacle: Option<Failure>,
    /// The field by which it is encrypted at rest, if it is. Its backups must then be encrypted too.
    pub encrypted_by: Option<&'static str>,
    /// How a backup is staged. It is `None` if the cluster does not keep its data on claims.
    pub staging: Option<Staging>,
}

impl Target {
    /// Returns how a backup is staged, or why that cannot be done.
    pub(crate) fn staging(&self) -> Result<&Staging, Failure> {
        self.require_no_mistakes()?;
        let message = "the cluster does not keep its data on claims, which a restore needs";
        self.staging.as_ref().ok_or_else(|| Failure::new(Reason::Incompatible, message))
    }

    pub(crate) fn require_no_mistakes(&self) -> Result<(), Failure> {
        if self.mistakes.is_empty() { Ok(()) } else { Err(invalid(self.mistakes.clone())) }
    }
}

/// How the data of one cluster is rebuilt beside it.
#[derive(Clone, Debug, Default)]
pub struct Staging {
    /// The engine's image, and whatever else decides what is staged. A copy that was made by another recipe is staged
    /// again.
    pub recipe: String,
    /// The scratch claim.
    pub claim: PersistentVolumeClaimSpec,
    /// Where the pod's container needs the scratch claim.
    pub mount_path: &'static str,
    /// Like [`Target::pod`], with the engine's tools.
    pub pod: PodSpec,
    /// The requests and limits of a verification, if it needs more than that pod's.
    pub checking_resources: Option<ResourceRequirements>,
    /// The pod of [`Installer::PullJob`], which has the first member's user and placement.
    pub puller: PodSpec,
    /// The members from whose volumes the cluster can be restored, by ordinal.
    pub volumes: Vec<MemberVolume>,
}

/// The claim that holds a member's data.
#[derive(Clone, Debug)]
pub struct MemberVolume {
    /// The member's pod.
    pub pod: String,
    /// The claim's name.
    pub claim: String,
    /// Whether that pod has a machine. Another pod can then mount the claim only there.
    pub is_mounted: bool,
}
