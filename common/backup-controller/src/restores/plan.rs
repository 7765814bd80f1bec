//! Takes a Restore from its check to its end.
//!
//! The cluster's controller commits a Restore that holds the cluster and has a staged copy. So before its commit, a
//! Restore that has failed or is being deleted ends only after the cluster has let go of it. After its commit it cannot
//! fail, unless the cluster is deleted or another Restore is committed.

use std::time::Duration;

use kube::api::ObjectMeta;
use quorate_backup::{Failure, Outcome, Reason, Replay, Task};
use quorate_common::{FieldError, NewEvent, conditions::whole_seconds};

use super::{Observed, check, no_claims};
use crate::{
    Staging,
    crd::{
        self, InstallStep, Installation, Limits, Purpose, RestoreRequest, RestoreState, RestoreStatus, Settings,
        invalid,
    },
    jobs::{Claim, JobState, Jobs, failure_of, pod, require_within},
    keys,
    surroundings::{Cluster, queue_message},
};

/// After the commit, a scratch claim is given up if its pod finds no machine for this long, as when that is gone.
const UNSCHEDULABLE_LIMIT: Duration = Duration::from_mins(10);

pub(super) struct Planner<'a> {
    pub observed: &'a Observed,
    pub metadata: &'a ObjectMeta,
    pub request: Result<RestoreRequest<'a>, &'a FieldError>,
    pub status: RestoreStatus,
    pub jobs: Jobs<'a>,
    pub events: Vec<NewEvent>,
    /// What the Restore waits for.
    pub message: String,
}

impl<'a> Planner<'a> {
    /// Plans one pass, and returns whether the Restore must not be deleted yet.
    pub(super) fn plan(&mut self) -> bool {
        let is_needed = !self.status.is_finished() && self.advance();
        if !is_needed {
            self.jobs.stop();
            self.jobs.delete_scratch("its Restore has ended");
        }
        is_needed
    }

    fn advance(&mut self) -> bool {
        let uid = &self.jobs.owner.uid;
        let is_checked_one =
            |cluster: &&Cluster| self.status.source.as_ref().is_none_or(|it| it.cluster_uid == cluster.view.uid);
        let cluster = self.observed.cluster.as_ref().filter(is_checked_one);
        let record = cluster.map(|cluster| &cluster.view.status.record);
        let installation = record.and_then(|record| record.restore.as_ref());
        let holds_cluster = record.is_some_and(|record| record.is_held_by(uid));
        if let Some((cluster, installation)) = cluster.zip(installation.filter(|it| it.uid == *uid)) {
            self.install(cluster, installation);
            return !self.status.is_finished();
        }
        let is_terminating = self.metadata.deletion_timestamp.is_some();
        if !is_terminating
            && self.status.reason.is_none()
            && let Err(Failure { reason, message }) = self.prepare(cluster)
        {
            (self.status.reason, self.status.comments) = (Some(reason), message);
        }
        if !is_terminating && self.status.reason.is_none() {
            return true;
        }
        self.status.staged_with = None;
        self.jobs.stop();
        if let Some(reason) = self.status.reason.filter(|_| !holds_cluster) {
            let message = format!("Restore {} failed: {}", self.jobs.owner.name, self.status.comments);
            self.end(RestoreState::Failed, NewEvent::warning(<&str>::from(reason), message));
        }
        holds_cluster
    }

