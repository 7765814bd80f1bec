//! Startup and readiness probes: running each on its period, and turning the results into a container's health.

use std::{sync::Arc, time::Duration};

use futures::{Stream, stream};
use k8s_openapi::api::core::v1::{Container, Probe};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{Process, clock::seconds};

/// The least time from a container's start to its first probe.
const FIRST_PROBE: Duration = Duration::from_millis(100);
/// For how long an eager prober keeps to that pace.
const EAGER_TIME: Duration = Duration::from_secs(1);

/// A probe that the kubelet must act on.
pub(super) struct Finding {
    pub(super) container: String,
    pub(super) health: Health,
    /// As an Event tells it.
    pub(super) failure: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Health {
    Starting,
    /// Its startup probe has failed too often.
    NeverStarted,
    Unready,
    Ready,
}

impl Health {
    /// Before any probe.
    pub(super) fn at_start(container: &Container) -> Self {
        match (&container.startup_probe, &container.readiness_probe) {
            (Some(_), _) => Self::Starting,
            (None, Some(_)) => Self::Unready,
            (None, None) => Self::Ready,
        }
    }
}

struct Prober {
    container: String,
    process: Arc<dyn Process>,
    /// Until it passes, with the failures that it has left.
    startup: Option<(Schedule, i32)>,
    readiness: Option<(Schedule, Readiness)>,
}

struct Schedule {
    period: Duration,
    timeout: Duration,
    due: Instant,
    eager_until: Instant,
}

/// Ends when the container has no probe left to run.
pub(super) fn findings(
    container: &Container,
    process: Arc<dyn Process>,
    is_eager: bool,
) -> impl Stream<Item = Finding> + use<> {
    let schedule = |probe| Schedule::new(probe, is_eager);
    let prober = Prober {
        container: container.name.clone(),
        process,
        startup: container.startup_probe.as_ref().map(|it| (schedule(it), it.failure_threshold.unwrap_or(3))),
        readiness: container.readiness_probe.as_ref().map(|it| (schedule(it), Readiness::new(it))),
    };
    stream::unfold(prober, |mut prober| async {
        let (health, failure) = match prober.check_startup().await {
            Some(found) => found,
            None => prober.check_readiness().await?,
        };
        Some((Finding { container: prober.container.clone(), health, failure }, prober))
    })
}

impl Prober {
    async fn check_startup(&mut self) -> Option<(Health, Option<String>)> {
        let (schedule, tries) = self.startup.as_mut()?;
        let Some(output) = schedule.run(self.process.startup_probe(&self.container)).await else {
            self.startup = None;
            return Some((if self.readiness.is_some() { Health::Unready } else { Health::Ready }, None));
        };
        schedule.advance(true);
        *tries -= 1;
        let health = if *tries > 0 { Health::Starting } else { Health::NeverStarted };
        Some((health, Some(format!("Startup probe failed: {output}"))))
    }

    /// Waits for a check that fails, or that changes the container's readiness.
    async fn check_readiness(&mut self) -> Option<(Health, Option<String>)> {
        let (schedule, readiness) = self.readiness.as_mut()?;
        loop {
            let failure = schedule.run(self.process.probe(&self.container)).await;
            let has_changed = readiness.observe(failure.is_none());
            schedule.advance(!readiness.ready);
            if has_changed || failure.is_some() {
                let health = if readiness.ready { Health::Ready } else { Health::Unready };
                return Some((health, failure.map(|output| format!("Readiness probe failed: {output}"))));
            }
        }
    }
}

impl Schedule {
    fn new(probe: &Probe, is_eager: bool) -> Self {
        let delay = seconds(probe.initial_delay_seconds.filter(|_| !is_eager).unwrap_or(0));
        Self {
            period: seconds(probe.period_seconds.unwrap_or(10).max(1)),
            timeout: seconds(probe.timeout_seconds.unwrap_or(1)),
            due: Instant::now() + delay.max(FIRST_PROBE),
            eager_until: Instant::now() + if is_eager { EAGER_TIME } else { Duration::ZERO },
        }
    }

    /// The output of `check`, if it fails.
    async fn run(&mut self, check: impl Future<Output = Result<(), String>>) -> Option<String> {
        self.due = self.due.max(Instant::now());
        sleep_until(self.due).await;
        timeout(self.timeout, check).await.unwrap_or_else(|_| Err(format!("timed out after {:?}", self.timeout))).err()
    }

    fn advance(&mut self, is_awaited: bool) {
        self.due += if is_awaited && self.due < self.eager_until { FIRST_PROBE } else { self.period };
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
