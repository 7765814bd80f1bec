//! Sets the open operation aside for one that cannot wait: a handover that clients need, or the leave of a lost member.
//! The open one may itself be waiting for either of these.

use super::Planner;
use crate::{
    crd::{Operation, Purpose},
    observe::JobState,
};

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
    /// A join ends before a replaced member joins, because an engine may allow only one learner. The exception is a join
    /// that needs the replaced member's pod. The leave of another member waits until the replacement is over.
    pub(super) fn resume(&mut self) {
        let membership = &self.plan.intent.membership;
        if membership.operation.as_ref().is_some_and(|open| self.needs_replaced_pod(open)) && self.can_interrupt() {
            self.interrupt();
        }
        let (replaced, membership) = (self.replaced().map(|(ordinal, _)| ordinal), &self.plan.intent.membership);
        let is_due = membership.interrupted.last().is_some_and(|it| match it.purpose {
            Purpose::Join => !self.needs_replaced_pod(it),
            _ => replaced.is_none_or(|ordinal| ordinal == it.ordinal),
        });
        if membership.operation.is_none() && is_due {
            self.plan.intent.membership.operation = self.plan.intent.membership.interrupted.pop();
        }
    }

    /// Whether this is a join whose pod the StatefulSet creates only once the replaced member is Ready.
    fn needs_replaced_pod(&self, operation: &Operation) -> bool {
        operation.purpose == Purpose::Join
            && self.observed.creates_pods_in_order()
            && self.roster.member(operation.ordinal).is_none()
            && self.replaced().is_some_and(|(replaced, _)| replaced < operation.ordinal)
    }
}
