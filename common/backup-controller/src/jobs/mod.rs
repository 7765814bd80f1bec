//! Runs the Jobs of a Backup or a Restore. One is current at a time, and it may have others beside it.
//!
//! Each Job has one pod, and the operator repeats it after a failure. That way every attempt's outcome is read, and a
//! failure that cannot pass is not repeated.

mod create;
mod observe;
pub(crate) mod pod;

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::{
        batch::v1::{Job, JobSpec},
        core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec, PodTemplateSpec},
    },
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{Resource, ResourceExt, api::ObjectMeta};
use quorate_backup::{Failure, Outcome, Reason};
use quorate_common::{
    CustomResource, Stored,
    child::{Desired, Kind, kinds::CLAIM},
    conditions::whole_seconds,
    names::join_within_label,
    parts::pairs,
    reconcile::{Step, Steps},
};
use quorate_core::{Backoff, text::digest};
use serde_json::json;

pub(crate) use create::CreateJob;
use observe::Verdict;
pub(crate) use observe::{Caches, Claim, ListedPod, Owned, managed};

use crate::{
    Database, Staging,
    crd::{CurrentJob, JobRecord, Purpose},
    keys,
};

const RETRIES: Backoff = Backoff { first: Duration::from_secs(5), longest: Duration::from_mins(10) };
/// A Job whose owner was deleted with the orphan policy is removed after this time.
const SECONDS_KEPT: i32 = 24 * 3600;
/// How long a Job gets to start before a changed spec replaces it.
const STUCK_TIME: SignedDuration = SignedDuration::from_secs(30);
/// How often an unfinished Backup or Restore is looked at, since no watch reports that a deadline has passed.
pub(crate) const BUSY_INTERVAL: Duration = Duration::from_secs(15);

/// A Backup or a Restore, as its Jobs and claims name it.
pub(crate) struct Owner {
    pub name: String,
    pub uid: String,
    pub namespace: String,
    reference: Option<OwnerReference>,
    pub labels: BTreeMap<String, String>,
}

impl Owner {
    /// `label` is the key under which its Jobs give its name.
    pub(crate) fn of<D: Database>(resource: &Stored<impl CustomResource>, label: &str, cluster: &str) -> Self {
        let (name, uid) = (resource.name_any(), resource.uid().unwrap_or_default());
        let mut labels = pod::labels::<D>(cluster);
        labels.extend(pairs([(label, &name), (keys::OWNER_UID, &uid)]));
        let reference =
            resource.controller_owner_ref(&()).map(|it| OwnerReference { block_owner_deletion: None, ..it });
        Self { name, uid, namespace: resource.namespace().unwrap_or_default(), reference, labels }
    }

    fn child(&self, name: String) -> ObjectMeta {
        ObjectMeta {
            name: Some(name),
            namespace: Some(self.namespace.clone()),
            labels: Some(self.labels.clone()),
            owner_references: self.reference.clone().map(|reference| vec![reference]),
            ..ObjectMeta::default()
        }
    }

    fn child_name(&self, suffix: &str) -> String {
        child_name(&self.name, &self.uid, suffix)
    }

    pub(crate) fn kept_name(&self) -> String {
        kept_name(&self.name, &self.uid)
    }

    fn scratch_name(&self) -> String {
        self.child_name("scratch")
    }
}

/// Returns a name that no child of another resource has, even of one with the same name.
fn child_name(owner: &str, uid: &str, suffix: &str) -> String {
    join_within_label(&owner.replace('.', "-"), &format!("{}-{suffix}", digest(uid.as_bytes(), 5)))
}

/// Returns the name of the claim in which a Restore keeps a copy of a member's files.
pub(crate) fn kept_name(restore: &str, uid: &str) -> String {
    child_name(restore, uid, "kept")
}

/// The state of the current Job.
pub(crate) enum JobState {
    /// Its container has not started, for this reason.
    Waiting(String),
    /// Its container runs. The address is given once the pod is ready.
    Running(Option<IpAddr>),
    Ended(Outcome),
}

