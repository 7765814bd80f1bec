//! Waiting for the cluster to get somewhere.

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::{Instant, sleep, timeout};

/// Several times what most flows take on a busy two-core host.
const PATIENCE: Duration = Duration::from_secs(180);

/// Repeats `check` until it succeeds. If it never does, the error says `what` was awaited and why the last try failed.
pub async fn eventually<T>(what: &str, check: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    within(PATIENCE, what, check).await
}

/// [`eventually`] for a flow that takes minutes.
pub async fn within<T>(patience: Duration, what: &str, mut check: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + patience;
    loop {
        let outcome = timeout(patience, check()).await.context("the check hangs").and_then(|outcome| outcome);
        if outcome.is_ok() || Instant::now() > deadline {
            return outcome.with_context(|| format!("waited {patience:?} for {what}"));
        }
        sleep(Duration::from_millis(500)).await;
    }
}

/// Repeats `check` for `period`, and fails as soon as it does.
pub async fn consistently(what: &str, period: Duration, mut check: impl AsyncFnMut() -> Result<()>) -> Result<()> {
    let started = Instant::now();
    while started.elapsed() < period {
        check()
            .await
            .with_context(|| format!("expected {what} for {period:?}, but after {:.0?}", started.elapsed()))?;
        sleep(Duration::from_millis(500)).await;
    }
    Ok(())
}
