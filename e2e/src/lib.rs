//! The harness for tests on a kind cluster. It knows no resource and no engine: those are in `tests/suites`.
//!
//! A test is a closure given to [`in_namespace`]. It acts through its [`Namespace`], waits with [`eventually`],
//! checks the order of things in a [`History`], and keeps a [`Writer`] going to see what a client would.

mod certificates;
mod cluster;
mod command;
mod control_plane;
mod custom;
mod history;
mod machine;
mod metrics;
mod namespace;
mod node;
mod operator;
mod phases;
mod pods;
mod refusal;
mod wait;
mod writer;

pub use certificates::chain_with_intermediate;
pub use cluster::{Cluster, OPERATORS};
pub use control_plane::ControlPlane;
pub use custom::Custom;
pub use history::{History, revision};
pub use machine::{Machine, Outage};
pub use metrics::Metrics;
pub use namespace::{Namespace, alone_in_namespace, in_namespace};
pub use node::{
    Memory, block_port, cut_off, kill_container, kill_container_timed, kill_containers, lifetime, memory,
    mount_small_directory, signal,
};
pub use operator::Operator;
pub use phases::chosen_phases;
pub use pods::{evict, is_ready, node_port, restarts, served_by, sparing};
pub use refusal::{refused, refuses_each};
pub use wait::{consistently, eventually, within};
pub use writer::Writer;
