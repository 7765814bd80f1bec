//! A cluster's `spec.backup`. Each entry is checked apart, so that a mistake stops only the entry that has it.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{LocalObjectReference, ResourceRequirements};
use quorate_backup::Place;
use quorate_common::{
    FieldError, FieldErrors, Lenient, names,
    schema::{embedded, open},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobPod, Location, Others, Storage};
use crate::cron::Cron;

pub(crate) const PATH: &str = "spec.backup";
const MAX_ENTRIES: usize = 32;
const UNIQUE_RULE: &str = "self.all(a, !has(a.name) || self.exists_one(b, has(b.name) && b.name == a.name))";
const UNIQUE_REMEDY: &str = "give each schedule a name of its own";
const DEFAULT_SECONDS: f64 = 60.0;
const MOST_SECONDS: f64 = 86_400.0;

/// Where backups go, and when they are taken.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub struct Settings {
    /// Places for backups, by name.
    #[schemars(extend("maxProperties" = MAX_ENTRIES))]
    pub(crate) storages: BTreeMap<String, Lenient<Storage>>,

    /// Regular backups.
    #[schemars(length(max = MAX_ENTRIES))]
    #[schemars(extend("x-kubernetes-validations" = [{"rule": UNIQUE_RULE, "message": UNIQUE_REMEDY}]))]
    pub(crate) schedule: Vec<Lenient<Schedule>>,

    /// Regular test restores of the newest backup, beside the running cluster.
    pub(crate) verify: Option<Lenient<Verify>>,

    /// Point-in-time recovery, which archives the logs of all transactions.
    pub(crate) pitr: Option<Lenient<Archiving>>,

    /// The service account of the Jobs, for its workload identity. They never get its API token.
    pub(crate) service_account_name: String,

    /// Further Secrets with which the Jobs pull images.
    #[schemars(schema_with = "embedded::<Vec<LocalObjectReference>>")]
    pub(crate) image_pull_secrets: Vec<LocalObjectReference>,

    /// How often a Job is repeated after a failure that may pass. 2 by default.
    #[schemars(range(min = 0))]
    pub(crate) backoff_limit: Option<i32>,

    /// How long a Backup or a Restore may wait to start. 3600 by default.
    #[schemars(range(min = 1))]
    pub(crate) starting_deadline_seconds: Option<i64>,

    /// How long a Backup may run, or a Restore before its commit. 86400 by default.
    #[schemars(range(min = 1))]
    pub(crate) active_deadline_seconds: Option<i64>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub(crate) others: Others,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Schedule {
    /// A name of its own, which labels its Backups.
    #[schemars(length(max = 63))]
    pub name: String,

    /// A cron line of five fields, or a name such as @daily. The times are in UTC.
    pub schedule: String,

    /// One of the storages.
    pub storage_name: String,

    /// How many of its backups to keep. 0, the default, keeps all.
    #[schemars(range(min = 0))]
    pub keep: i32,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Verify {
    /// A cron line of five fields, or a name such as @weekly. The times are in UTC.
    pub schedule: String,

    /// The requests and limits of the Job. By default the database's.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: Option<ResourceRequirements>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Archiving {
    /// Turning it on or off restarts the database pods, one at a time.
    pub enabled: bool,

    /// One of the storages, of the type s3 or azure.
    pub storage_name: String,

    /// The seconds between the collector's rounds. 60 by default.
    #[schemars(range(min = 0))]
    pub time_between_uploads: Option<f64>,

    /// For how many seconds a node may send the collector nothing. 60 by default.
    #[schemars(range(min = 0))]
    pub timeout_seconds: Option<f64>,

    /// The requests and limits of the collector.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: Option<ResourceRequirements>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

/// The limits of a Backup or a Restore.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub retries: u32,
    pub starting: SignedDuration,
    pub active: SignedDuration,
}

/// A checked `pitr` entry.
pub(crate) struct Logs<'a> {
    pub storage_name: &'a str,
    /// The storage's top folder.
    pub root: (Location, Place),
    pub pod: JobPod,
    pub interval: Duration,
    pub timeout: Duration,
}

