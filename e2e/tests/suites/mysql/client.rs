//! An application that writes without pause: one row for each connection, and no retry.

use std::{fmt, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use quorate_e2e::eventually;
use tokio::{
    sync::{Mutex, MutexGuard},
    task::JoinHandle,
    time::{Instant, sleep},
};

use super::sql::Login;

const PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq)]
enum Outcome {
    Acknowledged,
    NoConnection(String),
    /// The row may or may not have been written.
    QueryFailed(String),
}

/// The row that an attempt writes is its index among all attempts.
struct Attempt {
    ended: Instant,
    outcome: Outcome,
}

#[derive(Default)]
struct Shared {
    attempts: Mutex<Vec<Attempt>>,
    /// Held during each attempt.
    turn: Mutex<()>,
}

pub(crate) struct Client {
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

impl Drop for Client {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Client {
    /// Starts to write to `table`, whose one column is an integer.
    pub(crate) fn start(login: Login, table: &'static str) -> Self {
        let shared = Arc::<Shared>::default();
        Self { task: tokio::spawn(keep_writing(login, table, shared.clone())), shared }
    }

    /// Waits until `count` more writes have been acknowledged, and returns the last one's row.
    pub(crate) async fn writes(&self, count: usize) -> Result<usize> {
        // The attempt that is under way may have been committed already.
        let from = self.shared.attempts.lock().await.len() + 1;
        eventually("acknowledged writes", async || {
            let attempts = self.shared.attempts.lock().await;
            let row = acknowledged(&attempts).filter(|row| *row >= from).nth(count.saturating_sub(1));
            row.with_context(|| format!("the last attempt ended in {:?}", attempts.last().map(|it| &it.outcome)))
        })
        .await
    }

    /// Runs `phase`, and tells what the client saw from a write before it to a write after it. So an outage at either
    /// end counts in full.
    pub(crate) async fn throughout(&self, phase: impl Future<Output = Result<()>>) -> Result<Seen> {
        let first = self.writes(1).await?;
        phase.await?;
        let last = self.writes(1).await?;
        Ok(Seen::of(&self.shared.attempts.lock().await[first..=last]))
    }

    /// No write is under way until the guard is dropped.
    pub(crate) async fn hold(&self) -> MutexGuard<'_, ()> {
        self.shared.turn.lock().await
    }

    /// Fails unless the node has every row that was acknowledged so far. `query` lists the rows in order.
    pub(crate) async fn finds_its_writes_on(&self, node: &Login, query: &str) -> Result<()> {
        let expected = self.acknowledged().await;
        let stored: Vec<usize> = node.rows(query).await?;
        let lost: Vec<_> = expected.iter().filter(|row| stored.binary_search(row).is_err()).collect();
        ensure!(lost.is_empty(), "it lacks {} of {} acknowledged writes: {lost:?}", lost.len(), expected.len());
        Ok(())
    }

    pub(crate) async fn acknowledged(&self) -> Vec<usize> {
        acknowledged(&self.shared.attempts.lock().await).collect()
    }
}

fn acknowledged(attempts: &[Attempt]) -> impl Iterator<Item = usize> {
    attempts.iter().enumerate().filter(|(_, it)| it.outcome == Outcome::Acknowledged).map(|(row, _)| row)
}

async fn keep_writing(login: Login, table: &str, shared: Arc<Shared>) {
    for row in 0.. {
        let turn = shared.turn.lock().await;
        let outcome = write(&login, table, row).await;
        shared.attempts.lock().await.push(Attempt { ended: Instant::now(), outcome });
        drop(turn);
        sleep(PAUSE).await;
    }
}

async fn write(login: &Login, table: &str, row: usize) -> Outcome {
    let mut session = match login.open().await {
        Ok(session) => session,
        Err(error) => return Outcome::NoConnection(error.root_cause().to_string()),
    };
    let written = session.rows::<mysql_async::Row>(&format!("INSERT INTO {table} VALUES ({row})")).await;
    session.close().await;
    written.map_or_else(|error| Outcome::QueryFailed(error.root_cause().to_string()), |_| Outcome::Acknowledged)
}

/// What the client saw of one phase.
#[derive(Default)]
pub(crate) struct Seen {
    took: Duration,
    /// Without the two writes that mark the phase's ends.
    acknowledged: usize,
    failed_connections: usize,
    failed_queries: usize,
    pub(crate) longest_gap: Duration,
    /// When, and why.
    pub(crate) first_failure: Option<String>,
}

impl Seen {
    /// Fails unless writes were acknowledged, never further apart than `limit`.
    pub(crate) fn has_no_gap_over(&self, limit: Duration) -> Result<()> {
        let gap = self.longest_gap;
        ensure!(self.acknowledged > 0, "no write was acknowledged");
        ensure!(gap <= limit, "no write was acknowledged for {gap:?}; the limit is {limit:?}");
        Ok(())
    }

    /// `attempts` begins and ends with an acknowledged write.
    fn of(attempts: &[Attempt]) -> Self {
        let mut seen = Self::default();
        let mut last_write = Duration::ZERO;
        for Attempt { ended, outcome } in &attempts[1..] {
            seen.took = *ended - attempts[0].ended;
            let (count, error) = match outcome {
                Outcome::Acknowledged => {
                    seen.longest_gap = seen.longest_gap.max(seen.took - last_write);
                    last_write = seen.took;
                    continue;
                }
                Outcome::NoConnection(error) => (&mut seen.failed_connections, error),
                Outcome::QueryFailed(error) => (&mut seen.failed_queries, error),
            };
            *count += 1;
            seen.first_failure.get_or_insert(format!("after {:.1?}: {error}", seen.took));
        }
        seen.acknowledged = acknowledged(attempts).count() - 2;
        seen
    }
}

impl fmt::Display for Seen {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { took, acknowledged, failed_connections, failed_queries, longest_gap, .. } = self;
        write!(
            formatter,
            "{took:.0?}, {acknowledged} writes acknowledged, {failed_connections} failed connections, \
             {failed_queries} failed queries, longest gap {longest_gap:.2?}"
        )
    }
}
