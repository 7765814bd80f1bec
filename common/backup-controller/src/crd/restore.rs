//! The shared fields of a Restore.

use std::net::IpAddr;

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use k8s_openapi::api::core::v1::ResourceRequirements;
use quorate_backup::{Reason, RestoredTo, logs::Target};
use quorate_common::{
    FieldError,
    schema::{opaque, open},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use super::{JobPod, JobRecord, Location};

const PITR_TYPES: &[&str] = &["latest", "date", "transaction", "skip"];

/// What a Restore asks for.
#[derive(Clone, Copy, Default)]
pub struct RestoreRequest<'a> {
    /// The cluster whose data is replaced.
    pub cluster: &'a str,
    /// The Backup to restore. It is empty if there is a `backup_source`.
    pub backup_name: &'a str,
    /// The stored backup to restore.
    pub backup_source: Option<&'a BackupSource>,
    /// The member to restore from. It is empty if there is a backup.
    pub from_pod: &'a str,
    /// The logs to apply.
    pub pitr: Option<&'a Pitr>,
    /// The requests and limits of the Jobs.
    pub resources: Option<&'a ResourceRequirements>,
}

/// A place in a storage. The status of a Backup can be copied here.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub struct BackupSource {
    /// One of the cluster's storages. The fields s3 and azure take its place.
    pub(crate) storage_name: String,

    #[serde(flatten)]
    pub(crate) location: Location,
}

/// A point after the backup, which is reached by applying archived logs.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub struct Pitr {
    /// latest; date or transaction, which stop before that; or skip, which leaves transactions out of the latest.
    #[serde(rename = "type")]
    #[schemars(extend("enum" = PITR_TYPES))]
    pub(crate) type_: String,

    /// For the type date: `YYYY-MM-DD hh:mm:ss` in UTC, or RFC 3339.
    pub(crate) date: String,

    /// For the types transaction and skip: `<history>:<number>`. For skip, the number may be a range `a-b`.
    pub(crate) gtid: String,

    /// The storage that holds the logs. By default that of the cluster's own pitr, or else the backup's.
    pub(crate) backup_source: Option<BackupSource>,
}

impl Pitr {
    pub(crate) fn target(&self) -> Result<Target, FieldError> {
        let bad = |field, remedy| FieldError::new(format!("spec.pitr.{field}"), remedy);
        // A date beside the type latest is most likely a mistake, and the restore would go past that date.
        for (field, value, types) in [("date", &self.date, &PITR_TYPES[1..2]), ("gtid", &self.gtid, &PITR_TYPES[2..])] {
            if !value.trim().is_empty() && !types.contains(&&*self.type_) {
                return Err(bad(
                    field,
                    format!("goes only with the type {}; remove it, or change the type", types.join(" or ")),
                ));
            }
        }
        match (self.type_.as_str(), gtids(&self.gtid)) {
            ("latest", _) => Ok(Target::Latest),
            ("date", _) => {
                let remedy = "give a time in UTC such as \"2030-01-31 23:59:00\", or one in RFC 3339";
                date(self.date.trim()).map(Target::Date).ok_or_else(|| bad("date", remedy.to_owned()))
            }
            ("transaction", Some((history, number, last))) if number == last => Ok(Target::Before { history, number }),
            ("transaction", _) => Err(bad("gtid", "give <history>:<number>".to_owned())),
            ("skip", Some((history, first, last))) => Ok(Target::Skip { history, first, last }),
            ("skip", None) => Err(bad("gtid", "give <history>:<number>, or <history>:<first>-<last>".to_owned())),
            _ => Err(bad("type", format!("must be one of {}", PITR_TYPES.join(", ")))),
        }
    }
}

fn date(text: &str) -> Option<Timestamp> {
    // A day alone would mean its first second, which is seldom what is meant.
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok().filter(|_| text.contains(':'))?).ok();
    text.parse().ok().or_else(in_utc)
}

fn gtids(text: &str) -> Option<(String, u64, u64)> {
    let (history, numbers) = text.trim().split_once(':').filter(|(history, _)| !history.is_empty())?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    (first <= last).then(|| (history.to_ascii_lowercase(), first, last))
}

