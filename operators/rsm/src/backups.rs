//! Describes this operator's resources to the shared controllers of Backups and Restores.

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PodSpec};
use kube::{ResourceExt, api::ObjectMeta};
use quorate_backup_controller::{
    ClusterView, Database, Installer, Target,
    crd::{self as shared, RestoreRequest, native::BackupFields},
    pods,
};
use quorate_common::{FieldError, FieldErrors, Lenient, conditions, health::PROGRESSING, names};

use crate::{
    Settings,
    crd::{
        Action, BackupSettings, BackupSpec, ReplicatedStateMachine, ReplicatedStateMachineBackup,
        ReplicatedStateMachineRestore, RestoreSpec, Spec,
    },
    keys,
    observe::Rsm,
    resources::{self, probe::AGENT},
    status,
    validate::{self, check_command, remedy},
};

pub(crate) struct StateMachines(pub Settings);

impl Database for StateMachines {
    type Cluster = ReplicatedStateMachine;
    type Backup = ReplicatedStateMachineBackup;
    type Restore = ReplicatedStateMachineRestore;

    const MANAGED_BY: &'static str = keys::BACKUPS_MANAGED_BY;
    const INSTALLER: Installer = Installer::PullJob;

    fn backup_request(spec: &BackupSpec) -> (&str, &str) {
        (&spec.fields.cluster_name, &spec.fields.storage_name)
    }

    fn restore_request(spec: &RestoreSpec) -> RestoreRequest<'_> {
        RestoreRequest { from_pod: spec.from_pod.trim(), ..spec.fields.request() }
    }

    fn new_backup(metadata: ObjectMeta, cluster: &str, storage: &str) -> ReplicatedStateMachineBackup {
        let fields = BackupFields { cluster_name: cluster.to_owned(), storage_name: storage.to_owned() };
        ReplicatedStateMachineBackup { metadata, spec: BackupSpec { fields }, status: None }
    }

    fn view(rsm: &Rsm) -> Option<ClusterView> {
        let (status, uid) = (rsm.status.as_ref().ok()?, rsm.uid()?);
        let record = &status.backup.record;
        let progress = record.installing().and(conditions::find(&status.conditions, PROGRESSING));
        Some(ClusterView {
            name: rsm.name_any(),
            history: Some(record.history(&uid).to_owned()),
            uid,
            is_paused: rsm.spec.as_ref().is_ok_and(Spec::is_halted),
            is_available: status::may_have_quorum(status),
            progress: progress.map(|it| it.message.clone()),
            status: status.backup.clone(),
        })
    }

    fn target(&self, rsm: &Rsm) -> Option<Target> {
        Some(resources::backups::target(&validate::group(rsm, &self.0).ok()?, rsm.status.as_ref().ok()?))
    }

    fn agent_pod(&self) -> PodSpec {
        let image_pull_secrets = self.0.hosting.pull_secrets_after(&[]);
        PodSpec { containers: vec![pods::agent(&self.0.agent_image, AGENT)], image_pull_secrets, ..PodSpec::default() }
    }
}

/// The checked actions of `spec.backup`.
pub(crate) struct Actions<'a> {
    pub format: &'a str,
    /// The image of all three.
    pub image: &'a str,
    pub backup: &'a Action,
    pub restore: &'a Action,
    pub verify: Option<&'a Action>,
    /// The template of the claim that holds the data, if there is any.
    pub volume: Option<&'a PersistentVolumeClaim>,
}

impl Actions<'_> {
    /// Names what decides whether a staged copy fits the claims of the template `volume`.
    pub(crate) fn recipe(&self, volume: &PersistentVolumeClaim) -> String {
        format!("{}, {}, {}", self.image, self.format, volume.name_any())
    }
}

impl Spec {
    /// Whether the group is paused or stopped.
    pub(crate) fn is_halted(&self) -> bool {
        self.paused || self.replicas == 0
    }

    pub(crate) fn backup_settings(&self) -> Option<&Lenient<shared::Settings>> {
        self.backup.as_ref().map(|backup| &backup.shared)
    }

    /// Checks the actions. A mistake in them stops only the backups and the restores, and never the group.
    pub(crate) fn backup_actions(&self) -> Result<Actions<'_>, Vec<FieldError>> {
        let Some(
            backup @ BackupSettings {
                format: Some(format),
                backup_action: Some(take),
                restore_action: Some(restore),
                ..
            },
        ) = self.backup.as_deref()
        else {
            return Err(vec![FieldError::new("spec.backup", remedy::BACKUP)]);
        };
        let mut errors = FieldErrors::default();
        let remedy = "give a name of up to 63 letters, digits and inner dashes, dots or underscores";
        errors.require(!format.is_empty() && names::is_label_value(format), "spec.backup.format", remedy);
        let image = backup.actions().find_map(|(_, action)| action.image()).unwrap_or(self.engine_image());
        for (field, action) in backup.actions() {
            check_command(action, &format!("spec.backup.{field}"), &mut errors);
            let remedy = format!("the three actions run in one container; give {image}, or leave it out");
            errors.require(action.image().is_none_or(|it| it == image), format!("spec.backup.{field}.image"), remedy);
        }
        let name = backup.volume_name.as_ref().filter(|name| !name.is_empty());
        let volume = self.volume_claim_templates.iter().find(|it| name.is_none() || it.metadata.name.as_ref() == name);
        let remedy = "name one of spec.volumeClaimTemplates";
        errors.require(volume.is_some() || name.is_none(), "spec.backup.volumeName", remedy);
        errors.or(Actions { format, image, backup: take, restore, verify: backup.verify_action.as_ref(), volume })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use crate::fixtures::spec;

    #[rstest]
    #[case::no_restore("restoreAction: null", "spec.backup: give format")]
    #[case::format("format: a b", "spec.backup.format")]
    #[case::blank("verifyAction: {command: [' ']}", "spec.backup.verifyAction.command")]
    #[case::two_images("verifyAction: {image: other, command: [c]}", "spec.backup.verifyAction.image")]
    #[case::volume("volumeName: missing", "spec.backup.volumeName")]
    fn a_mistake_in_the_actions_names_its_field(#[case] change: &str, #[case] expected: &str) {
        let sound = "{format: f, backupAction: {command: [a]}, restoreAction: {image: tools, command: [b]}}";
        assert_eq!(spec(&format!("spec: {{backup: {sound}}}")).backup_actions().unwrap().image, "tools");
        let mut backup: serde_json::Value = crate::fixtures::yaml(sound);
        json_patch::merge(&mut backup, &crate::fixtures::yaml(change));
        let errors = spec(&format!("spec: {{backup: {backup}}}")).backup_actions().err().unwrap();
        assert!(matches!(&errors[..], [only] if only.to_string().starts_with(expected)), "{errors:?}");
    }
}
