//! Our HAProxy image against real database containers, run as its pod would run it.
//!
//! The images come from `deploy/build-images pxc`. The containers are dialled by their addresses, so the Docker engine
//! must be on this host.

mod client;
mod database;
mod failover;
mod lab;
mod lifecycle;
mod pod;
mod routing;
mod settings;
