//! Describes this operator's resources to the shared controllers of Backups and Restores.

use k8s_openapi::api::core::v1::PodSpec;
use kube::{ResourceExt, api::ObjectMeta};
use quorate_backup_controller::{ClusterView, Database, Installer, Target, crd::RestoreRequest};
use quorate_common::{conditions, health};

use crate::{
    Settings,
    crd::{BackupSpec, PerconaXtraDBCluster, PerconaXtraDBClusterBackup, PerconaXtraDBClusterRestore, RestoreSpec},
    engine::engine_version,
    keys,
    observe::Pxc,
    resources, validate,
};

pub(crate) struct Galera(pub Settings);

impl Database for Galera {
    type Cluster = PerconaXtraDBCluster;
    type Backup = PerconaXtraDBClusterBackup;
    type Restore = PerconaXtraDBClusterRestore;

    const MANAGED_BY: &'static str = keys::MANAGED_BY_VALUE;
    const INSTALLER: Installer = Installer::FirstMember;
    const HAS_LOGS: bool = true;

    fn backup_request(spec: &BackupSpec) -> (&str, &str) {
        (&spec.pxc_cluster, &spec.storage_name)
    }

    fn restore_request(spec: &RestoreSpec) -> RestoreRequest<'_> {
        RestoreRequest {
            cluster: &spec.pxc_cluster,
            backup_name: &spec.backup_name,
            backup_source: spec.backup_source.as_ref(),
            from_pod: "",
            pitr: spec.pitr.as_ref(),
            resources: spec.resources.as_ref(),
        }
    }

    fn ignored_fields(backup: Option<&BackupSpec>, restore: Option<&RestoreSpec>) -> Option<&'static str> {
        let options = backup
            .and_then(|it| it.container_options.as_ref())
            .or(restore.and_then(|it| it.container_options.as_ref()));
        options.map(|_| "spec.containerOptions")
    }

    fn new_backup(metadata: ObjectMeta, cluster: &str, storage: &str) -> PerconaXtraDBClusterBackup {
        let spec =
            BackupSpec { pxc_cluster: cluster.to_owned(), storage_name: storage.to_owned(), container_options: None };
        PerconaXtraDBClusterBackup { metadata, spec, status: None }
    }

    fn view(pxc: &Pxc) -> Option<ClusterView> {
        let status = pxc.status.as_ref().ok()?;
        Some(ClusterView {
            name: pxc.name_any(),
            uid: pxc.uid()?,
            history: status.galera.uuid.clone(),
            is_paused: pxc.spec.as_ref().is_ok_and(|spec| spec.pause),
            is_available: conditions::find(&status.conditions, health::AVAILABLE).is_some_and(|it| it.is_true()),
            progress: status.backup.record.installing().and(status.message.first().cloned()),
            status: status.backup.clone(),
        })
    }

    fn target(&self, pxc: &Pxc) -> Option<Target> {
        let cluster = validate::cluster(pxc, &self.0, self.0.hosting.platform()).ok()?;
        let seen =
            pxc.status.as_ref().ok().map(|status| &status.pxc).filter(|it| it.image == cluster.database.section.image);
        Some(Target { engine: seen.map(|it| engine_version(&it.version)), ..resources::backup_target(&cluster) })
    }

    fn agent_pod(&self) -> PodSpec {
        resources::agent_pod(&self.0)
    }
}
