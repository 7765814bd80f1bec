//! What an operator is given to run on: a real cluster's client and clock, or a simulator's.

use std::sync::Arc;

use jiff::Timestamp;
use kube::Client;
use tokio::time::Instant;

use crate::process::Health;

/// The client and the clock that an operator runs on.
#[derive(Clone)]
pub struct Runtime {
    client: Client,
    clock: Clock,
    pub(crate) namespace: Option<String>,
    pub(crate) health: Arc<Health>,
}

impl Runtime {
    /// A runtime that watches all namespaces.
    pub fn new(client: Client, clock: Clock) -> Self {
        Self { client, clock, namespace: None, health: Arc::default() }
    }

    /// The client of the API server.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The current time.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }
}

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
