//! Tidies up Jobs whose results have been consumed.

use std::cmp::Reverse;

use super::{Planner, Step};
use crate::{observe::JobState, resources::JOB};

/// Enough to read the logs of the last member's join.
const HANDLED_JOBS_KEPT: usize = 5;

impl Planner<'_> {
    pub(super) fn tidy_jobs(&mut self) {
        let operation = self.plan.record.membership.operation.as_ref();
        let current = operation.and_then(|operation| operation.job_name.as_ref());
        let jobs = self.observed.jobs.iter().filter(|job| Some(&job.name) != current && !job.terminating);
        let (mut handled, unhandled): (Vec<_>, Vec<_>) = jobs.partition(|job| job.handled);

        for job in unhandled.into_iter().filter(|job| job.state != JobState::Running) {
            self.plan.steps.push(Step::MarkHandled { job: job.name.clone(), uid: job.uid.clone() });
        }
        handled.sort_by_key(|job| Reverse(job.created));
        for job in handled.into_iter().skip(HANDLED_JOBS_KEPT) {
            let because = "newer Jobs have finished";
            self.plan.steps.push(Step::Delete { kind: JOB, name: job.name.clone(), uid: job.uid.clone(), because });
        }
    }

    /// Not while another Job is running, or has a result that is still to be consumed.
    pub(super) fn may_start_job(&self) -> bool {
        self.may_act() && self.observed.jobs.iter().all(|job| job.handled)
    }
}
