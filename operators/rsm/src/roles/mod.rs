//! From agents' reports to pods' role labels.
//!
//! Reports arrive as Events, which need no network path but can be lost, late or replayed; over open [`Lines`], which
//! are the quickest; and by polling, which gives the word of all at one time. Each becomes [`Testimony`], and [`follow`]
//! works out the labels.

mod agents;
mod events;
mod follow;
mod lines;
mod marks;
mod polls;

use jiff::Timestamp;

pub(crate) use agents::HttpAgents;
pub use agents::{Agents, Question};
pub(crate) use events::RoleEvents;
pub(crate) use follow::follow;
pub(crate) use lines::Lines;
pub(crate) use marks::RoleMarks;
pub(crate) use polls::{Poll, Polls};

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