/// Plans the Jobs and claims of one resource for one pass.
pub(crate) struct Jobs<'a> {
    pub owner: Owner,
    pub owned: &'a Owned,
    pub record: JobRecord,
    pub steps: Steps<CreateJob>,
    pub now: Timestamp,
    /// Whether the Jobs that are created now get the resource's own token for transfers.
    pub needs_token: bool,
}

impl<'a> Jobs<'a> {
    pub(crate) fn new(owner: Owner, owned: &'a Owned, record: JobRecord, now: Timestamp) -> Self {
        Self { owner, owned, record, steps: Steps::default(), now, needs_token: false }
    }

    pub(crate) fn current(&self, purpose: Purpose) -> Option<&CurrentJob> {
        self.record.job.as_ref().filter(|job| job.purpose == purpose)
    }

    /// Makes a Job with this purpose the current one. Its name is stored before it is created.
    fn begin(&mut self, purpose: Purpose) -> CurrentJob {
        if let Some(current) = self.current(purpose) {
            return current.clone();
        }
        let (name, since) = (self.next_name(purpose), whole_seconds(self.now).0);
        let first = CurrentJob { name, purpose, since, failures: 0, last_failure: None, not_before: None };
        self.record.job.insert(first).clone()
    }

    /// Whether the current Job has this purpose, and has been created.
    pub(crate) fn exists(&self, purpose: Purpose) -> bool {
        self.current(purpose).is_some_and(|current| self.owned.jobs.iter().any(|job| job.name == current.name))
    }

    /// Sees to it that a Job with this purpose runs, and returns its state.
    pub(crate) fn run(&mut self, purpose: Purpose, pod: impl FnOnce(&Owner) -> PodTemplateSpec) -> JobState {
        let current = self.begin(purpose);
        self.follow(&current.name, &current, pod)
    }

    /// Works as [`Self::run`] does, for one of the Jobs beside that one. They are repeated and deleted with it.
    pub(crate) fn run_beside(
        &mut self,
        purpose: Purpose,
        index: usize,
        pod: impl FnOnce(&Owner) -> PodTemplateSpec,
    ) -> JobState {
        let current = self.begin(purpose);
        let name = self.owner.child_name(&format!("{purpose}-{}-{index}", self.record.job_count.unwrap_or(0)));
        self.follow(&name, &current, pod)
    }

    fn follow(
        &mut self,
        name: &str,
        current: &CurrentJob,
        template: impl FnOnce(&Owner) -> PodTemplateSpec,
    ) -> JobState {
        let after_failure = |text: String| match &current.last_failure {
            Some(failure) => JobState::Waiting(format!("{text}; the last attempt failed: {failure}")),
            None => JobState::Waiting(text),
        };
        let Some(job) = self.owned.jobs.iter().find(|job| job.name == name) else {
            // Two pods must not work on the same files, so the pod of an earlier Job is waited for.
            let fellows = || self.owned.jobs.iter().filter(|job| job.goes_with(&current.name));
            let is_clear = self.owned.pods.iter().all(|pod| {
                let is_current = fellows().any(|job| pod.owner_uid.as_ref() == Some(&job.uid));
                is_current || pod.outcome.is_some() || pod.is_stuck_terminating(self.now)
            });
            if is_clear && current.not_before.is_none_or(|time| time <= self.now) {
                self.steps.add(Step::Custom(self.job(name, current, template(&self.owner))));
            }
            return after_failure(format!("Job {name} is about to start"));
        };
        let pod = self.owned.pods.iter().find(|pod| pod.owner_uid.as_ref() == Some(&job.uid));
        // A Job's template cannot be edited, so a corrected image or placement needs a new Job.
        let is_stuck = job.verdict.is_none()
            && pod.is_none_or(|pod| !pod.has_started && pod.outcome.is_none() && !pod.obstacle().is_empty())
            && self.now.duration_since(job.created) >= STUCK_TIME;
        let is_outdated = is_stuck && job.template_hash != Some(template_hash(&template(&self.owner)));
        match (pod.and_then(|pod| pod.outcome.clone()), &job.verdict, pod) {
            _ if job.is_terminating => after_failure(format!("Job {name} is being deleted, and will be run again")),
            _ if is_outdated => {
                self.steps.add(Step::delete(Kind::of::<Job>(), name, &job.uid, "it cannot start, and is outdated"));
                after_failure(format!("Job {name} is being deleted, and will be run again"))
            }
            (Some(outcome), ..) => JobState::Ended(outcome),
            (None, Some(Verdict::Failed), _) => JobState::Ended(
                Failure::new(Reason::JobFailed, format!("the pod of Job {name} was deleted or lost")).into(),
            ),
            (None, Some(Verdict::Complete), _) => {
                self.steps.add(Step::delete(Kind::of::<Job>(), name, &job.uid, "its result went with its pod"));
                after_failure(format!("Job {name} is being deleted, and will be run again"))
            }
            (None, None, Some(pod)) if pod.has_started => JobState::Running(pod.address.filter(|_| pod.is_ready())),
            (None, None, Some(pod)) => after_failure(format!("Job {name} has not started{}", pod.obstacle())),
            (None, None, None) => after_failure(format!("Job {name} has no pod yet; kubectl describe job shows why")),
        }
    }

