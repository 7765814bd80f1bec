//! From agents' reports to pods' role labels.
//!
//! The operator gets an agent's reports in two ways. The [`RoleWatcher`] keeps a long-poll request open to each agent,
//! which is the quickest. [`Polls`] asks all agents at once, which gives a consistent view. Each answer becomes a
//! [`RoleReport`], and the module `follow` works out the labels from them.
//!
//! Anyone who may create Events can write a report into one, so an Event about our agent only prompts a poll.
//! KubeBlocks' own prober cannot be polled, so its Events are taken as reports.

mod agents;
mod events;
mod follow;
mod labels;
mod marks;
mod polls;
mod watcher;

use jiff::Timestamp;

pub(crate) use agents::HttpAgents;
pub use agents::{Agents, Question};
pub(crate) use events::RoleEvents;
pub(crate) use labels::write_labels;
pub(crate) use marks::RoleMarks;
pub(crate) use polls::{Answer, Poll, Polls};
pub(crate) use watcher::RoleWatcher;

use crate::{Report, report::Finding};

/// What one pod reported about its role.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RoleReport {
    pub pod: String,
    pub pod_uid: String,
    /// Microseconds since the epoch, by the clock of the pod's node.
    pub time: u64,
    pub finding: Finding,
    /// The role that the pod's agent saw it change from, with no sign of a restart in between.
    pub changed_from: Option<String>,
}

impl RoleReport {
    /// Converts a report of our agent. Those always have a version, which is used as the time.
    fn of_agent(pod: &str, pod_uid: &str, report: Report) -> Option<Self> {
        let Report { finding, changed_from, version, .. } = report;
        Some(Self { pod: pod.to_owned(), pod_uid: pod_uid.to_owned(), time: version?, finding, changed_from })
    }
}

fn microseconds(time: Timestamp) -> u64 {
    time.as_microsecond().try_into().unwrap_or(0)
}
