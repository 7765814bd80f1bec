//! Sets the open operation aside for one that cannot wait: a handover that clients need, or the leave of a lost member.
//! The open one may itself be waiting for either of these.

use super::Planner;
use crate::{crd::Purpose, observe::JobState};

impl Planner<'_> {
    /// Whether the open operation, if there is one, has no Job that is running or whose result is still to be recorded.
    pub(super) fn can_interrupt(&self) -> bool {
        self.plan.intent.membership.operation.as_ref().is_none_or(|open| {
            let job = open.job_name.as_ref().and_then(|name| self.observed.job(name));
            open.purpose != Purpose::Switchover && job.is_none_or(|job| open.failed && job.state != JobState::Running)
        })
    }

    pub(super) fn interrupt(&mut self) {
        let membership = &mut self.plan.intent.membership;
        membership.interrupted.extend(membership.operation.take());
    }

    /// Opens the operation that was set aside last, if no other is open.
    ///
    /// A join ends before a replaced member joins, because an engine may allow only one learner. The leave of another
    /// member waits until the replacement is over.
    pub(super) fn resume(&mut self) {
        let replaced = self.replaced().map(|(ordinal, _)| ordinal);
        let membership = &mut self.plan.intent.membership;
        if membership.operation.is_none() {
            membership.operation = membership
                .interrupted
                .pop_if(|it| it.purpose == Purpose::Join || replaced.is_none_or(|ordinal| ordinal == it.ordinal));
        }
    }
}