type Checked<T> = Result<T, Vec<FieldError>>;

impl Settings {
    /// Returns the settings of a cluster. They are empty if it has none, or if they cannot be decoded.
    pub fn of(field: Option<&Lenient<Self>>) -> &Self {
        static NONE: LazyLock<Settings> = LazyLock::new(Settings::default);
        field.and_then(Lenient::ok).unwrap_or(&NONE)
    }

    /// Whether the database must keep logs. A mistake in the entry does not change that, so it restarts no pod.
    pub fn wants_logs(&self) -> bool {
        self.archiving().is_some_and(|pitr| pitr.enabled)
    }

    fn archiving(&self) -> Option<&Archiving> {
        self.pitr.as_ref()?.ok()
    }

    pub(crate) fn limits(&self) -> Limits {
        let seconds =
            |given: Option<i64>, default| SignedDuration::from_secs(given.filter(|it| *it > 0).unwrap_or(default));
        Limits {
            retries: self.backoff_limit.and_then(|limit| limit.try_into().ok()).unwrap_or(2),
            starting: seconds(self.starting_deadline_seconds, 3600),
            active: seconds(self.active_deadline_seconds, 86_400),
        }
    }

    /// Returns the storage that `field` names, and its top folder. `claim` is as for [`Storage::root`].
    pub(crate) fn storage(&self, name: &str, field: &str, claim: &str) -> Checked<(&Storage, (Location, Place))> {
        let unknown = || vec![FieldError::new(field, format!("{name:?} is not one of the cluster's {PATH}.storages"))];
        let at = format!("{PATH}.storages.{name}");
        let storage = self.storages.get(name).ok_or_else(unknown)?.at(&at)?;
        Ok((storage, storage.root(&at, claim)?))
    }

    /// Returns the choices for a Job that uses `storage`.
    pub(crate) fn job_pod(&self, storage: Option<&Storage>) -> JobPod {
        JobPod {
            settings: storage.map(|it| it.pod.clone()).unwrap_or_default(),
            service_account_name: self.service_account_name.clone(),
            image_pull_secrets: self.image_pull_secrets.clone(),
        }
    }

    /// Checks each schedule.
    pub(crate) fn schedules(&self, now: Timestamp) -> impl Iterator<Item = Checked<(&Schedule, Cron)>> {
        self.schedule.iter().enumerate().map(move |(index, entry)| {
            let (at, mut errors) = (format!("{PATH}.schedule[{index}]"), FieldErrors::default());
            let entry = entry.at(&at)?;
            let remedy = "give a name of up to 63 letters, digits and inner dashes, dots or underscores";
            errors.require(names::is_label_value(&entry.name), format!("{at}.name"), remedy);
            let mut earlier = self.schedule[..index].iter().filter_map(Lenient::ok);
            errors.require(earlier.all(|other| other.name != entry.name), format!("{at}.name"), UNIQUE_REMEDY);
            errors.require(entry.keep >= 0, format!("{at}.keep"), "takes no negative number");
            errors.or(())?;
            let cron = cron(&entry.schedule, &at, now)?;
            self.storage(&entry.storage_name, &format!("{at}.storageName"), "claim").map(|_| (entry, cron))
        })
    }

    /// Checks the schedule of verifications, and returns it with its line.
    pub(crate) fn verification(&self, now: Timestamp) -> Checked<Option<(&str, Cron)>> {
        let (at, mut errors) = (format!("{PATH}.verify"), FieldErrors::default());
        let Some(verify) = self.verify.as_ref().map(|it| it.at(&at)).transpose()? else { return Ok(None) };
        verify.resources.iter().for_each(|resources| errors.resources(resources, &format!("{at}.resources")));
        errors.or(())?;
        (!verify.schedule.is_empty()).then(|| Ok((&*verify.schedule, cron(&verify.schedule, &at, now)?))).transpose()
    }

