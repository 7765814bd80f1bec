//! Whether a database node still hears from a proxy. Each proxy's agent sends each node's agent a heartbeat.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What a node says about a proxy that it has heard from at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hearing {
    /// Its heartbeats arrive.
    Heard,
    /// Its heartbeats have stopped.
    Silent,
}

impl Hearing {
    /// The time between a proxy's heartbeats.
    pub(crate) const INTERVAL: Duration = Duration::from_secs(1);
    /// How long after its last heartbeat a proxy counts as silent.
    pub const SILENT_AFTER: Duration = Duration::from_secs(4);
    /// How long after its last heartbeat a proxy is forgotten. Kubernetes has noticed by then, and another pod may get
    /// the address.
    pub const FORGOTTEN_AFTER: Duration = Duration::from_secs(90);

    /// Judges a proxy whose last heartbeat came `elapsed` ago. Returns `None` once it is forgotten.
    pub fn after(elapsed: Duration) -> Option<Self> {
        let hearing = if elapsed < Self::SILENT_AFTER { Self::Heard } else { Self::Silent };
        (elapsed < Self::FORGOTTEN_AFTER).then_some(hearing)
    }
}
