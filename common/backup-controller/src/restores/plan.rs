//! Takes a Restore from its check to its end.
//!
//! The cluster's controller commits a Restore that holds the cluster and has a staged copy. So before its commit, a
//! Restore that has failed or is being deleted ends only after the cluster has let go of it. After its commit it cannot
//! fail, unless the cluster is deleted, another Restore is committed, or a load into a running cluster fails.

use kube::api::ObjectMeta;
use quorate_backup::{Failure, Reason};
use quorate_common::{FieldError, NewEvent, conditions::whole_seconds};

use super::{Observed, check};
use crate::{
    Installer, Staging,
    crd::{self, Limits, RestoreRequest, RestoreState, RestoreStatus, Settings, invalid},
    jobs::{JobState, Jobs, require_within},
    surroundings::{Cluster, queue_message},
};

pub(super) struct Planner<'a> {
    pub observed: &'a Observed,
    pub metadata: &'a ObjectMeta,
    pub installer: Installer,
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
            // After a commit, the kept copy may be the only one until the Restore has succeeded.
            if self.status.committed.is_none() || self.status.state == Some(RestoreState::Succeeded) {
                self.jobs.delete_claim(&self.jobs.owner.kept_name(), "its Restore has ended");
            }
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
        if !request.from_pod.is_empty() && cluster.view.is_available {
            let message = format!(
                "a majority of cluster {name} has a leader, or it is stopped or its agents cannot be asked; fromPod is \
                 only for a lost quorum, since it gives up the writes that the member lacks"
            );
            return Err(Failure::new(Reason::QuorumIntact, message));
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
            let is_queued = cluster.view.status.record.active.is_some() || self.installer == Installer::LoadJob;
            return self.wait(limits, if is_queued { queue_message(&cluster.view) } else { String::new() });
        }
        self.stage_for_commit(cluster, target.staging()?, limits)
    }

    fn stage_for_commit(&mut self, cluster: &Cluster, staging: &Staging, limits: Limits) -> Result<(), Failure> {
        let scratch = self.scratch(staging);
        // The backup was checked against the image and the settings that staged it.
        if scratch.is_some_and(|claim| claim.recipe.as_ref() != Some(&staging.recipe)) {
            self.jobs.stop();
            self.jobs.delete_scratch("the cluster's spec has changed");
            return self.wait(limits, "the cluster's spec has changed, so the backup is staged again".to_owned());
        }
        if let Some(scratch) = scratch.filter(|_| self.status.staged_with.is_none()) {
            let state = self.stage(cluster, staging, scratch)?;
            if !matches!(state, JobState::Waiting(_)) {
                self.status.started.get_or_insert(whole_seconds(self.jobs.now).0);
                // Only a pod that applies logs has a readiness probe.
                let has_logs = self.request.is_ok_and(|request| request.pitr.is_some());
                let is_replaying = has_logs && matches!(state, JobState::Running(Some(_)));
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
            let until = if cluster.view.is_paused { "is resumed" } else { "accepts it; its status names any obstacle" };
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

    pub(super) fn end(&mut self, state: RestoreState, event: NewEvent) {
        (self.status.state, self.status.completed) = (Some(state), Some(whole_seconds(self.jobs.now).0));
        (self.status.staged_with, self.status.served_at) = (None, None);
        self.events.push(event.also_on(self.observed.cluster.as_ref().map(|cluster| cluster.reference.clone())));
    }
}
