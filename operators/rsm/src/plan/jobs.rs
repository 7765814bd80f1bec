//! Reports Jobs that cannot start, marks finished ones as handled, and deletes old ones.

use std::cmp::Reverse;

use jiff::SignedDuration;
use serde_json::json;

use super::{Planner, Problem, Step};
use crate::{keys, observe::JobState, resources::JOB};

/// How many handled Jobs are kept. This is enough to read the logs of the last member's join.
const HANDLED_JOBS_KEPT: usize = 5;
/// How long a Job's pod may take to start before the obstacle is reported.
const START_TIME: SignedDuration = SignedDuration::from_secs(15);

impl Planner<'_> {
    pub(super) fn report_jobs_that_cannot_start(&mut self) {
        for job in self.observed.jobs.iter().filter(|job| job.state == JobState::Running) {
            // No watch starts a pass when the state of a Job's pod changes.
            self.plan.requeue_in(START_TIME.unsigned_abs());
            let obstacle = job.obstacle.clone().filter(|_| self.observed.now.duration_since(job.created) >= START_TIME);
            self.plan
                .problems
                .extend(obstacle.map(|obstacle| Problem::JobNotStarted { job: job.name.clone(), obstacle }));
        }
    }

    pub(super) fn tidy_jobs(&mut self) {
        let operation = self.plan.intent.membership.operation.as_ref();
        let current = operation.and_then(|operation| operation.job_name.as_ref());
        let jobs = self.observed.jobs.iter().filter(|job| Some(&job.name) != current && !job.terminating);
        let (mut handled, unhandled): (Vec<_>, Vec<_>) = jobs.partition(|job| job.handled);

        for job in unhandled.into_iter().filter(|job| job.state != JobState::Running) {
            let mut patch = json!({"metadata": {"uid": job.uid, "labels": {keys::JOB_HANDLED: "true"}}});
            if job.has_pod && matches!(job.state, JobState::Succeeded { .. }) {
                // Only a sidecar is still running. Kubernetes deletes the pod of a suspended Job.
                patch["spec"] = json!({"suspend": true});
            }
            self.plan.steps.add_independent(Step::Patch(JOB, job.name.clone(), patch));
        }
        handled.sort_by_key(|job| Reverse(job.created));
        for job in handled.into_iter().skip(HANDLED_JOBS_KEPT) {
            self.plan.steps.add_independent(Step::delete(JOB, &job.name, &job.uid, "newer Jobs have finished"));
        }
    }

    /// Whether a Job may start. None may while another is running or has a result that is not handled yet.
    pub(super) fn may_start_job(&self) -> bool {
        self.may_act() && self.observed.jobs.iter().all(|job| job.handled)
    }
}