/// How far the restore has come.
#[skip_serializing_none]
#[apply(String => #[serde(skip_serializing_if = "String::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RestoreStatus {
    /// Its step. The cluster is untouched until Stopping Cluster.
    pub(crate) state: Option<RestoreState>,
    /// Why it failed, in one word.
    pub(crate) reason: Option<Reason>,
    /// What it waits for, or why it failed.
    pub(crate) comments: String,
    /// The fields of the spec that are not acted on.
    pub(crate) ignored: Option<String>,
    /// The generation of the spec that this describes.
    pub(crate) observed_generation: Option<i64>,
    /// When the staging began.
    #[schemars(with = "Option<String>")]
    pub(crate) started: Option<Timestamp>,
    /// When the cluster gave up its own data.
    #[schemars(with = "Option<String>")]
    pub(crate) committed: Option<Timestamp>,
    /// When it succeeded or failed.
    #[schemars(with = "Option<String>")]
    pub(crate) completed: Option<Timestamp>,
    /// The point that the restored data has reached.
    pub(crate) restored_to: Option<RestoredTo>,

    /// What the check has found: the cluster, and where the backup and its logs are.
    #[schemars(schema_with = "opaque")]
    pub(crate) source: Option<Box<Checked>>,
    /// The image and the settings that have staged the data, while the staged copy is whole.
    pub(crate) staged_with: Option<String>,
    /// The address from which the first member pulls the staged copy.
    #[schemars(with = "Option<String>")]
    pub(crate) served_at: Option<IpAddr>,
    /// The UID of the claim into which a Job pulls the staged copy.
    pub(crate) fills: Option<String>,
    /// Whether a Job has brought the staged copy into that claim, or into the running cluster.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) installed: bool,
    /// What the backup has and the cluster could not be given.
    pub(crate) omission: Option<String>,
    #[serde(flatten)]
    pub(crate) jobs: JobRecord,
}

/// The result of a Restore's check. It is recorded, so that later edits of other resources do not change the Restore.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Checked {
    pub cluster_uid: String,
    pub backup: Location,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<Location>,
    pub pod: JobPod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "descriptions would change the schema")]
pub enum RestoreState {
    // Percona's operator begins with an empty state.
    #[serde(alias = "")]
    Starting,
    Restoring,
    #[serde(rename = "Point-in-time recovering")]
    Replaying,
    #[serde(rename = "Stopping Cluster")]
    StoppingCluster,
    #[serde(rename = "Starting Cluster")]
    StartingCluster,
    Succeeded,
    Failed,
}

impl RestoreStatus {
    pub(crate) fn is_finished(&self) -> bool {
        matches!(self.state, Some(RestoreState::Succeeded | RestoreState::Failed))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn target(fields: &str) -> Result<Target, String> {
        serde_saphyr::from_str::<Pitr>(&format!("{{{fields}}}")).unwrap().target().map_err(|error| error.to_string())
    }

    #[rstest]
    fn a_date_is_in_utc_unless_it_has_an_offset(
        #[values("2030-01-31 23:59:00", " 2030-01-31T23:59:00 ", "2030-01-31T23:59:00Z", "2030-02-01T01:59:00+02:00")]
        date: &str,
    ) {
        let expected = Target::Date("2030-01-31T23:59:00Z".parse().unwrap());
        assert_eq!(target(&format!("type: date, date: '{date}'")), Ok(expected));
    }

    #[test]
    fn a_gtid_is_a_history_and_numbers() {
        let history = "ab-12".to_owned();
        let before = Target::Before { history: history.clone(), number: 7 };
        assert_eq!(target("type: transaction, gtid: ' AB-12:7'"), Ok(before));
        assert_eq!(target("type: skip, gtid: 'ab-12:7-9'"), Ok(Target::Skip { history, first: 7, last: 9 }));
    }

    #[rstest]
    #[case("", "type")]
    #[case("type: date", "date")]
    #[case("type: date, date: '2030-01-31'", "date")]
    #[case("type: date, date: '2030-02-30 10:00:00'", "date")]
    #[case("type: date, date: '31.01.2030 10:00'", "date")]
    #[case("type: latest, date: '2030-01-31 10:00:00'", "date")]
    #[case("type: date, date: '2030-01-31 10:00:00', gtid: 'h:1'", "gtid")]
    #[case("type: transaction, gtid: 0-1-7", "gtid")]
    #[case("type: transaction, gtid: 'h:7-9'", "gtid")]
    #[case("type: skip, gtid: 'h:9-7'", "gtid")]
    fn a_mistake_names_its_field(#[case] fields: &str, #[case] field: &str) {
        let message = target(fields).unwrap_err();
        assert!(message.starts_with(&format!("spec.pitr.{field}: ")), "{message}");
    }
}
