//! Takes a backup.

use quorate_backup::{Failure, Outcome, Reason, Service, Source, Summary, Task};
use quorate_common::{FieldError, NewEvent, conditions::whole_seconds};

use super::Planner;
use crate::{
    Target,
    crd::{self, BackupState, JobPod, Limits, Purpose, Settings, invalid},
    jobs::{JobState, failure_of, pod, require_within},
    surroundings::{Cluster, queue_message},
};

const STORAGE_FIELD: &str = "spec.storageName";

impl Planner<'_> {
    pub(super) fn take(&mut self, storage_name: Result<&str, &FieldError>) {
        self.status.state.get_or_insert(BackupState::Starting);
        let storage_name = storage_name.map_err(|error| invalid(vec![error.clone()]));
        if let Err(failure) = storage_name.and_then(|name| self.proceed(name)) {
            self.fail(failure);
        }
    }

    /// Returns the name of the claim of a Backup to a filesystem.
    pub(super) fn claim_name(&self) -> String {
        format!("xb-{}", self.jobs.owner.name)
    }

    /// Stops the Job that takes the backup, if there is one, and records whether it may have stored anything.
    pub(super) fn abandon(&mut self) {
        if self.jobs.current(Purpose::Take).is_some() {
            self.status.has_leftovers |= self.jobs.has_started();
            self.jobs.stop();
        }
    }

    fn proceed(&mut self, storage_name: &str) -> Result<(), Failure> {
        crd::check_name(&self.jobs.owner.name)?;
        let name = self.cluster_name;
        let Some(cluster) = &self.observed.cluster else {
            if self.status.pod.is_some() {
                return Err(Failure::new(Reason::ClusterDeleted, format!("cluster {name} has been deleted")));
            }
            return self.wait(Settings::of(None).limits(), format!("cluster {name} does not exist"));
        };
        let limits = cluster.settings().limits();
        self.status.history.clone_from(&cluster.view.history);
        let Some(target) = &cluster.target else {
            // The deadlines are in that spec too, and the default must not end a backup that runs.
            self.message = format!("the spec of cluster {name} is invalid");
            let message = self.message.clone();
            return if self.status.state == Some(BackupState::Running) { Ok(()) } else { self.wait(limits, message) };
        };
        if !self.jobs.exists(Purpose::Take) {
            target.require_no_mistakes()?;
            target.obstacle.clone().map_or(Ok(()), Err)?;
        }
        if self.status.pod.is_none() {
            self.choose_destination(cluster, target, storage_name)?;
        }
        if !cluster.view.status.record.is_held_by(&self.jobs.owner.uid) {
            self.abandon();
            return self.wait(limits, queue_message(&cluster.view));
        }
        self.run(cluster, target, limits)
    }

    fn wait(&mut self, limits: Limits, message: String) -> Result<(), Failure> {
        self.message = message;
        let created = self.metadata.creation_timestamp.as_ref().map(|time| time.0).unwrap_or_default();
        match (self.status.state, self.jobs.current(Purpose::Take)) {
            (Some(BackupState::Running), Some(job)) => {
                require_within(limits.active, (job.since, self.jobs.now), "activeDeadlineSeconds", &self.message)
            }
            _ => require_within(limits.starting, (created, self.jobs.now), "startingDeadlineSeconds", &self.message),
        }
    }

    /// Copies the storage's settings into the status, so that the backup can be used and deleted without the cluster.
    fn choose_destination(&mut self, cluster: &Cluster, target: &Target, storage_name: &str) -> Result<(), Failure> {
        let (settings, owner) = (cluster.settings(), &self.jobs.owner);
        let (storage, (root, mut place)) =
            settings.storage(storage_name, STORAGE_FIELD, &self.claim_name()).map_err(invalid)?;
        if let Some(field) = target.encrypted_by.filter(|_| place.keys.is_none()) {
            let remedy = format!("give one, because {field} does not encrypt the cluster's backups");
            let field = format!("{}.storages.{storage_name}.encryptionSecret", crd::PATH);
            return Err(invalid(vec![FieldError::new(field, remedy)]));
        }
        if place.service != Service::Volume {
            place = place.join(&self.source()).backups().join(&format!("{}-{}", owner.name, owner.uid));
        }
        self.status.location = root.at(&place);
        (self.status.storage_name, self.status.storage_type) = (storage_name.to_owned(), storage.type_.clone());
        self.status.pod = Some(Box::new(settings.job_pod(Some(storage)).completed_from(&target.pod)));
        Ok(())
    }

    /// Returns the cluster's namespace and name, which are also its folder in a storage.
    pub(super) fn source(&self) -> String {
        format!("{}/{}", self.jobs.owner.namespace, self.cluster_name)
    }

    fn run(&mut self, cluster: &Cluster, target: &Target, limits: Limits) -> Result<(), Failure> {
        let (backup, settings) = (self.status.location.recorded_place()?, cluster.settings());
        if backup.service == Service::Volume {
            let (storage, _) =
                settings.storage(&self.status.storage_name, STORAGE_FIELD, &backup.bucket).map_err(invalid)?;
            if storage.claim().and_then(|spec| self.jobs.claim(&backup.bucket, spec, None)).is_none() {
                self.jobs.stop();
                return self.wait(limits, format!("claim {} is being created", backup.bucket));
            }
        }
        let chosen = self.status.pod.clone().unwrap_or_default();
        let state = self.members(target, &chosen).map_or_else(
            |state| *state,
            |members| {
                let source = Source { history: cluster.view.history.clone().unwrap_or_default(), members };
                let task = Task::Take { uid: self.jobs.owner.uid.clone(), cluster: self.source(), source, backup };
                self.jobs.run(Purpose::Take, |owner| pod::template(&target.pod, &chosen, &owner.labels, &task))
            },
        );
        match state {
            JobState::Waiting(why) => self.wait(limits, why),
            JobState::Running(_) => {
                self.status.state = Some(BackupState::Running);
                self.wait(limits, "the backup is being copied".to_owned())
            }
            JobState::Ended(Outcome::Taken(summary)) => {
                self.status.logs = settings.log_storage().filter(|_| summary.last_transaction.is_some()).map(Box::new);
                self.succeed(summary);
                Ok(())
            }
            JobState::Ended(outcome) => {
                self.status.state = Some(BackupState::Running);
                self.status.has_leftovers |= !matches!(outcome, Outcome::Failed { is_clean: true, .. });
                self.jobs.retry_within(limits.retries, failure_of(outcome)).inspect_err(|_| self.jobs.stop())
            }
        }
    }

    /// Returns where the Job finds the members' data. If pods must send that and some do not listen yet, it returns the
    /// state of one of those.
    fn members(&mut self, target: &Target, chosen: &JobPod) -> Result<Vec<String>, Box<JobState>> {
        self.jobs.needs_token = !target.senders.is_empty();
        // The Job has the addresses from its start, and fails by itself if a sender goes.
        if target.senders.is_empty() || self.jobs.exists(Purpose::Take) {
            return Ok(target.members.clone());
        }
        let states = target.senders.iter().enumerate().map(|(index, base)| {
            self.jobs
                .run_beside(Purpose::Take, index, |owner| pod::for_member(base, chosen, &owner.labels, &Task::Send))
        });
        let address = |state| match state {
            JobState::Running(Some(address)) => Ok(address.to_string()),
            JobState::Running(None) => {
                Err(Box::new(JobState::Waiting("a pod that sends files is starting".to_owned())))
            }
            other => Err(Box::new(other)),
        };
        Vec::from_iter(states).into_iter().map(address).collect()
    }

    fn succeed(&mut self, summary: Summary) {
        self.finish(BackupState::Succeeded);
        let status = &mut self.status;
        status.earliest_date = summary.last_transaction.map(|_| summary.earliest_target());
        (status.last_transaction, status.size_bytes) = (summary.last_transaction, Some(summary.size_bytes));
        (status.engine, status.history, status.position) =
            (Some(summary.engine), Some(summary.history), summary.position);
        status.has_leftovers = false;
        let message = format!("Backup {} is stored in {}", self.jobs.owner.name, status.location.destination);
        self.announce(NewEvent::normal("BackupSucceeded", message));
        if let Some(omission) = &summary.omission {
            let message = format!("Backup {} is not complete: {omission}", self.jobs.owner.name);
            self.announce(NewEvent::warning("NotBackedUp", message));
        }
        self.status.omission = summary.omission;
    }

    fn fail(&mut self, Failure { reason, message }: Failure) {
        self.abandon();
        self.finish(BackupState::Failed);
        let text = format!("Backup {} failed: {message}", self.jobs.owner.name);
        self.announce(NewEvent::warning(<&str>::from(reason), text));
        (self.status.reason, self.status.error) = (Some(reason), message);
    }

    fn finish(&mut self, state: BackupState) {
        (self.status.state, self.status.completed) = (Some(state), Some(whole_seconds(self.jobs.now).0));
        self.message.clear();
        self.jobs.stop();
    }
}
