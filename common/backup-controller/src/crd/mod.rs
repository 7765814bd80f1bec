//! The fields that all operators' resources have for backups. Doc comments here are what `kubectl explain` shows.

mod backup;
mod cluster;
mod location;
pub mod native;
mod restore;
mod settings;
mod storage;

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_backup::{Failure, Reason};
use quorate_common::{CustomResource, FieldError, conditions, schema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use backup::{BackupState, BackupStatus};
pub use cluster::{
    Archive, ClusterStatus, Holder, HolderKind, InstallStep, Installation, Named, NewClaim, Record, Slots, Window,
};
pub use location::{Access, Location};
pub(crate) use restore::Checked;
pub use restore::{BackupSource, Pitr, RestoreRequest, RestoreState, RestoreStatus};
pub use settings::Settings;
pub(crate) use settings::{Limits, Logs, PATH, Schedule};
pub(crate) use storage::{JobPod, Storage};

/// The fields that the operator does not know, and so does not act on.
pub type Others = BTreeMap<String, serde_json::Value>;

/// The CRD's rule that a Backup names a storage, with its message.
pub const HAS_STORAGE: (&str, &str) =
    ("has(self.storageName) && self.storageName != ''", "name one of the cluster's storages in storageName");

/// The longest name of a Backup or a Restore. It becomes a label's value.
const MAX_NAME_LENGTH: usize = 63;
const NAME_REMEDY: &str = "must be at most 63 characters, because it labels the Jobs";

/// Returns the CRD of a Backup or Restore kind, with `rules` on its spec beside those that all such kinds have.
pub fn definition<K: CustomResource>(rules: &[(&str, &str)]) -> CustomResourceDefinition {
    let (name, remedy) =
        (format!("size(self.metadata.name) <= {MAX_NAME_LENGTH}"), format!("metadata.name {NAME_REMEDY}"));
    let mut all: Vec<(&[&str], _, _)> = vec![
        (&[], &*name, &*remedy),
        (&["spec"], "self == oldSelf", "the spec cannot change; create another resource"),
    ];
    all.extend(rules.iter().map(|(rule, remedy)| (&["spec"][..], *rule, *remedy)));
    schema::with_rules::<K>(&all)
}

/// Repeats the CRD's rule on a name, because the installed CRD may be the original operator's.
pub(crate) fn check_name(name: &str) -> Result<(), Failure> {
    if name.len() <= MAX_NAME_LENGTH {
        Ok(())
    } else {
        Err(invalid(vec![FieldError::new("metadata.name", NAME_REMEDY)]))
    }
}

pub(crate) fn invalid(errors: Vec<FieldError>) -> Failure {
    Failure::new(Reason::InvalidSpec, conditions::join(errors))
}

/// What a Job is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Purpose {
    Take,
    Verify,
    Delete,
    Stage,
    Serve,
    Load,
}

/// The Jobs of a Backup or a Restore.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct JobRecord {
    /// The Job that is running or due.
    pub job: Option<CurrentJob>,
    /// How many Jobs there have been. It makes each name new.
    #[schemars(with = "Option<i32>")]
    pub job_count: Option<u32>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CurrentJob {
    /// The Job's name.
    pub name: String,
    /// What it does.
    pub purpose: Purpose,
    /// When the first Job with this purpose was due.
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// How many of those have failed.
    #[schemars(with = "i32")]
    pub failures: u32,
    /// Why the last of those failed.
    pub last_failure: Option<Failure>,
    /// When this one may start.
    #[schemars(with = "Option<String>")]
    pub not_before: Option<Timestamp>,
}
