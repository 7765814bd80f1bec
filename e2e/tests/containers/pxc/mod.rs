//! Our HAProxy image against real database containers, run as its pod would run it.
//!
//! The images come from `deploy/build-images pxc`.

mod client;
mod database;
mod failover;
mod lifecycle;
mod pod;
mod routing;
mod settings;
