//! The two programs, run as processes. Traffic stays on loopback.
#![allow(clippy::unwrap_used, clippy::panic)]

mod agent;
mod operator;
