//! The time of day, from the system or from tokio's pausable clock.

use jiff::Timestamp;
use tokio::time::Instant;

/// A source of the current time.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    origin: Option<(Timestamp, Instant)>,
}

impl Clock {
    /// Returns the system's clock.
    pub fn system() -> Self {
        Self { origin: None }
    }

    /// Returns a clock that starts at `now` and then advances with tokio's clock, so that it follows virtual time.
    pub fn starting_at(now: Timestamp) -> Self {
        Self { origin: Some((now, Instant::now())) }
    }

    /// Returns the current time.
    pub fn now(&self) -> Timestamp {
        match self.origin {
            Some((time, instant)) => time.saturating_add(instant.elapsed()).unwrap_or(time),
            None => Timestamp::now(),
        }
    }
}
