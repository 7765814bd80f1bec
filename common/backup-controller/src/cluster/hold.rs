//! Decides which Backup or Restore holds the cluster, which Backup is verified, and when a Restore is committed.

use quorate_common::conditions::whole_seconds;

use super::Situation;
use crate::{
    Installer,
    backups::{BackupInfo, Stage},
    crd::{Holder, HolderKind, InstallStep, Installation, Record},
    restores::RestoreInfo,
};

pub(super) fn assign(record: &mut Record, situation: &Situation, installer: Installer) {
    let backups = &situation.observed.backups;
    let mut unverified = backups.iter().filter(|backup| backup.awaits_verification);
    let next = unverified.clone().min_by_key(|backup| backup.age()).map(BackupInfo::holder);
    record.verifying = record.verifying.take().filter(|holder| unverified.any(|it| it.uid == holder.uid)).or(next);

    // A Restore is committed only if an earlier write has made it the holder. It does not end while it is the holder,
    // so it cannot vanish between the live read and this write.
    let holder =
        record.active.as_ref().and_then(|holder| candidates(record, situation).find(|it| it.uid == holder.uid));
    if let Some(restore) = holder {
        let is_staged = situation.recipe.is_some() && restore.staged_with == situation.recipe;
        if is_staged && !situation.is_paused && (situation.has_lost_quorum || !restore.is_from_pod) {
            let (name, uid, committed) = (restore.name.clone(), restore.uid.clone(), whole_seconds(situation.now).0);
            let step = if installer == Installer::LoadJob { InstallStep::Loading } else { InstallStep::Stopping };
            record.restore = Some(Installation { name, uid, committed, step, claim: None });
        }
        return;
    }
    record.active = next_holder(record, situation, installer);
}

/// Ends the installation by a Job that loads a running cluster, once its Restore says how that went or is gone.
pub(super) fn follow_load(record: &mut Record, situation: &Situation) {
    if let Some(installation) = record.restore.as_mut().filter(|it| it.step != InstallStep::Finished)
        && situation.observed.restore(&installation.uid).is_none_or(|it| it.is_installed || it.is_finished)
    {
        installation.step = InstallStep::Finished;
    }
}

/// Returns the Restores that have passed their check, and that have been neither committed nor withdrawn.
fn candidates<'a>(record: &Record, situation: &Situation<'a>) -> impl Iterator<Item = &'a RestoreInfo> + use<'a> {
    let (cluster, committed) = (Some(situation.owner.uid.clone()), record.restore.as_ref().map(|it| it.uid.clone()));
    situation.observed.restores.iter().filter(move |it| {
        let is_committed = it.knows_of_commit || committed.as_ref() == Some(&it.uid);
        it.cluster_uid == cluster && !it.is_finished && !it.has_withdrawn && !is_committed
    })
}

fn next_holder(record: &Record, situation: &Situation, installer: Installer) -> Option<Holder> {
    let may_restore = situation.is_settled || installer != Installer::LoadJob;
    let restores = candidates(record, situation).filter(|_| may_restore).map(|it| (it.created, it.holder()));
    if let Some(Installation { name, uid, step, .. }) = &record.restore {
        let (restore, is_installing) = (situation.observed.restore(uid), *step != InstallStep::Finished);
        if is_installing || restore.is_some_and(|it| !it.is_finished) {
            // A later Restore is the way out of an installation that is stuck. The earlier one must know of its own
            // commit first, or it would take itself for one that still waits. A load into a running cluster always
            // ends by itself, and a second one must not run beside it.
            let may_be_superseded =
                is_installing && installer != Installer::LoadJob && restore.is_none_or(|it| it.knows_of_commit);
            let own = Holder { kind: HolderKind::Restore, name: name.clone(), uid: uid.clone() };
            return oldest(restores.filter(|_| may_be_superseded)).or(Some(own));
        }
    }
    let backups = situation.observed.backups.iter().filter(|it| it.is_unfinished() && it.stage == Stage::Started);
    if backups.clone().any(|backup| record.is_held_by(&backup.uid)) {
        return record.active.clone();
    }
    oldest(
        backups
            .filter(|_| situation.is_settled && !situation.is_paused)
            .map(|it| (it.created, it.holder()))
            .chain(restores),
    )
}

fn oldest(waiting: impl Iterator<Item = (jiff::Timestamp, Holder)>) -> Option<Holder> {
    waiting.min_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name))).map(|(_, holder)| holder)
}