    /// Does all that comes before the commit.
    fn prepare(&mut self, cluster: Option<&'a Cluster>) -> Result<(), Failure> {
        // Replacing a cluster's data must not begin only because the operator was exchanged.
        if self.status.state.is_some() && self.status.observed_generation.is_none_or(|generation| generation < 0) {
            return Err(Failure::new(Reason::Unsupported, "another operator has begun this restore; create a new one"));
        }
        self.status.state.get_or_insert(RestoreState::Starting);
        crd::check_name(&self.jobs.owner.name)?;
        let request = self.request.map_err(|error| invalid(vec![error.clone()]))?;
        check::check_spec(&request).map_err(invalid)?;
        let name = request.cluster;
        let Some(cluster) = cluster else {
            if self.status.source.is_some() {
                return Err(Failure::new(Reason::ClusterDeleted, format!("cluster {name} has been deleted")));
            }
            return self.wait(Settings::of(None).limits(), format!("cluster {name} does not exist"));
        };
        if self.status.committed.is_some() {
            let later = cluster.view.status.record.restore.as_ref().map_or("", |it| &it.name);
            return Err(Failure::new(Reason::Superseded, format!("Restore {later} has taken its place")));
        }
        let limits = cluster.settings().limits();
        let Some(target) = &cluster.target else {
            // The deadlines are in that spec too.
            self.message = format!("the spec of cluster {name} is invalid");
            return Ok(());
        };
        if self.status.source.is_none() {
            self.status.source =
                check::check(&request, cluster, target, self.observed.backup.as_deref())?.map(Box::new);
            if self.status.source.is_none() {
                return self.wait(limits, format!("Backup {} has not finished", request.backup_name));
            }
        }
        if let Some(source) = self.status.source.as_ref().filter(|_| self.observed.lacks_claim) {
            return Err(Failure::new(Reason::BackupNotFound, format!("{} does not exist", source.backup.destination)));
        }
        if !cluster.view.status.record.is_held_by(&self.jobs.owner.uid) {
            let queue = &cluster.view.status.record.active;
            return self.wait(limits, queue.as_ref().map(|_| queue_message(&cluster.view)).unwrap_or_default());
        }
        self.stage_for_commit(cluster, target.staging.as_ref().ok_or_else(no_claims)?, limits)
    }

    fn stage_for_commit(&mut self, cluster: &Cluster, staging: &Staging, limits: Limits) -> Result<(), Failure> {
        let scratch = self.scratch(staging);
        // The check of the engine's version was made in the image that staged the copy.
        if scratch.is_some_and(|claim| claim.image.as_ref() != Some(&staging.image)) {
            self.jobs.stop();
            self.jobs.delete_scratch("the cluster's image has changed");
            return self.wait(limits, "the cluster's image has changed, so the backup is staged again".to_owned());
        }
        if let Some(scratch) = scratch.filter(|_| self.status.staged_with.is_none()) {
            let state = self.stage(cluster, staging, scratch)?;
            if !matches!(state, JobState::Waiting(_)) {
                self.status.started.get_or_insert(whole_seconds(self.jobs.now).0);
                let is_replaying = matches!(state, JobState::Running(Some(_)));
                if is_replaying || self.status.state == Some(RestoreState::Starting) {
                    self.status.state =
                        Some(if is_replaying { RestoreState::Replaying } else { RestoreState::Restoring });
                }
            }
            if let Some(failure) = self.follow_staging(state, staging) {
                self.jobs.retry_within(limits.retries, failure)?;
            }
        }
        if self.status.staged_with.is_some() {
            let until =
                if cluster.view.is_paused { "is resumed" } else { "accepts it; its status.message names any obstacle" };
            self.message = format!("the backup is staged, and is installed once cluster {} {until}", cluster.view.name);
        }
        let message = std::mem::take(&mut self.message);
        self.wait(limits, message)
    }

    fn wait(&mut self, limits: Limits, message: String) -> Result<(), Failure> {
        self.message = message;
        let created = self.metadata.creation_timestamp.as_ref().map(|time| time.0).unwrap_or_default();
        match self.status.started {
            Some(started) => {
                require_within(limits.active, (started, self.jobs.now), "activeDeadlineSeconds", &self.message)
            }
            None => require_within(limits.starting, (created, self.jobs.now), "startingDeadlineSeconds", &self.message),
        }
    }

