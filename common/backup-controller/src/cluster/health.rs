//! Says how old the newest good backup is, which times can be restored, and what is wrong.

use jiff::{SignedDuration, Timestamp};
use quorate_common::{
    NewEvent, Reading,
    conditions::{self, Condition, Conditions},
};

use super::{Situation, archive::STATUS_INTERVAL};
use crate::{
    backups::Stage,
    crd::{Archive, ClusterStatus, Named, PATH, Record, Settings},
    keys::BACKUP_HEALTHY,
};

/// After how many rounds with no progress the archive counts as behind.
const MISSED_ROUNDS: u32 = 5;

/// The part of a cluster's status that is about backups.
pub struct Reported {
    /// The next `status.backup`.
    pub status: ClusterStatus,
    /// The condition `BackupHealthy`. A cluster that has nothing to do with backups has none.
    pub condition: Option<Condition>,
    /// The Events to publish if the status is written.
    pub events: Vec<NewEvent>,
}

impl Reported {
    /// Repeats what is stored, for a cluster whose spec cannot be read or that is being deleted.
    pub fn unchanged(status: &ClusterStatus, conditions: &[Condition]) -> Self {
        Self {
            status: status.clone(),
            condition: conditions::find(conditions, BACKUP_HEALTHY).cloned(),
            events: Vec::new(),
        }
    }
}

/// Why backups are not healthy. The first that applies is reported.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
enum Trouble {
    InvalidSpec,
    Unsupported,
    LastBackupFailed,
    Overdue,
    VerificationFailed,
    LogGap,
    ArchiveBehind,
}

/// Builds the status for `record`. `previous` are the cluster's stored conditions.
pub fn report(situation: &Situation, record: Record, previous: &[Condition], conditions: &Conditions) -> Reported {
    let (archive, good) = (situation.archive(), || situation.current_backups().filter(|backup| backup.is_good()));
    let spans = archive.as_ref().map_or(&[][..], |archive| &archive.spans);
    let verified = good().filter(|it| it.is_verified()).max_by_key(|it| it.age());
    let status = ClusterStatus {
        record,
        last_success: good().max_by_key(|it| it.age()).map(|it| Named { name: it.name.clone(), time: it.completed }),
        last_verified: verified.and_then(|it| Some(Named { name: it.name.clone(), time: it.verification.as_ref()?.0 })),
        recovery_window: situation.window(spans),
        archive: archive.clone(),
    };
    let lacks_start = spans.last().is_some_and(|newest| situation.earliest_date(spans, newest).is_none());
    let mut events = Vec::from_iter(new_gap(situation, archive.as_ref()).map(|it| NewEvent::warning("LogGap", it)));
    let condition = match trouble(situation, &status, lacks_start) {
        _ if situation.settings.is_none() && situation.observed.backups.is_empty() => None,
        Some((trouble, message)) => {
            let (reason, before) = (trouble.into(), conditions::find(previous, BACKUP_HEALTHY));
            let is_news = match trouble {
                Trouble::InvalidSpec => before.is_none_or(|it| it.message != message),
                Trouble::Unsupported | Trouble::Overdue | Trouble::ArchiveBehind => {
                    before.is_none_or(|it| it.reason != reason)
                }
                // These have had their Warning when they happened.
                Trouble::LastBackupFailed | Trouble::VerificationFailed | Trouble::LogGap => false,
            };
            events.extend(is_news.then(|| NewEvent::warning(reason, &message)));
            Some(conditions.state(BACKUP_HEALTHY, false, reason, &message))
        }
        // The spec may say only how backups would be taken.
        None if situation.settings().storages.is_empty() && situation.observed.backups.is_empty() => None,
        None if status.last_success.is_none() => {
            Some(conditions.unknown(BACKUP_HEALTHY, "NoBackupYet", "no backup of the current history has succeeded"))
        }
        None if lacks_start || (archive.is_some() && spans.is_empty()) => {
            Some(conditions.unknown(BACKUP_HEALTHY, "NoBackupYet", "no backup leads into the archived logs yet"))
        }
        None => Some(conditions.state(BACKUP_HEALTHY, true, "AsExpected", "")),
    };
    Reported { status, condition, events }
}

fn new_gap(situation: &Situation, archive: Option<&Archive>) -> Option<String> {
    let archive = archive?;
    let known = situation.stored.archive.as_ref().filter(|stored| stored.id == archive.id)?.spans.last()?;
    gap(archive).filter(|_| archive.spans.last().is_some_and(|newest| newest.after > known.last))
}

fn gap(archive: &Archive) -> Option<String> {
    let [.., before, after] = &archive.spans[..] else { return None };
    let (first, last, time) = (before.last.saturating_add(1), after.after, before.until);
    Some(format!(
        "no node has the logs of transactions {first} to {last}, which came after {time:.0}; later times can be restored \
         only from a later backup"
    ))
}

