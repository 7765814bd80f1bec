//! Removes the data of a Backup that has failed, was cancelled, or is being deleted with a finalizer that asks for it.

use jiff::SignedDuration;
use quorate_backup::{Failure, Outcome, Prune, Reason, Service, Task};
use quorate_common::NewEvent;

use super::{Planner, Stage};
use crate::{
    crd::Purpose,
    jobs::{JobState, failure_of, pod},
    keys,
};

const DELETE_FAILED: &str = "DeleteFailed";
/// A deletion whose Job has not started after this time counts as failed.
const START_LIMIT: SignedDuration = SignedDuration::from_mins(10);

pub(super) fn is_own_finalizer(name: &str) -> bool {
    name == keys::IN_USE || keys::DELETE_FINALIZERS.contains(&name)
}

impl Planner<'_> {
    /// Looks after a Backup that has failed.
    pub(super) fn clean_up(&mut self) {
        if self.status.reason.is_some() {
            self.jobs.delete_claim(&self.claim_name(), "its Backup has failed");
        }
        if !self.status.has_leftovers || self.delete_data() {
            self.status.has_leftovers = false;
            self.jobs.stop();
            self.released.push(keys::IN_USE);
        }
    }

    /// Looks after a Backup that is being deleted. Its Jobs and claims go with it.
    pub(super) fn remove(&mut self) {
        self.abandon();
        if let Some(restore) = self.observed.reader.as_ref().filter(|_| self.status.is_ours_and_whole()) {
            self.message = format!("its deletion waits for Restore {restore}, which reads it");
            return self.jobs.stop();
        }
        let finalizers = || self.metadata.finalizers.iter().flatten().map(String::as_str);
        let is_asked = finalizers().any(|name| keys::DELETE_FINALIZERS.contains(&name));
        let is_held = finalizers().any(is_own_finalizer);
        if is_asked && self.status.is_finished() && self.status.pod.is_none() && self.status.reason.is_none() {
            let message = "another operator has taken this backup, so its data is left in the storage";
            self.announce(NewEvent::warning(DELETE_FAILED, message));
        }
        if !is_held || !(self.status.has_leftovers || (is_asked && self.status.is_ours_and_whole())) {
            self.jobs.stop();
        } else if !self.delete_data() {
            return;
        }
        self.released.extend(keys::DELETE_FINALIZERS.into_iter().chain([keys::IN_USE]));
    }

    /// Runs the Job that deletes the data, for as long as it takes. Returns whether the data is gone.
    fn delete_data(&mut self) -> bool {
        let task = match self.delete_task() {
            Ok(Task::Delete { backup: None, logs: None }) => return true,
            Ok(task) => task,
            Err(failure) => {
                self.message = format!("its data cannot be deleted: {failure}");
                return false;
            }
        };
        let (base, chosen) = (self.agent_pod, self.status.pod.clone().unwrap_or_default());
        let mut state = self.jobs.run(Purpose::Delete, |owner| pod::template(&base(), &chosen, &owner.labels, &task));
        if let (JobState::Waiting(why), Some(job)) = (&state, self.jobs.current(Purpose::Delete))
            && self.jobs.now.duration_since(job.not_before.unwrap_or(job.since)) > START_LIMIT
        {
            let why = if job.failures == 0 { why } else { "its Job does not start; kubectl describe job shows why" };
            state = JobState::Ended(Failure::new(Reason::TimedOut, why).into());
        }
        match state {
            JobState::Ended(Outcome::Deleted) => return true,
            JobState::Waiting(why) => self.message = format!("its data is to be deleted: {why}"),
            JobState::Running(_) => "its data is being deleted".clone_into(&mut self.message),
            JobState::Ended(outcome) => {
                let failure = failure_of(outcome);
                if self.jobs.current(Purpose::Delete).is_some_and(|job| job.failures == 0) {
                    let name = &self.jobs.owner.name;
                    let message = format!("the data of Backup {name} was not deleted, which is tried again: {failure}");
                    self.announce(NewEvent::warning(DELETE_FAILED, message));
                }
                self.jobs.retry(failure);
            }
        }
        false
    }

    fn delete_task(&self) -> Result<Task, Failure> {
        let backup = Some(self.status.location.recorded_place()?).filter(|place| place.service != Service::Volume);
        let (Some(storage), Some(history)) = (&self.status.logs, &self.status.history) else {
            return Ok(Task::Delete { backup, logs: None });
        };
        let remains = |other: &&super::BackupInfo| {
            other.stage == Stage::Succeeded
                && (!other.is_terminating || other.is_in_use)
                && other.history.as_ref() == Some(history)
        };
        let needed = self.observed.others.iter().filter(remains).filter_map(|other| Some(other.replay_start?.0)).min();
        // While the history goes on, its next Backup may be under way, and needs the logs after this one at the least.
        let goes_on = self.observed.cluster.as_ref().is_some_and(|it| it.view.history.as_ref() == Some(history));
        let keep_after = needed.or(self.status.last_transaction.filter(|_| goes_on));
        let cluster = storage.recorded_place()?.join(&self.source());
        Ok(Task::Delete { backup, logs: Some(Box::new(Prune { cluster, history: history.clone(), keep_after })) })
    }
}