    /// Records a failure of the current Job, so that another follows it after a delay.
    pub(crate) fn retry(&mut self, failure: Failure) {
        let Some(failed) = self.record.job.take() else { return };
        let failures = failed.failures.saturating_add(1);
        let not_before = self.now.checked_add(RETRIES.after(failures)).ok().map(|time| whole_seconds(time).0);
        let name = self.next_name(failed.purpose);
        self.record.job = Some(CurrentJob { name, failures, last_failure: Some(failure), not_before, ..failed });
    }

    /// Works as [`Self::retry`] does if the failure may pass and at most `retries` came before it. Otherwise it returns
    /// the failure.
    pub(crate) fn retry_within(&mut self, retries: u32, failure: Failure) -> Result<(), Failure> {
        if !failure.reason.may_pass() || self.record.job.as_ref().is_none_or(|job| job.failures >= retries) {
            return Err(failure);
        }
        self.retry(failure);
        Ok(())
    }

    /// Has every Job deleted.
    pub(crate) fn stop(&mut self) {
        self.record.job = None;
    }

    /// Whether the container of some Job has started.
    pub(crate) fn has_started(&self) -> bool {
        self.owned.pods.iter().any(|pod| pod.has_started)
    }

    /// Whether the pod of the current Job has found no machine for at least this long.
    pub(crate) fn is_unschedulable_for(&self, time: Duration) -> bool {
        let has_waited = |since| self.now.duration_since(since).unsigned_abs() >= time;
        let job = self.owned.jobs.iter().find(|job| self.record.job.as_ref().is_some_and(|it| it.name == job.name));
        let mut pods =
            self.owned.pods.iter().filter(|pod| job.is_some_and(|job| pod.owner_uid.as_ref() == Some(&job.uid)));
        pods.any(|pod| pod.is_unschedulable() && !pod.is_terminating() && has_waited(pod.since))
    }

