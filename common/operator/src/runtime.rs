//! What an operator is given to run on: a real cluster's client and clock, or a simulator's.

use std::sync::Arc;

use kube::Client;

use crate::{Clock, process::Health};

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
    pub fn now(&self) -> jiff::Timestamp {
        self.clock.now()
    }
}
