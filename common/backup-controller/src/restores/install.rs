//! Follows a committed Restore, and runs the Jobs that bring its staged copy into the cluster.

use std::{net::IpAddr, time::Duration};

use quorate_backup::{Failure, Outcome, Reason, Task};
use quorate_common::NewEvent;

use super::plan::Planner;
use crate::{
    Installer, Staging,
    crd::{InstallStep, Installation, NewClaim, Purpose, RestoreState},
    jobs::{JobState, failure_of, pod},
    surroundings::Cluster,
};

/// After the commit, a scratch claim is given up if its pod finds no machine for this long, as when that is gone.
const UNSCHEDULABLE_LIMIT: Duration = Duration::from_mins(10);
/// How often a load is repeated that has failed before it changed anything.
const LOAD_RETRIES: u32 = 8;

impl Planner<'_> {
    /// Follows the cluster after the commit, and serves it the staged copy for as long as it needs that.
    pub(super) fn install(&mut self, cluster: &Cluster, installation: &Installation) {
        let name = &self.jobs.owner.name;
        if self.status.committed.replace(installation.committed).is_none() {
            let message = format!("cluster {} gives up its data for that of Restore {name}", cluster.view.name);
            self.events.push(NewEvent::normal("RestoreCommitted", message).also_on(Some(cluster.reference.clone())));
        }
        (self.status.reason, self.status.comments, self.status.served_at) = (None, String::new(), None);
        self.status.state = Some(match installation.step {
            _ if self.installer == Installer::LoadJob => RestoreState::Restoring,
            InstallStep::Stopping => RestoreState::StoppingCluster,
            _ => RestoreState::StartingCluster,
        });
        // A pull counts only for the claim that it began with, since the cluster makes a new one if that is lost.
        let claim = installation.claim.as_ref();
        if self.status.fills.as_ref() != claim.map(|claim| &claim.uid) {
            if self.status.fills.is_some() {
                self.jobs.stop();
            }
            (self.status.fills, self.status.installed) = (claim.map(|claim| claim.uid.clone()), false);
        }
        match (installation.step, cluster.target.as_ref().and_then(|target| target.staging.as_ref())) {
            (InstallStep::Finished, _) => return self.succeed(cluster),
            (step, _) if step == InstallStep::Joining || self.status.installed => self.jobs.stop(),
            (_, None) => {}
            (_, Some(staging)) if self.installer == Installer::LoadJob => {
                if let Err(Failure { reason, message }) = self.load(staging) {
                    let text = format!("Restore {} failed: {message}", self.jobs.owner.name);
                    (self.status.reason, self.status.comments) = (Some(reason), message);
                    self.end(RestoreState::Failed, NewEvent::warning(<&str>::from(reason), text));
                }
            }
            (_, Some(staging)) => self.serve(cluster, staging, claim),
        }
        if self.message.is_empty() {
            self.message = cluster.view.progress.clone().unwrap_or_default();
        }
    }

    fn serve(&mut self, cluster: &Cluster, staging: &Staging, claim: Option<&NewClaim>) {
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
        self.jobs.needs_token = self.installer == Installer::PullJob;
        let task = Task::Serve { uid: self.jobs.owner.uid.clone() };
        match self.run(Purpose::Serve, staging, scratch, &task) {
            JobState::Waiting(why) => self.message = why,
            JobState::Running(address) => {
                self.status.served_at = address;
                if let Some((claim, address)) = claim.zip(address) {
                    self.pull(staging, claim, address);
                }
            }
            JobState::Ended(outcome) => match failure_of(outcome) {
                Failure { reason: Reason::Corrupt, .. } => self.status.staged_with = None,
                failure => self.jobs.retry(failure),
            },
        }
    }

    /// Runs the Job that pulls the staged copy from the pod at `from`.
    fn pull(&mut self, staging: &Staging, claim: &NewClaim, from: IpAddr) {
        let chosen = self.status.source.as_ref().map(|source| source.pod.clone()).unwrap_or_default();
        let task = Task::Pull { uid: self.jobs.owner.uid.clone(), from };
        let base = pod::with_scratch(&staging.puller, staging, &claim.name);
        match self.jobs.run_beside(Purpose::Serve, 0, |owner| pod::for_member(&base, &chosen, &owner.labels, &task)) {
            JobState::Waiting(why) => self.message = why,
            JobState::Running(_) => self.message = format!("the staged copy is being pulled into claim {}", claim.name),
            JobState::Ended(Outcome::Installed { .. }) => {
                self.status.installed = true;
                self.jobs.stop();
            }
            JobState::Ended(outcome) => self.jobs.retry(failure_of(outcome)),
        }
    }

    /// Runs the Job that loads the running cluster. The agent records on the scratch claim that it has begun, so the
    /// Job is safe to repeat for as long as that claim lasts.
    fn load(&mut self, staging: &Staging) -> Result<(), Failure> {
        let lost = || Failure::partly_restored("the scratch claim is lost");
        let scratch = self.jobs.existing_scratch().ok_or_else(lost)?;
        if self.jobs.is_unschedulable_for(UNSCHEDULABLE_LIMIT) {
            return Err(lost());
        }
        match self.run(Purpose::Load, staging, scratch, &Task::Load { uid: self.jobs.owner.uid.clone() }) {
            JobState::Waiting(why) => self.message = why,
            JobState::Running(_) => "the backup is being loaded".clone_into(&mut self.message),
            JobState::Ended(Outcome::Installed { omission }) => {
                (self.status.installed, self.status.omission) = (true, omission);
                self.jobs.stop();
            }
            JobState::Ended(outcome) => self.jobs.retry_within(LOAD_RETRIES, failure_of(outcome))?,
        }
        Ok(())
    }

    fn succeed(&mut self, cluster: &Cluster) {
        let (name, point) = (self.jobs.owner.name.clone(), self.status.restored_to.clone().unwrap_or_default());
        let message = format!("Restore {name} has restored cluster {} up to {point}", cluster.view.name);
        self.end(RestoreState::Succeeded, NewEvent::normal("RestoreSucceeded", message));
        let omission = self.status.omission.iter().map(|it| format!("Restore {name} is not complete: {it}"));
        self.events
            .extend(omission.map(|it| NewEvent::warning("NotRestored", it).also_on(Some(cluster.reference.clone()))));
    }
}