    /// Returns the claim with this name once it exists, and creates it until then.
    pub(crate) fn claim(
        &mut self,
        name: &str,
        spec: &PersistentVolumeClaimSpec,
        recipe: Option<&str>,
    ) -> Option<&'a Claim> {
        if let Some(claim) = self.owned.claims.iter().find(|claim| claim.name == name) {
            return Some(claim).filter(|claim| !claim.is_terminating);
        }
        let annotations = recipe.map(|recipe| pairs([(keys::STAGING_RECIPE, recipe)]));
        let access_modes = spec.access_modes.clone().filter(|modes| !modes.is_empty());
        let access_modes = access_modes.or_else(|| Some(vec!["ReadWriteOnce".to_owned()]));
        self.steps.add(Step::Create(Desired::new(&PersistentVolumeClaim {
            metadata: ObjectMeta { annotations, ..self.owner.child(name.to_owned()) },
            spec: Some(PersistentVolumeClaimSpec { access_modes, ..spec.clone() }),
            status: None,
        })));
        None
    }

    pub(crate) fn scratch(&mut self, staging: &Staging) -> Option<&'a Claim> {
        self.claim(&self.owner.scratch_name(), &staging.claim, Some(&staging.recipe))
    }

    pub(crate) fn existing_scratch(&self) -> Option<&'a Claim> {
        self.owned.claims.iter().find(|claim| claim.name == self.owner.scratch_name())
    }

    pub(crate) fn delete_claim(&mut self, name: &str, because: &'static str) {
        let claims = self.owned.claims.iter().filter(|claim| claim.name == name && !claim.is_terminating);
        claims.for_each(|claim| self.steps.add_independent(Step::delete(CLAIM, name, &claim.uid, because)));
    }

    pub(crate) fn delete_scratch(&mut self, because: &'static str) {
        self.delete_claim(&self.owner.scratch_name(), because);
    }

    /// Returns the record and the steps, which delete every Job but the current one, and when a retry is due.
    pub(crate) fn finish(mut self) -> (JobRecord, Steps<CreateJob>, Option<Duration>) {
        let current = self.record.job.as_ref();
        for job in self
            .owned
            .jobs
            .iter()
            .filter(|job| !job.is_terminating && current.is_none_or(|it| !job.goes_with(&it.name)))
        {
            self.steps.add_independent(Step::delete(Kind::of::<Job>(), &job.name, &job.uid, "it is no longer needed"));
        }
        let wait = current.and_then(|job| self.now.duration_until(job.not_before?).try_into().ok());
        (self.record, self.steps, wait.filter(|wait: &Duration| !wait.is_zero()))
    }

    fn next_name(&mut self, purpose: Purpose) -> String {
        let count = self.record.job_count.unwrap_or(0).saturating_add(1);
        self.record.job_count = Some(count);
        self.owner.child_name(&format!("{purpose}-{count}"))
    }

    fn job(&self, name: &str, current: &CurrentJob, mut template: PodTemplateSpec) -> CreateJob {
        let annotations = Some(pairs([(keys::TEMPLATE_HASH, &template_hash(&template))]));
        let mut metadata = ObjectMeta { annotations, ..self.owner.child(name.to_owned()) };
        let pod = template.spec.get_or_insert_default();
        pod.restart_policy = Some("Never".to_owned());
        let token = self.needs_token.then(|| self.owner.child_name("transfer"));
        token.iter().for_each(|secret| pod::add_token(pod, secret));
        if name != current.name {
            metadata.labels.get_or_insert_default().insert(keys::BESIDE.to_owned(), current.name.clone());
        }
        let spec = JobSpec {
            backoff_limit: Some(0),
            ttl_seconds_after_finished: Some(SECONDS_KEPT),
            template,
            ..JobSpec::default()
        };
        let job = Desired::new(&Job { metadata, spec: Some(spec), status: None });
        CreateJob { job, token: token.map(|name| self.owner.child(name)) }
    }
}

fn template_hash(template: &PodTemplateSpec) -> String {
    digest(json!(template).to_string().as_bytes(), 16)
}

/// Returns the failure that an outcome stands for, when it is not the success that was expected.
pub(crate) fn failure_of(outcome: Outcome) -> Failure {
    match outcome {
        Outcome::Failed { failure, .. } => failure,
        other => Failure::new(Reason::JobFailed, format!("the Job reported what it was not asked for: {other:?}")),
    }
}

/// Fails if `limit` has passed since `since`. `what` says what was going on, and `field` names the limit.
pub(crate) fn require_within(
    limit: SignedDuration,
    (since, now): (Timestamp, Timestamp),
    field: &str,
    what: &str,
) -> Result<(), Failure> {
    if now.duration_since(since) < limit {
        return Ok(());
    }
    Err(Failure::new(Reason::TimedOut, format!("{field} ({}) has passed: {what}", limit.as_secs())))
}