    /// Returns the scratch claim once it exists. Without it, any staged copy is lost.
    fn scratch(&mut self, staging: &Staging) -> Option<&'a Claim> {
        let scratch = self.jobs.scratch(staging);
        if scratch.is_none() {
            self.status.staged_with = None;
            self.jobs.stop();
            "the scratch claim is being created".clone_into(&mut self.message);
        }
        scratch
    }

    fn stage(&mut self, cluster: &Cluster, staging: &Staging, scratch: &Claim) -> Result<JobState, Failure> {
        let (Ok(request), Some(source)) = (self.request, &self.status.source) else {
            return Err(Failure::new(Reason::InvalidSpec, "its spec or its status has been changed"));
        };
        let (view, is_archiving) = (&cluster.view, cluster.view.status.archive.is_some());
        let replay = match request.pitr {
            Some(pitr) => Some(Box::new(Replay {
                storage: source.logs.as_ref().map(|logs| logs.recorded_place()).transpose()?,
                target: pitr.target().map_err(|error| invalid(vec![error]))?,
                crosses_gaps: self
                    .metadata
                    .annotations
                    .iter()
                    .flatten()
                    .any(|(key, value)| key == keys::UNSAFE_PITR && value != "false"),
                live_history: view
                    .history
                    .clone()
                    .filter(|_| view.is_available && is_archiving && self.status.committed.is_none()),
            })),
            None => None,
        };
        let task = Task::Stage {
            uid: self.jobs.owner.uid.clone(),
            backup: source.backup.recorded_place()?,
            replay,
            checks: false,
        };
        Ok(self.run(Purpose::Stage, staging, scratch, &task))
    }

    fn run(&mut self, purpose: Purpose, staging: &Staging, scratch: &Claim, task: &Task) -> JobState {
        let chosen = self.status.source.as_ref().map(|source| source.pod.clone()).unwrap_or_default();
        let resources = self.request.ok().and_then(|request| request.resources);
        self.jobs.run(purpose, |owner| pod::on_scratch(staging, scratch, (&chosen, resources), &owner.labels, task))
    }

    /// Records the state of the staging Job, and returns its failure.
    fn follow_staging(&mut self, state: JobState, staging: &Staging) -> Option<Failure> {
        match state {
            JobState::Waiting(why) => self.message = why,
            JobState::Running(_) => "the backup is being staged".clone_into(&mut self.message),
            JobState::Ended(Outcome::Staged(restored_to)) => {
                (self.status.restored_to, self.status.staged_with) = (Some(restored_to), Some(staging.image.clone()));
                self.jobs.stop();
            }
            JobState::Ended(outcome) => return Some(failure_of(outcome)),
        }
        None
    }

    /// Follows the cluster after the commit, and serves it the staged copy for as long as it needs that.
    fn install(&mut self, cluster: &Cluster, installation: &Installation) {
        let name = &self.jobs.owner.name;
        if self.status.committed.replace(installation.committed).is_none() {
            let message = format!("cluster {} gives up its data for that of Restore {name}", cluster.view.name);
            self.events.push(NewEvent::normal("RestoreCommitted", message).also_on(Some(cluster.reference.clone())));
        }
        (self.status.reason, self.status.comments, self.status.served_at) = (None, String::new(), None);
        let is_stopping = installation.step == InstallStep::Stopping;
        self.status.state =
            Some(if is_stopping { RestoreState::StoppingCluster } else { RestoreState::StartingCluster });
        match installation.step {
            InstallStep::Stopping | InstallStep::Loading => {
                if let Some(staging) = cluster.target.as_ref().and_then(|target| target.staging.as_ref()) {
                    self.serve(cluster, staging);
                }
            }
            InstallStep::Joining => self.jobs.stop(),
            InstallStep::Finished => {
                let position = self.status.restored_to.as_ref().map_or("", |it| &it.position);
                let message = format!("Restore {name} has restored cluster {} up to {position}", cluster.view.name);
                self.end(RestoreState::Succeeded, NewEvent::normal("RestoreSucceeded", message));
            }
        }
        if self.message.is_empty() {
            self.message = cluster.view.progress.clone().unwrap_or_default();
        }
    }

    fn serve(&mut self, cluster: &Cluster, staging: &Staging) {
        let Some(scratch) = self.scratch(staging) else { return };
        if self.jobs.is_unschedulable_for(UNSCHEDULABLE_LIMIT) {
            self.jobs.stop();
            return self.jobs.delete_scratch("no machine can mount it");
        }
        if self.status.staged_with.is_none() {
            match self.stage(cluster, staging, scratch) {
                Ok(state) => {
                    self.follow_staging(state, staging).into_iter().for_each(|failure| self.jobs.retry(failure))
                }
                Err(failure) => self.message = failure.message,
            }
            return;
        }
        let task = Task::Serve { uid: self.jobs.owner.uid.clone() };
        match self.run(Purpose::Serve, staging, scratch, &task) {
            JobState::Waiting(why) => self.message = why,
            JobState::Running(address) => self.status.served_at = address,
            JobState::Ended(outcome) => match failure_of(outcome) {
                Failure { reason: Reason::Corrupt, .. } => self.status.staged_with = None,
                failure => self.jobs.retry(failure),
            },
        }
    }

    fn end(&mut self, state: RestoreState, event: NewEvent) {
        (self.status.state, self.status.completed) = (Some(state), Some(whole_seconds(self.jobs.now).0));
        (self.status.staged_with, self.status.served_at) = (None, None);
        self.events.push(event.also_on(self.observed.cluster.as_ref().map(|cluster| cluster.reference.clone())));
    }
}
