//! The simulator as its users meet it: through `kube::Client`, on the paused clock.

#![allow(clippy::unwrap_used, clippy::panic)]

mod allocation;
mod causes;
mod claims;
mod connections;
mod daemon_sets;
mod deployments;
mod endpoint_slices;
mod explore;
mod harness;
mod history;
mod jobs;
mod kubelet;
mod loading;
mod namespaces;
mod nodes;
mod objects;
mod partitions;
mod placement;
mod puppet;
mod quotas;
mod replica_sets;
mod scheduling;
mod search;
mod services;
mod stateful_sets;
mod support;
mod volumes;
mod watches;
mod workload_rules;
