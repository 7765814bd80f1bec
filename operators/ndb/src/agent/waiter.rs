//! Logs why the agent is waiting, and limits how long it waits.

use std::time::Duration;

use anyhow::bail;
use tokio::time::Instant;

/// This is twice as long as a cluster's DNS usually caches an answer.
pub(super) const LIMIT: Duration = Duration::from_secs(60);

/// The state of one wait. A reason is logged only when it differs from the previous one.
#[derive(Default)]
pub(super) struct Waiter {
    last_reason: String,
    blocked_since: Option<Instant>,
}

impl Waiter {
    /// Records a reason that is normal during a start, so the wait has no limit.
    pub(super) fn pending(&mut self, reason: String) {
        self.blocked_since = None;
        self.log_reason(reason);
    }

    /// Records a reason that a person may have to fix. It fails after [`LIMIT`], because the status shows the reason
    /// only once the container has exited.
    pub(super) fn blocked(&mut self, reason: String) -> anyhow::Result<()> {
        if self.blocked_since.get_or_insert_with(Instant::now).elapsed() >= LIMIT {
            bail!(reason);
        }
        self.log_reason(reason);
        Ok(())
    }

    fn log_reason(&mut self, reason: String) {
        if reason != self.last_reason {
            log!("waiting: {reason}");
            self.last_reason = reason;
        }
    }
}
