//! Checks a Restore before anything is done for it, and finds where its backup and its logs are.

use itertools::Itertools;
use quorate_backup::{Failure, Reason, Service};
use quorate_common::{FieldError, FieldErrors};

use crate::{
    Staging, Target,
    crd::{
        BackupSource, BackupState, BackupStatus, Checked, InstallStep, JobPod, Location, RestoreRequest, Settings,
        invalid,
    },
    jobs::kept_name,
    pods::is_for_one_pod,
    surroundings::Cluster,
};

/// The CRD's rule that a Restore has one source, with its message.
pub const ONE_SOURCE: (&str, &str) = (
    "(has(self.backupName) && self.backupName != '') != has(self.backupSource)",
    "give either backupName or backupSource",
);

/// Checks what needs no other resource.
pub(crate) fn check_spec(request: &RestoreRequest) -> Result<(), Vec<FieldError>> {
    let mut errors = FieldErrors::default();
    let sources = [!request.backup_name.is_empty(), request.backup_source.is_some(), !request.from_pod.is_empty()];
    errors.require(sources.into_iter().filter(|is_given| *is_given).count() == 1, "spec", ONE_SOURCE.1);
    request.resources.iter().for_each(|resources| errors.resources(resources, "spec.resources"));
    errors.or(())?;
    request.pitr.map_or(Ok(()), |pitr| pitr.target().map(drop).map_err(|error| vec![error]))
}

/// Returns what the Restore is to read, or `None` while its Backup is unfinished.
pub(super) fn check(
    request: &RestoreRequest,
    cluster: &Cluster,
    target: &Target,
    backup: Option<&BackupStatus>,
) -> Result<Option<Checked>, Failure> {
    let staging = target.staging()?;
    let settings = cluster.settings();
    let (location, pod) = match request.backup_source {
        Some(source) => from_source(source, settings, "spec.backupSource").map_err(invalid)?,
        None if !request.from_pod.is_empty() => (from_pod(request.from_pod, cluster, staging)?, settings.job_pod(None)),
        None => {
            let Some(backup) = finished(request.backup_name, backup)? else { return Ok(None) };
            backup.engine.iter().zip(&target.engine).try_for_each(|(source, own)| source.require_same_series(own))?;
            (backup.location.clone(), pod_for(backup, settings))
        }
    };
    let logs = match request.pitr.map(|pitr| &pitr.backup_source) {
        None => None,
        Some(Some(source)) => Some(from_source(source, settings, "spec.pitr.backupSource").map_err(invalid)?.0),
        Some(None) => settings.log_storage().or_else(|| backup?.logs.as_deref().cloned()),
    };
    if request.pitr.is_some() && logs.as_ref().unwrap_or(&location).recorded_place()?.service == Service::Volume {
        return Err(invalid(vec![FieldError::new(
            "spec.pitr.backupSource",
            "name the s3 or azure storage of the logs",
        )]));
    }
    Ok(Some(Checked { cluster_uid: cluster.view.uid.clone(), backup: location, logs, pod }))
}

/// Returns the claim with the data of the member that a Restore names.
fn from_pod(pod: &str, cluster: &Cluster, staging: &Staging) -> Result<Location, Failure> {
    if is_for_one_pod(&staging.claim) {
        let message = "the members' claims are ReadWriteOncePod, so no Job can read one; restore a backup";
        return Err(Failure::new(Reason::Incompatible, message));
    }
    let volume = staging.volumes.iter().find(|volume| volume.pod == pod).ok_or_else(|| {
        let members = staging.volumes.iter().map(|volume| &volume.pod).join(", ");
        invalid(vec![FieldError::new("spec.fromPod", format!("{pod:?} is not a member; name one of {members}"))])
    })?;
    // An earlier Restore that is stuck has replaced the first member's claim, and has only its copy left.
    let is_first = staging.volumes.first().is_some_and(|first| first.pod == pod);
    Ok(match cluster.view.status.record.installing().filter(|it| is_first && it.step == InstallStep::Loading) {
        Some(earlier) => Location::of_claim(&kept_name(&earlier.name, &earlier.uid)),
        None => Location::of_claim(&volume.claim),
    })
}

fn finished<'a>(name: &str, backup: Option<&'a BackupStatus>) -> Result<Option<&'a BackupStatus>, Failure> {
    let (reason, why) = match backup {
        Some(backup) if backup.is_ours_and_whole() => return Ok(Some(backup)),
        Some(backup) if !backup.is_finished() => return Ok(None),
        Some(BackupStatus { state: Some(BackupState::Failed), .. }) => (Reason::BackupNotFound, "has failed"),
        Some(_) => (Reason::UnknownFormat, "was taken by another operator, whose format Quorate does not read"),
        None => (Reason::BackupNotFound, "does not exist in this namespace, or is being deleted"),
    };
    Err(Failure::new(reason, format!("Backup {name} {why}")))
}

/// Returns the choices for the Jobs. The cluster's own storage of that name is preferred, since the Backup may be of
/// another cluster or from before an edit.
fn pod_for(backup: &BackupStatus, settings: &Settings) -> JobPod {
    match (settings.storage(&backup.storage_name, "", "claim"), backup.pod.as_deref()) {
        (Err(_), Some(recorded)) => recorded.clone(),
        (storage, _) => settings.job_pod(storage.ok().map(|(storage, _)| storage)),
    }
}

/// Resolves a `backupSource`. With no destination, it means the top folder of its storage.
fn from_source(source: &BackupSource, settings: &Settings, at: &str) -> Result<(Location, JobPod), Vec<FieldError>> {
    let mut location = source.location.clone();
    let is_inline = location.access.s3.is_some() || location.access.azure.is_some();
    let storage = settings.storage(&source.storage_name, &format!("{at}.storageName"), "claim");
    let top = match (&location.access.s3, &location.access.azure) {
        (Some(s3), _) => format!("s3://{}", s3.bucket.trim()),
        (_, Some(azure)) => format!("azure://{}", azure.container.trim()),
        _ => storage.as_ref().map(|(_, (root, _))| root.destination.clone()).unwrap_or_default(),
    };
    if !is_inline && !source.storage_name.is_empty() {
        let own_key = std::mem::take(&mut location.access.encryption_secret);
        location.access = storage.clone()?.1.0.access;
        if !own_key.is_empty() {
            location.access.encryption_secret = own_key;
        }
    }
    if location.destination.trim().is_empty() {
        location.destination = top;
    }
    let place = location.place(at, &format!("{at}.destination"))?;
    let has_section = match place.service {
        Service::S3 { .. } => location.access.s3.is_some(),
        Service::Azure { .. } => location.access.azure.is_some(),
        Service::Volume => true,
    };
    if !has_section {
        return Err(vec![FieldError::new(
            at,
            "give a storageName, or the section s3 or azure, that fits the destination",
        )]);
    }
    Ok((location.at(&place), settings.job_pod(storage.ok().map(|(storage, _)| storage))))
}
