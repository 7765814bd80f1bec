//! The ReplicatedStateMachine operator, as the chart installs it, running real engines.

mod children;
mod etcd;
mod membership;
mod resource;
mod roles;
mod validation;
