//! The time of day, from the system or from tokio's pausable clock.

use jiff::Timestamp;
use tokio::time::Instant;

/// Tells the time of day.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    origin: Option<(Timestamp, Instant)>,
}

impl Clock {
    /// The system's clock.
    pub fn system() -> Self {
        Self { origin: None }
    }

    /// A clock that reads `now` at this moment and then follows tokio's, so virtual time drives it.
    pub fn starting_at(now: Timestamp) -> Self {
        Self { origin: Some((now, Instant::now())) }
    }

    /// The current time.
    pub fn now(&self) -> Timestamp {
        match self.origin {
            Some((time, instant)) => time.saturating_add(instant.elapsed()).unwrap_or(time),
            None => Timestamp::now(),
        }
    }
}
