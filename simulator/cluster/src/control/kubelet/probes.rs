//! Readiness probes: running one on its period, and turning its results into readiness.

use std::{sync::Arc, time::Duration};

use futures::{Stream, stream};
use k8s_openapi::api::core::v1::{Container, Probe};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{Process, clock::seconds};

/// The least time from a container's start to its first probe.
const FIRST_PROBE: Duration = Duration::from_millis(100);
/// For how long an eager prober keeps to that pace.
const EAGER_TIME: Duration = Duration::from_secs(1);

/// A probe that the kubelet must act on: it failed, or it changed the container's readiness.
pub(super) struct Finding {
    pub(super) container: String,
    pub(super) ready: bool,
    pub(super) failure: Option<String>,
}

struct Prober {
    container: String,
    process: Arc<dyn Process>,
    period: Duration,
    timeout: Duration,
    due: Instant,
    eager_until: Instant,
    readiness: Readiness,
}

/// `None` if the container has no readiness probe.
pub(super) fn findings(
    container: &Container,
    process: Arc<dyn Process>,
    is_eager: bool,
) -> Option<impl Stream<Item = Finding> + use<>> {
    let probe = container.readiness_probe.as_ref()?;
    let delay = seconds(probe.initial_delay_seconds.filter(|_| !is_eager).unwrap_or(0));
    let prober = Prober {
        container: container.name.clone(),
        process,
        period: seconds(probe.period_seconds.unwrap_or(10).max(1)),
        timeout: seconds(probe.timeout_seconds.unwrap_or(1)),
        due: Instant::now() + delay.max(FIRST_PROBE),
        eager_until: Instant::now() + if is_eager { EAGER_TIME } else { Duration::ZERO },
        readiness: Readiness::new(probe),
    };
    Some(stream::unfold(prober, |mut prober| async { Some((prober.next_finding().await, prober)) }))
}

impl Prober {
    async fn next_finding(&mut self) -> Finding {
        loop {
            sleep_until(self.due).await;
            let result = timeout(self.timeout, self.process.probe(&self.container)).await;
            let failure = result.unwrap_or_else(|_| Err(format!("timed out after {:?}", self.timeout))).err();
            let has_changed = self.readiness.observe(failure.is_none());
            let hurries = !self.readiness.ready && self.due < self.eager_until;
            self.due = (self.due + if hurries { FIRST_PROBE } else { self.period }).max(Instant::now());
            if has_changed || failure.is_some() {
                return Finding { container: self.container.clone(), ready: self.readiness.ready, failure };
            }
        }
    }
}

struct Readiness {
    ready: bool,
    /// How many results in a row have disagreed with `ready`.
    dissent: i32,
    success_threshold: i32,
    failure_threshold: i32,
}

impl Readiness {
    fn new(probe: &Probe) -> Self {
        let (success_threshold, failure_threshold) =
            (probe.success_threshold.unwrap_or(1), probe.failure_threshold.unwrap_or(3));
        Self { ready: false, dissent: 0, success_threshold, failure_threshold }
    }

    /// Whether this result changed the readiness.
    fn observe(&mut self, passed: bool) -> bool {
        self.dissent = if passed == self.ready { 0 } else { self.dissent + 1 };
        let changes = self.dissent >= if passed { self.success_threshold } else { self.failure_threshold };
        if changes {
            (self.ready, self.dissent) = (passed, 0);
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::starts_unready("--+", "nnn")]
    #[case::needs_successes_in_a_row("+-++", "nnny")]
    #[case::needs_failures_in_a_row("++--+---", "nyyyyyyn")]
    fn thresholds(#[case] results: &str, #[case] expected: &str) {
        let mut readiness = Readiness::new(&Probe { success_threshold: Some(2), ..Default::default() });
        let after = |result| {
            readiness.observe(result == '+');
            if readiness.ready { 'y' } else { 'n' }
        };
        assert_eq!(results.chars().map(after).collect::<String>(), expected);
    }
}