    /// Checks point-in-time recovery, if it is on.
    pub(crate) fn logs(&self) -> Checked<Option<Logs<'_>>> {
        let (at, mut errors) = (format!("{PATH}.pitr"), FieldErrors::default());
        let pitr = self.pitr.as_ref().map(|it| it.at(&at)).transpose()?;
        let Some(pitr) = pitr.filter(|it| it.enabled) else { return Ok(None) };
        let field = format!("{at}.storageName");
        let (storage, root) = self.storage(&pitr.storage_name, &field, "claim")?;
        errors.require(storage.claim().is_none(), field, "logs cannot go to a filesystem; name an s3 or azure storage");
        pitr.resources.iter().for_each(|resources| errors.resources(resources, &format!("{at}.resources")));
        let mut seconds = |given: Option<f64>, name| {
            let seconds = given.filter(|it| *it != 0.0).unwrap_or(DEFAULT_SECONDS);
            errors.require((1.0..=MOST_SECONDS).contains(&seconds), format!("{at}.{name}"), "must be from 1 to 86400");
            Duration::try_from_secs_f64(seconds).unwrap_or_default()
        };
        let interval = seconds(pitr.time_between_uploads, "timeBetweenUploads");
        let timeout = seconds(pitr.timeout_seconds, "timeoutSeconds");
        let mut pod = self.job_pod(Some(storage));
        pod.settings.resources = pitr.resources.clone().or(pod.settings.resources);
        errors.or(Some(Logs { storage_name: &pitr.storage_name, root, pod, interval, timeout }))
    }

    /// Returns the storage that `pitr` names, even while that is off.
    pub(crate) fn log_storage(&self) -> Option<Location> {
        let (storage, (location, _)) = self.storage(&self.archiving()?.storage_name, "", "claim").ok()?;
        storage.claim().is_none().then_some(location)
    }

    /// Returns every mistake in a cluster's `spec.backup`, each once.
    pub fn mistakes(field: Option<&Lenient<Self>>, now: Timestamp) -> Vec<FieldError> {
        let settings = match field.map(|it| it.at(PATH)) {
            Some(Ok(settings)) => settings,
            other => return other.and_then(Result::err).unwrap_or_default(),
        };
        let mut errors = FieldErrors::default();
        errors.object_name(&settings.service_account_name, &format!("{PATH}.serviceAccountName"));
        let storages = settings.storages.keys().map(|name| settings.storage(name, "", "claim").err());
        let entries = storages.chain(settings.schedules(now).map(Result::err));
        let others = [settings.verification(now).err(), settings.logs().err(), errors.or(()).err()];
        let mut mistakes = Vec::new();
        for mistake in entries.chain(others).flatten().flatten() {
            if !mistakes.contains(&mistake) {
                mistakes.push(mistake);
            }
        }
        mistakes
    }

    /// Returns the fields that are not acted on, each group with its path.
    pub fn unknown_fields(&self) -> Vec<(String, &Others)> {
        let storages =
            self.storages.iter().filter_map(|(name, it)| Some((format!(".storages.{name}"), &it.ok()?.others)));
        let schedules = self.schedule.iter().enumerate();
        let schedules = schedules.filter_map(|(index, it)| Some((format!(".schedule[{index}]"), &it.ok()?.others)));
        let verify = self.verify.iter().filter_map(|it| Some((".verify".to_owned(), &it.ok()?.others)));
        let pitr = self.archiving().map(|it| (".pitr".to_owned(), &it.others));
        let all =
            [(String::new(), &self.others)].into_iter().chain(storages).chain(schedules).chain(verify).chain(pitr);
        all.map(|(path, others)| (format!("{PATH}{path}"), others)).collect()
    }

    /// Returns a note on each storage that is reached without verified TLS.
    pub fn weaknesses(&self) -> impl Iterator<Item = String> {
        self.storages.iter().filter_map(|(name, storage)| {
            Some(format!(
                "{PATH}.storages.{name} {}",
                storage.ok().filter(|it| it.claim().is_none())?.access.weakness()?
            ))
        })
    }
}

fn cron(line: &str, at: &str, now: Timestamp) -> Checked<Cron> {
    Cron::parse(line, now).map_err(|remedy| vec![FieldError::new(format!("{at}.schedule"), remedy)])
}
