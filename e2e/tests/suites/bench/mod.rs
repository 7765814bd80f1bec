//! The measurements of `make bench`, with a module for each value of `ONLY`. Each prints its figures beside a baseline from
//! the same run, and fails if it misses its target. docs/performance.md has the methods.

mod backup;
mod etcd_gateway;
mod flow;
mod machines;
mod memory;
mod ndb;
mod pxc;
mod rest;
mod rsm;
mod scale;
mod script;
mod start;
mod svc_merger;
mod timeline;
mod unrelated_pods;

use std::{env, fmt, time::Duration};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream::FuturesUnordered};
use k8s_openapi::jiff::Timestamp;

const ATTEMPT_INTERVAL: Duration = Duration::from_millis(200);

/// Starts an attempt at every interval, however many still wait, and returns when the first succeeded.
async fn first_success<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Timestamp {
    let (mut attempts, mut due) = (FuturesUnordered::new(), tokio::time::interval(ATTEMPT_INTERVAL));
    loop {
        tokio::select! {
            _ = due.tick() => attempts.push(attempt()),
            Some(outcome) = attempts.next() => if outcome.is_ok() { return Timestamp::now() },
        }
    }
}

/// How often a bench that takes minutes is repeated.
fn rounds() -> Result<usize> {
    let rounds = env::var("ROUNDS").ok().filter(|text| !text.is_empty()).map_or(Ok(3), |text| text.parse());
    rounds.ok().filter(|rounds| *rounds > 0).context("ROUNDS must be a number from 1")
}

/// Fails with those of the targets that were missed.
fn met(targets: impl IntoIterator<Item = (bool, String)>) -> Result<()> {
    let missed: Vec<_> = targets.into_iter().filter(|(is_met, _)| !is_met).map(|(_, target)| target).collect();
    ensure!(missed.is_empty(), "missed: {}", missed.join("; "));
    Ok(())
}

#[derive(Clone, Copy)]
struct Spread {
    median: f64,
    least: f64,
    most: f64,
}

impl Spread {
    fn of(samples: impl IntoIterator<Item = f64>) -> Result<Self> {
        let mut samples: Vec<_> = samples.into_iter().collect();
        samples.sort_by(f64::total_cmp);
        let last = samples.len().checked_sub(1).context("nothing was measured")?;
        let median = f64::midpoint(samples[last / 2], samples[last.div_ceil(2)]);
        Ok(Self { median, least: samples[0], most: samples[last] })
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { median, least, most }, digits) = (self, formatter.precision().unwrap_or(1));
        write!(formatter, "{median:.digits$} ({least:.digits$} to {most:.digits$})")
    }
}
