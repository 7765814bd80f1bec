//! What the operator reads of a Job.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::batch::v1::{self, JobStatus};
use kube::ResourceExt;
use quorate_common::{Partial, child::controller};

use crate::keys;

/// How long a Job that has given up may wait for its pod to stop. On a silent machine it would wait for ever.
const STOP_TIME: SignedDuration = SignedDuration::from_secs(45);

pub(super) type Job = Partial<v1::Job, JobStatus>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ActionJob {
    pub name: String,
    pub uid: String,
    pub owner_uid: Option<String>,
    pub created: Timestamp,
    pub state: JobState,
    /// Whether its result has been consumed.
    pub handled: bool,
    pub terminating: bool,
    /// When Kubernetes decided that it has failed.
    pub gave_up: Option<Timestamp>,
    /// Whether it reached its deadline.
    pub timed_out: bool,
    /// How its pod last failed, if this process saw that.
    pub failure: Option<String>,
    /// Whether it has a pod that has not ended.
    pub has_pod: bool,
    /// What keeps its command from starting.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JobState {
    Running,
    Succeeded { at: Timestamp },
    Failed,
}

impl ActionJob {
    pub(super) fn of(job: &Job) -> Self {
        let created = job.creation_timestamp().map(|time| time.0).unwrap_or_default();
        let conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let mut conditions = conditions.filter(|condition| condition.status == "True");
        let verdict = conditions.clone().find(|it| matches!(&*it.type_, "FailureTarget" | "Failed"));
        let state = conditions.find_map(|it| match it.type_.as_str() {
            "Complete" => Some(JobState::Succeeded { at: it.last_transition_time.as_ref().map_or(created, |at| at.0) }),
            "Failed" => Some(JobState::Failed),
            _ => None,
        });
        let handled = job.labels().get(keys::JOB_HANDLED).is_some_and(|handled| handled == "true");
        // A handled Job with no verdict has succeeded, and was suspended to stop a sidecar.
        let unfinished =
            if handled && verdict.is_none() { JobState::Succeeded { at: created } } else { JobState::Running };
        Self {
            name: job.name_any(),
            uid: job.uid().unwrap_or_default(),
            owner_uid: controller(&job.metadata).map(|owner| owner.uid.clone()),
            created,
            state: state.unwrap_or(unfinished),
            handled,
            terminating: job.metadata.deletion_timestamp.is_some(),
            gave_up: verdict.and_then(|it| Some(it.last_transition_time.as_ref()?.0)),
            timed_out: verdict.is_some_and(|it| it.reason.as_deref() == Some("DeadlineExceeded")),
            failure: None,
            has_pod: job.status.as_ref().is_some_and(|status| status.active > Some(0)),
            obstacle: None,
        }
    }

    /// Counts the Job as failed if it gave up long enough before `now`.
    pub(super) fn judged_at(self, now: Timestamp) -> Self {
        let is_overdue = self.gave_up.is_some_and(|at| now.duration_since(at) >= STOP_TIME);
        Self { state: if is_overdue { JobState::Failed } else { self.state }, ..self }
    }

    /// Says how it failed, as far as that is known.
    pub(crate) fn describe_failure(&self) -> Option<String> {
        match (self.timed_out, &self.failure) {
            (true, Some(failure)) => Some(format!("it ran out of time, and {failure}")),
            (true, None) => Some("it ran out of time".to_owned()),
            (false, failure) => failure.clone(),
        }
    }
}
