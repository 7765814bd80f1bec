//! The simulator as its users meet it: through `kube::Client`, on the paused clock.

#![allow(clippy::unwrap_used, clippy::panic)]

mod apply;
mod connections;
mod custom_resources;
mod defaults;
mod garbage;
mod harness;
mod jobs;
mod kubelet;
mod objects;
mod puppet;
mod scheduling;
mod services;
mod stateful_sets;
mod support;
mod validation;
mod watches;
