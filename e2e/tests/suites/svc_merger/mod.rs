//! The SvcMergerObj operator, as the chart installs it, in front of real HTTP servers.

mod access;
pub(crate) mod apps;
mod client;
mod drift;
pub(crate) mod resource;
mod rollback;
mod traffic;
mod validation;
