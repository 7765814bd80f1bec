//! Describes this operator's resources to the shared controllers of Backups and Restores.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PodSpec;
use kube::{ResourceExt, api::ObjectMeta};
use quorate_backup::{Failure, Reason};
use quorate_backup_controller::{
    ClusterView, Database, Installer, Target,
    crd::{RestoreRequest, native::BackupFields},
    pods,
};
use quorate_common::{conditions, health::AVAILABLE, parts::pairs};

use crate::{
    Settings,
    crd::{BackupSpec, Ndb, NdbCluster, NdbClusterBackup, NdbClusterRestore, RestoreSpec, Spec, Status},
    engine::NodeType,
    keys, layout,
    names::Names,
    parameters,
    resources::{self, Cluster},
    snapshot::Snapshot,
    status,
};

pub(crate) struct NdbClusters(pub Settings);

impl Database for NdbClusters {
    type Cluster = NdbCluster;
    type Backup = NdbClusterBackup;
    type Restore = NdbClusterRestore;

    const MANAGED_BY: &'static str = keys::BACKUPS_MANAGED_BY;
    const INSTALLER: Installer = Installer::LoadJob;

    /// The NetworkPolicy lets only pods with this label reach the management and data nodes.
    fn job_labels(cluster: &str) -> BTreeMap<String, String> {
        pairs([(keys::CLIENT, cluster)])
    }

    fn backup_request(spec: &BackupSpec) -> (&str, &str) {
        (&spec.fields.cluster_name, &spec.fields.storage_name)
    }

    fn restore_request(spec: &RestoreSpec) -> RestoreRequest<'_> {
        spec.fields.request()
    }

    fn new_backup(metadata: ObjectMeta, cluster: &str, storage: &str) -> NdbClusterBackup {
        let fields = BackupFields { cluster_name: cluster.to_owned(), storage_name: storage.to_owned() };
        NdbClusterBackup { metadata, spec: BackupSpec { fields }, status: None }
    }

    fn view(ndb: &Ndb) -> Option<ClusterView> {
        let (status, uid) = (ndb.status.as_ref().ok()?, ndb.uid()?);
        Some(ClusterView {
            name: ndb.name_any(),
            history: Some(status.backup.record.history(&uid).to_owned()),
            uid,
            is_available: conditions::holds(&status.conditions, AVAILABLE),
            status: status.backup.clone(),
            ..ClusterView::default()
        })
    }

    /// The Jobs are made from the snapshot, because that is what runs.
    fn target(&self, ndb: &Ndb) -> Option<Target> {
        let (spec, status, names) = (ndb.spec.as_ref().ok()?, ndb.status.as_ref().ok()?, Names::of(ndb));
        let snapshot: Snapshot = serde_json::from_str(status.snapshot.as_ref()?).ok()?;
        Some(Target {
            settings: spec.backup.as_deref().cloned(),
            obstacle: obstacle(&snapshot.spec, status).map(|why| Failure::new(Reason::Incompatible, why)),
            encrypted_by: snapshot.spec.tde_secret_name.as_ref().map(|_| "spec.tdeSecretName"),
            ..resources::jobs(&Cluster::new(&names, &snapshot), &self.0.agent_image)
        })
    }

    fn agent_pod(&self) -> PodSpec {
        let containers = vec![pods::agent(&self.0.agent_image, layout::AGENT_SOURCE)];
        PodSpec { containers, image_pull_secrets: self.0.hosting.pull_secrets_after(&[]), ..PodSpec::default() }
    }
}

/// Returns why no other pod could read the files that the data nodes write for a backup.
fn obstacle(spec: &Spec, status: &Status) -> Option<String> {
    let is_set = |name: &&str| parameters::normalised(&spec.data_node.config, name).is_some();
    if let Some(name) = ["Diskless", "BackupDataDir", "FileSystemPath"].into_iter().find(is_set) {
        return Some(format!("with spec.dataNode.config.{name}, the data nodes write no backup where a Job finds it"));
    }
    let why = match spec.claim(NodeType::Data) {
        Some(claim) if pods::is_for_one_pod(claim) => {
            "the data nodes' claims are ReadWriteOncePod, so no Job can read them"
        }
        None if status::shows_empty_dirs(status) => {
            "the data nodes have no claims, from which a Job would read a backup"
        }
        _ => return None,
    };
    Some(format!("{why}; use mysqldump"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::{resource, yaml};

    #[rstest]
    #[case::usual("", "Claims", None)]
    #[case::empty_dirs("", "EphemeralStorage", Some("no claims"))]
    #[case::only_the_servers("dataNode: {pvcSpec: {}}", "EmptyDir", None)]
    #[case::one_pod("dataNode: {pvcSpec: {accessModes: [ReadWriteOncePod]}}", "Claims", Some("ReadWriteOncePod"))]
    #[case::elsewhere("dataNode: {config: {backupdatadir: /tmp}}", "Claims", Some("config.BackupDataDir"))]
    fn a_backup_needs_claims_that_a_job_can_read(
        #[case] spec: &str,
        #[case] durable: &str,
        #[case] expected: Option<&str>,
    ) {
        let status = yaml(&format!("conditions: [{{type: Durable, status: 'False', reason: {durable}, message: m}}]"));
        let found = obstacle(&resource(&format!("spec: {{{spec}}}")).spec.unwrap(), &status);
        assert_eq!(found.is_some(), expected.is_some(), "{found:?}");
        assert!(found.unwrap_or_default().contains(expected.unwrap_or_default()));
    }
}
