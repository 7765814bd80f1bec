//! Looks after a Backup that has succeeded: verifies it on request, and says whether archived logs follow it.

use quorate_backup::{
    Failure, Outcome, Reason, Replay, RestoredTo, Task,
    logs::{self, Span},
};
use quorate_common::{NewEvent, conditions::whole_seconds};

use super::Planner;
use crate::{
    crd::Purpose,
    jobs::{JobState, failure_of, pod, require_within},
    keys,
};

impl Planner<'_> {
    pub(super) fn keep(&mut self) {
        self.follow_archive();
        let request = self.metadata.annotations.iter().flatten().find(|(key, _)| *key == keys::VERIFY);
        let request = request.map(|(_, value)| value).filter(|value| self.status.verified_for.as_ref() != Some(value));
        if let Some(request) = request {
            let Some(result) = self.verify(request).transpose() else { return };
            self.record_verification(request, result);
        }
        self.jobs.stop();
        self.status.verifying_since = None;
        self.jobs.delete_scratch("the verification has ended");
        if self.observed.reader.is_none() {
            self.released.push(keys::IN_USE);
        }
    }

    fn follow_archive(&mut self) {
        let cluster = self.observed.cluster.as_ref().map(|cluster| &cluster.view);
        let cluster = cluster.filter(|view| view.history.is_some() && view.history == self.status.history);
        let Some(spans) = cluster.and_then(|view| view.status.archive.as_ref()).map(|archive| &archive.spans) else {
            return;
        };
        let (holds, reason, message) = match self.status.last_transaction.map(|number| Span::following(spans, number)) {
            _ if spans.is_empty() => return,
            Some(Some(span)) if Some(span) == spans.last() => (true, "LogsFollow", ""),
            Some(Some(_)) => {
                (false, "LogGap", "the archived logs have a gap; it can be restored alone, or up to the gap")
            }
            Some(None) | None => (false, "NoLogs", "no archived logs follow it; it can be restored alone"),
        };
        self.set_condition(|conditions| conditions.state(keys::PITR_READY, holds, reason, message));
    }

    /// Stages the backup and checks it. Returns `None` until there is a result.
    fn verify(&mut self, request: &str) -> Result<Option<RestoredTo>, Failure> {
        if !self.status.is_ours_and_whole() {
            return Err(Failure::new(Reason::Unsupported, "another operator has taken this backup"));
        }
        let gone = format!("cluster {} does not exist, and its image and settings are needed", self.cluster_name);
        let cluster = self.observed.cluster.as_ref().ok_or_else(|| Failure::new(Reason::ClusterDeleted, gone))?;
        let has_turn = cluster.view.status.record.verifying.as_ref().is_some_and(|it| it.uid == self.jobs.owner.uid);
        let Some(target) = cluster.target.as_ref().filter(|_| has_turn) else {
            "its verification waits for another, or for a valid spec of the cluster".clone_into(&mut self.message);
            return Ok(None);
        };
        let (staging, settings) = (target.staging()?, cluster.settings());
        let (since, now) = (*self.status.verifying_since.get_or_insert(whole_seconds(self.jobs.now).0), self.jobs.now);
        let Some(scratch) = self.jobs.scratch(staging) else {
            self.jobs.stop();
            let what = "its scratch claim could not be created";
            return require_within(settings.limits().starting, (since, now), "startingDeadlineSeconds", what)
                .map(|()| None);
        };
        let replay = match &self.status.logs {
            Some(recorded) => Some(Box::new(Replay {
                storage: Some(settings.log_storage().as_ref().unwrap_or(recorded).recorded_place()?),
                target: logs::Target::FirstGap,
                crosses_gaps: false,
                live_history: None,
            })),
            None => None,
        };
        // The request is part of the identity, so that the copy of an earlier verification is never taken for this one.
        let uid = format!("{}-{}", self.jobs.owner.uid, quorate_core::text::digest(request.as_bytes(), 8));
        let task = Task::Stage { uid, backup: self.status.location.recorded_place()?, replay, checks: true };
        let chosen = self.status.pod.clone().unwrap_or_default();
        let resources = settings.verify.as_ref().and_then(|verify| verify.ok()?.resources.as_ref());
        let resources = resources.or(staging.checking_resources.as_ref());
        let state = self.jobs.run(Purpose::Verify, |owner| {
            pod::on_scratch(staging, scratch, (&chosen, resources), &owner.labels, &task)
        });
        let (limits, job) = (settings.limits(), self.jobs.current(Purpose::Verify));
        let (limit, field, message) = match state {
            JobState::Ended(Outcome::Staged(restored_to)) => return Ok(Some(restored_to)),
            JobState::Ended(outcome) => {
                return self.jobs.retry_within(limits.retries, failure_of(outcome)).map(|()| None);
            }
            JobState::Waiting(why) if job.is_some_and(|it| it.failures == 0) => {
                (limits.starting, "startingDeadlineSeconds", why)
            }
            JobState::Waiting(why) => (limits.active, "activeDeadlineSeconds", why),
            JobState::Running(_) => (limits.active, "activeDeadlineSeconds", "it is being verified".to_owned()),
        };
        self.message = message;
        require_within(limit, (since, now), field, &self.message).map(|()| None)
    }

    fn record_verification(&mut self, request: &str, result: Result<RestoredTo, Failure>) {
        (self.status.verified, self.status.verified_for) =
            (Some(whole_seconds(self.jobs.now).0), Some(request.to_owned()));
        self.message.clear();
        let name = self.jobs.owner.name.clone();
        match result {
            Ok(point) => {
                let message = format!("it was restored up to {point}, and all its data was read");
                self.set_condition(|conditions| conditions.state(keys::VERIFIED, true, "Restored", &message));
                self.announce(NewEvent::normal("BackupVerified", format!("Backup {name} is good: {message}")));
            }
            Err(Failure { reason, message }) => {
                let is_bad = reason.blames_the_data();
                self.set_condition(|conditions| match is_bad {
                    true => conditions.state(keys::VERIFIED, false, reason.into(), &message),
                    false => conditions.unknown(keys::VERIFIED, reason.into(), &message),
                });
                let verdict = if is_bad { "cannot be restored" } else { "could not be verified" };
                self.announce(NewEvent::warning("VerificationFailed", format!("Backup {name} {verdict}: {message}")));
            }
        }
    }
}
