//! Decides which scheduled Backups have expired.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Situation;
use crate::backups::{BackupInfo, Stage};

const FAILED_KEPT: usize = 3;

/// Returns the Backups to delete. Those made by hand, or by a schedule that is gone or invalid, are never among them.
pub(super) fn expired<'a>(situation: &Situation<'a>) -> Vec<&'a BackupInfo> {
    let all = situation.observed.backups.iter().filter(|backup| !backup.is_terminating);
    let newest_first: Vec<_> = all.sorted_by_key(|backup| Reverse(backup.age())).collect();
    let mut expired = Vec::new();
    for (schedule, _) in situation.settings().schedules(situation.now).flatten() {
        let own = newest_first.iter().copied().filter(|it| it.schedule.as_ref() == Some(&schedule.name));
        expired.extend(surplus_failures(own.clone()));
        let keep = usize::try_from(schedule.keep).ok().and_then(|keep| keep.checked_sub(1));
        if let Some(oldest_kept) = keep.and_then(|index| own.clone().filter(|it| it.is_good()).nth(index)) {
            expired.extend(own.filter(|it| it.has_succeeded() && it.age() < oldest_kept.age()));
        }
    }
    expired.extend(surplus_failures(
        newest_first.iter().copied().filter(|it| it.schedule.is_none() && it.logs_after.is_some()),
    ));
    expired.retain(|backup| !is_spared(backup, &newest_first, situation));
    expired
}

fn surplus_failures<'a>(newest_first: impl Iterator<Item = &'a BackupInfo>) -> impl Iterator<Item = &'a BackupInfo> {
    newest_first.filter(|backup| matches!(backup.stage, Stage::Failed(_))).skip(FAILED_KEPT)
}

fn is_spared(backup: &BackupInfo, newest_first: &[&BackupInfo], situation: &Situation) -> bool {
    let is_newest =
        |of: &dyn Fn(&BackupInfo) -> bool| newest_first.iter().find(|it| of(it)).is_some_and(|it| it.uid == backup.uid);
    is_newest(&|it| it.has_succeeded() && it.history == backup.history)
        || is_newest(&|it| it.is_good() && it.history == backup.history)
        || is_newest(&BackupInfo::is_verified)
        || backup.awaits_verification
        || situation.observed.restores.iter().any(|restore| restore.reads(&backup.name, &backup.destination))
}
