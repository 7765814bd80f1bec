//! Our HAProxy image against real database containers, and the node's agent with a real server, each run as its pod
//! would run it.
//!
//! The images come from `deploy/build-images pxc`.

mod client;
mod database;
mod failover;
mod lifecycle;
mod node;
mod pod;
mod routing;
mod settings;
mod verification;
mod volumes;
