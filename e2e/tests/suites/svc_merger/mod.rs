//! The SvcMergerObj operator, as the chart installs it, in front of real HTTP servers.

mod access;
mod apps;
mod client;
mod drift;
mod resource;
mod rollback;
mod traffic;
mod validation;
