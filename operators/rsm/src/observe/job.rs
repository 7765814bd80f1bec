//! What the operator reads of a Job.

use jiff::Timestamp;
use k8s_openapi::api::batch::v1::{self, JobStatus};
use kube::ResourceExt;
use quorate_common::{Partial, child::controller};

use crate::keys;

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
        let state = conditions.filter(|condition| condition.status == "True").find_map(|it| match it.type_.as_str() {
            "Complete" => Some(JobState::Succeeded { at: it.last_transition_time.as_ref().map_or(created, |at| at.0) }),
            "Failed" => Some(JobState::Failed),
            _ => None,
        });
        Self {
            name: job.name_any(),
            uid: job.uid().unwrap_or_default(),
            owner_uid: controller(&job.metadata).map(|owner| owner.uid.clone()),
            created,
            state: state.unwrap_or(JobState::Running),
            handled: job.labels().get(keys::JOB_HANDLED).is_some_and(|handled| handled == "true"),
            terminating: job.metadata.deletion_timestamp.is_some(),
        }
    }
}
