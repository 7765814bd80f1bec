//! The ReplicatedStateMachine operator, as the chart installs it, running real engines.

mod bench;
mod children;
mod etcd;
mod leadership;
mod maintenance;
mod membership;
mod resource;
mod roles;
mod validation;
mod valkey;
