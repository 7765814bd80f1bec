//! The cluster's time: an epoch plus tokio's clock, so that a paused runtime drives it.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tokio::time::Instant;

/// 2025-01-01T00:00:00Z, the moment at which a cluster starts unless it is given another.
pub(crate) const EPOCH: Timestamp = Timestamp::constant(1_735_689_600, 0);

/// Longer than any run, and short enough that adding it to an instant cannot overflow.
const FOREVER: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    epoch: Timestamp,
    started: Instant,
}

impl Clock {
    pub(crate) fn start(epoch: Timestamp) -> Self {
        Self { epoch, started: Instant::now() }
    }

    pub(crate) fn elapsed(self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn now(self) -> Timestamp {
        plus(self.epoch, self.elapsed())
    }

    /// The present as the API stores it: in whole seconds.
    pub(crate) fn time(self) -> Time {
        let now = self.now();
        Time(Timestamp::from_second(now.as_second()).unwrap_or(now))
    }

    /// The instant that lies `offset` after the cluster's start.
    pub(crate) fn after_start(self, offset: Duration) -> Instant {
        self.started + offset.min(FOREVER)
    }

    pub(crate) fn time_of(self, instant: Instant) -> Timestamp {
        plus(self.epoch, instant.duration_since(self.started))
    }

    pub(crate) fn instant_of(self, time: Timestamp) -> Instant {
        self.after_start(time.duration_since(self.epoch).try_into().unwrap_or_default())
    }
}

/// A count of seconds from a manifest, which may be negative or absurdly large.
pub(crate) fn seconds(count: impl Into<i64>) -> Duration {
    Duration::from_secs(count.into().try_into().unwrap_or(0)).min(FOREVER)
}

pub(crate) fn plus(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration).unwrap_or(Timestamp::MAX)
}
