//! From agents' reports to pods' role labels.
//!
//! Reports arrive as Events, which are quick but can be lost, late or replayed, and by polling, which is slow but
//! always current. Either way they become [`Testimony`], and [`follow`] works out the labels.

mod events;
mod follow;
mod marks;
mod polls;

use jiff::Timestamp;

pub(crate) use events::RoleEvents;
pub(crate) use follow::follow;
pub(crate) use marks::RoleMarks;
pub use polls::Agents;
pub(crate) use polls::{HttpAgents, Poll, Polls};

use crate::report::Finding;

/// What one pod said.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Testimony {
    pub pod: String,
    pub pod_uid: String,
    /// Microseconds since the epoch, by the clock of the pod's node.
    pub time: u64,
    pub finding: Finding,
}

fn microseconds(time: Timestamp) -> u64 {
    time.as_microsecond().try_into().unwrap_or(0)
}