fn trouble(situation: &Situation, status: &ClusterStatus, lacks_start: bool) -> Option<(Trouble, String)> {
    let mistakes = [Settings::mistakes(situation.settings, situation.now), situation.mistakes.clone()].concat();
    let invalid = (!mistakes.is_empty()).then(|| (Trouble::InvalidSpec, conditions::join(mistakes)));
    let lacks_pitr = situation.lacks_pitr.filter(|_| situation.settings().wants_logs());
    let archive = status.archive.as_ref();
    invalid
        .or_else(|| Some((Trouble::Unsupported, format!("{PATH}.pitr is not acted on, because {}", lacks_pitr?))))
        .or_else(|| Some((Trouble::LastBackupFailed, last_failure(situation)?)))
        .or_else(|| Some((Trouble::Overdue, overdue(situation, &status.record)?)))
        .or_else(|| Some((Trouble::VerificationFailed, failed_verification(situation)?)))
        .or_else(|| Some((Trouble::LogGap, gap(archive.filter(|_| lacks_start)?)?)))
        .or_else(|| Some((Trouble::ArchiveBehind, behind(situation, archive?)?)))
}

/// Reports the newest Backup if it has failed, or else the newest of any schedule, which another's success must not hide.
fn last_failure(situation: &Situation) -> Option<String> {
    let finished = || situation.current_backups().filter(|it| !it.is_unfinished() && !it.is_terminating);
    let names = situation.stored.record.schedules.iter().map(|slots| Some(&slots.name));
    let of_schedules =
        names.filter_map(|name| finished().filter(|it| it.schedule.as_ref() == name).max_by_key(|it| it.age()));
    finished().max_by_key(|it| it.age()).into_iter().chain(of_schedules).find_map(|backup| match &backup.stage {
        Stage::Failed(error) => Some(format!("Backup {} failed: {error}", backup.name)),
        _ => None,
    })
}

fn overdue(situation: &Situation, record: &Record) -> Option<String> {
    let successes = situation.observed.backups.iter().filter(|backup| backup.has_succeeded());
    let newest = successes.map(|backup| backup.completed).max().unwrap_or_default();
    situation.settings().schedules(situation.now).flatten().filter(|_| !situation.is_paused).find_map(
        |(schedule, cron)| {
            let since = record.schedules.iter().find(|slots| slots.name == schedule.name)?.since.max(newest);
            let second = cron.after(cron.after(since)?)?;
            (second <= situation.now)
                .then(|| format!("no backup has succeeded since {since}, in two slots of schedule {}", schedule.name))
        },
    )
}

fn failed_verification(situation: &Situation) -> Option<String> {
    let verified = situation.current_backups().filter(|backup| backup.has_succeeded());
    let (name, (_, condition)) =
        verified.filter_map(|it| Some((&it.name, it.verification.as_ref()?))).max_by_key(|(_, (time, _))| *time)?;
    (!condition.is_true()).then(|| format!("Backup {name} did not pass its verification: {}", condition.message))
}

fn behind(situation: &Situation, archive: &Archive) -> Option<String> {
    let (logs, folder) = situation.logs()?;
    let progress = situation.progress(&folder);
    let stored = archive.spans.last().map(|span| span.until);
    // With no answer from the collector, the status is all there is, and that may lag.
    let reached = match progress.and_then(|it| it.spans.last()) {
        Some(span) => span.until,
        None => stored.or(archive.since)?.checked_add(STATUS_INTERVAL).ok()?,
    };
    let limit = SignedDuration::try_from(logs.interval.checked_mul(MISSED_ROUNDS)?).ok()?.max(STATUS_INTERVAL);
    if situation.now.duration_since(reached.max(archive.since?)) < limit {
        return None;
    }
    let state = stored
        .map_or("no logs have been archived".to_owned(), |until| format!("the archived logs end at about {until:.0}"));
    Some(match progress {
        Some(progress) => progress.failure.as_ref().map_or(state.clone(), |failure| format!("{state}: {failure}")),
        None => format!("{state}, and the collector does not answer; look at Deployment {}-pitr", situation.name()),
    })
}

/// Returns a cluster's gauges. It has none unless it has the condition `BackupHealthy`.
pub fn readings(status: &ClusterStatus, conditions: &[Condition]) -> Vec<Reading> {
    let Some(healthy) = conditions::find(conditions, BACKUP_HEALTHY) else { return Vec::new() };
    let time = |name, help, time: Option<Timestamp>| Reading::new(name, help, time.map_or(0, Timestamp::as_second));
    let (window, of) = (status.recovery_window, |backup: &Option<Named>| backup.as_ref().map(|it| it.time));
    vec![
        Reading::new("backup_healthy", "0 while BackupHealthy is False", !healthy.is_false()),
        time(
            "backup_last_success_timestamp_seconds",
            "When the newest good backup was taken",
            of(&status.last_success),
        ),
        time(
            "backup_last_verified_timestamp_seconds",
            "When a backup last passed verification",
            of(&status.last_verified),
        ),
        time(
            "recovery_window_start_timestamp_seconds",
            "The earliest date that can be restored",
            window.map(|it| it.from),
        ),
        time("recovery_window_end_timestamp_seconds", "The latest date that can be restored", window.map(|it| it.to)),
    ]
}
