//! How long the agent waits, and what it says meanwhile.

use std::time::Duration;

use anyhow::bail;
use tokio::time::Instant;

/// Twice as long as a cluster's DNS usually keeps an old answer.
pub(super) const LIMIT: Duration = Duration::from_secs(60);

/// One wait. Each reason is logged once, until another takes its place.
#[derive(Default)]
pub(super) struct Patience {
    said: String,
    hindered_since: Option<Instant>,
}

impl Patience {
    /// For what a healthy start may meet, which is waited out however long it takes.
    pub(super) fn expect(&mut self, reason: String) {
        self.hindered_since = None;
        self.say(reason);
    }

    /// For what may need a person. It fails after [`LIMIT`], as only a container that ends shows in the status.
    pub(super) fn endure(&mut self, reason: String) -> anyhow::Result<()> {
        if self.hindered_since.get_or_insert_with(Instant::now).elapsed() >= LIMIT {
            bail!(reason);
        }
        self.say(reason);
        Ok(())
    }

    fn say(&mut self, reason: String) {
        if reason != self.said {
            log!("waiting: {reason}");
            self.said = reason;
        }
    }
}
