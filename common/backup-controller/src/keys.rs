//! The labels, annotations, finalizers and condition types of backups. They are stored in users' clusters, so none may
//! change.

/// A label of every Job, pod and claim. Its value is the operator's own, so that the operator's watches include them.
pub(crate) const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub(crate) const COMPONENT: &str = "app.kubernetes.io/component";
pub(crate) const COMPONENT_VALUE: &str = "backup";
/// A label of pods and of the Backups that the operator makes: the cluster's name.
pub(crate) const CLUSTER: &str = "quorate.dev/backup-cluster";
/// Labels of a Job, its pod and its claims: the name of the Backup or Restore.
pub(crate) const BACKUP: &str = "quorate.dev/backup";
pub(crate) const RESTORE: &str = "quorate.dev/restore";
/// A label of the same objects: the UID of the Backup or Restore. Unlike an owner reference, a pod has it too.
pub(crate) const OWNER_UID: &str = "quorate.dev/owner-uid";
/// A label of a Job that runs beside another: the name of that one.
pub(crate) const BESIDE: &str = "quorate.dev/beside";
/// A label of the collector: the cluster's name.
pub(crate) const COLLECTOR: &str = "quorate.dev/collector";
/// A label of a scheduled Backup: the schedule's name.
pub(crate) const SCHEDULE: &str = "quorate.dev/schedule";
/// A label of a Backup that was taken to lead into the archived logs: the number at which they start.
pub(crate) const LOGS_AFTER: &str = "quorate.dev/logs-after";

/// An annotation by which a Backup's verification is requested. Each new value is a new request.
pub(crate) const VERIFY: &str = "quorate.dev/verify";
/// An annotation of a Restore that lets it cross a gap in the logs.
pub(crate) const UNSAFE_PITR: &str = "percona.com/unsafe-pitr";
/// An annotation of a Job: a digest of the pod template that it was created with.
pub(crate) const TEMPLATE_HASH: &str = "quorate.dev/template-hash";
/// An annotation of a scratch claim: the recipe by which it is filled.
pub(crate) const STAGING_RECIPE: &str = "quorate.dev/staging-recipe";

/// The finalizer that holds a Backup or a Restore while the operator needs it.
pub(crate) const IN_USE: &str = "quorate.dev/in-use";
/// The finalizer by which the deletion of a Backup also deletes its data.
pub(crate) const DELETE_BACKUP: &str = "quorate.dev/delete-backup";
/// [`DELETE_BACKUP`] and Percona's names for it.
pub(crate) const DELETE_FINALIZERS: [&str; 3] = [DELETE_BACKUP, "percona.com/delete-backup", "delete-s3-backup"];

/// The condition of a cluster that says whether its backups are as its spec asks.
pub(crate) const BACKUP_HEALTHY: &str = "BackupHealthy";
/// The condition of a Backup that a restore of it has been tried.
pub(crate) const VERIFIED: &str = "Verified";
/// The condition of a Backup that the archived logs lead from it to the present.
pub(crate) const PITR_READY: &str = "PITRReady";
