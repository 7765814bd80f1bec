//! Acts on the slots of the schedules.
//!
//! A slot is recorded only in a pass that sees what was made for it, and what is made has a name or a value that is
//! derived from the slot. So a crash neither skips a slot nor doubles it.

use jiff::Timestamp;
use quorate_common::{NewEvent, child::Kind, conditions::whole_seconds, names::join_within_label, reconcile::Step};
use quorate_core::text::digest;
use serde_json::json;

use super::{Outcome, Situation};
use crate::{
    Database,
    crd::{Schedule, Slots},
    cron::Cron,
    keys,
};

const VERIFY: &str = "verify";

impl Slots {
    /// Returns the stored record of a schedule. A schedule that is new, or has another line, starts at `now`.
    fn resume<'a>(mut stored: impl Iterator<Item = &'a Self>, name: &str, line: &str, now: Timestamp) -> Self {
        let new =
            || Self { name: name.to_owned(), schedule: line.to_owned(), since: whole_seconds(now).0, last_slot: None };
        stored.find(|it| it.name == name && it.schedule == line).cloned().unwrap_or_else(new)
    }

    fn due(&self, cron: &Cron, now: Timestamp) -> Option<Timestamp> {
        cron.due(self.last_slot.unwrap_or(self.since), now)
    }
}

pub(super) fn take_backups<D: Database, A>(outcome: &mut Outcome<A>, situation: &Situation) {
    let (stored, now) = (std::mem::take(&mut outcome.record.schedules), situation.now);
    for (schedule, cron) in situation.settings().schedules(now).flatten() {
        let mut slots = Slots::resume(stored.iter(), &schedule.name, &schedule.schedule, now);
        if let Some(slot) = slots.due(&cron, now)
            && is_dealt_with::<D, A>(outcome, situation, schedule, slot)
        {
            slots.last_slot = Some(slot);
            if situation.is_paused {
                slots.since = slot;
            }
        }
        outcome.record.schedules.push(slots);
        outcome.requeue_at(cron.after(now), now);
    }
}

/// Returns whether a slot has its Backup or is skipped. Otherwise it plans the Backup.
fn is_dealt_with<D: Database, A>(
    outcome: &mut Outcome<A>,
    situation: &Situation,
    schedule: &Schedule,
    slot: Timestamp,
) -> bool {
    let (name, backups) = (backup_name(situation.name(), &schedule.name, slot), &situation.observed.backups);
    if backups.iter().any(|backup| backup.name == name) {
        return true;
    }
    let unfinished = backups.iter().find(|it| it.is_unfinished() && it.schedule.as_ref() == Some(&schedule.name));
    let why = match unfinished {
        _ if situation.is_paused => "the cluster is paused".to_owned(),
        Some(backup) => format!("Backup {} has not finished", backup.name),
        None => {
            let labels = [(keys::SCHEDULE, &*schedule.name)];
            outcome.steps.push(situation.create_backup::<D, A>(name, &schedule.storage_name, &labels));
            return false;
        }
    };
    let message = format!("schedule {} takes no backup for {slot}, because {why}", schedule.name);
    outcome.events.push(NewEvent::normal("BackupSkipped", message));
    true
}

/// The digest keeps the names of different clusters and schedules apart, however they are spelt.
fn backup_name(cluster: &str, schedule: &str, slot: Timestamp) -> String {
    let head = format!("{cluster}-{schedule}").to_ascii_lowercase().replace(['_', '.'], "-");
    let tail = format!("{}-{}", slot.strftime("%Y%m%d%H%M"), digest(format!("{cluster}/{schedule}").as_bytes(), 4));
    join_within_label(&head, &tail)
}

pub(super) fn request_verification<D: Database, A>(outcome: &mut Outcome<A>, situation: &Situation) {
    let (stored, now) = (outcome.record.verify.take(), situation.now);
    let Ok(Some((line, cron))) = situation.settings().verification(now) else { return };
    let mut slots = Slots::resume(stored.iter(), VERIFY, line, now);
    if let Some(slot) = slots.due(&cron, now) {
        let request = Some(slot.to_string());
        let is_requested = situation.current_backups().any(|backup| backup.verify_request == request);
        match situation.current_backups().filter(|it| it.has_succeeded() && !is_requested).max_by_key(|it| it.age()) {
            Some(newest) => {
                let patch = json!({"metadata": {"annotations": {keys::VERIFY: request}}});
                outcome.steps.push(Step::Patch(Kind::of::<D::Backup>(), newest.name.clone(), patch));
            }
            None => slots.last_slot = Some(slot),
        }
    }
    outcome.record.verify = Some(slots);
    outcome.requeue_at(cron.after(now), now);
}
