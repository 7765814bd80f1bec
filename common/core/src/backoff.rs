//! The delays between the attempts of something that keeps failing.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// Delays that double from `first` up to `longest`. They have no jitter, so that a simulated run repeats exactly.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// The delay after the first failure.
    pub first: Duration,
    /// The limit of the delay.
    pub longest: Duration,
}

impl Backoff {
    /// Returns the delay after this many failures in a row.
    pub fn after(self, failures: u32) -> Duration {
        // Every delay has reached its limit after 64 doublings.
        let earlier = failures.saturating_sub(1).min(64) as usize;
        let delays = ExponentialBuilder::new().with_min_delay(self.first).with_max_delay(self.longest);
        let delay = delays.without_max_times().build().nth(earlier).unwrap_or(self.longest);
        // backon multiplies in `f32`, which is off by a few nanoseconds.
        Duration::from_millis((delay.as_secs_f64() * 1000.0).round() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_the_limit() {
        let backoff = Backoff { first: Duration::from_millis(100), longest: Duration::from_secs(60) };
        let delays = [1, 2, 5, 10, 11, u32::MAX].map(|failures| backoff.after(failures).as_millis());
        assert_eq!(delays, [100, 200, 1600, 51_200, 60_000, 60_000]);
    }
}
