//! The ReplicatedStateMachine operator, as the chart installs it, running real engines.
//!
//! The tests load `etcd.yaml` and `valkey.yaml` from `operators/rsm/examples`.

mod children;
pub(crate) mod etcd;
mod leadership;
mod maintenance;
mod membership;
pub(crate) mod resource;
mod roles;
mod validation;
pub(crate) mod valkey;
