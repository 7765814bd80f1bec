//! The SvcMergerObj operator, as the chart installs it, in front of real HTTP servers.
//!
//! The tests load `apps.yaml` and `merge.yaml` from `operators/svc-merger/examples`. The applications are two nginx
//! Deployments on ports 8080 and 9090, with a `preStop` hook of 5 s.

mod access;
pub(crate) mod apps;
mod client;
mod drift;
pub(crate) mod resource;
mod rollback;
mod traffic;
mod validation;
