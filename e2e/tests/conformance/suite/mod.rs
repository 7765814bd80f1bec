//! What a Kubernetes 1.34 cluster does, as cases that must pass unchanged on kind and on the simulator.
//!
//! kind is the truth: a new case is proved there first. No case may ask which of the two it runs on. All that differs
//! is in the `Backend` of the target that includes this module.

#![allow(clippy::unwrap_used, clippy::panic)]

mod access;
mod apply;
mod custom_resources;
mod custom_rules;
mod defaults;
mod deletion;
mod deployments;
mod eviction;
mod immutable;
mod jobs;
mod lists;
mod objects;
mod patches;
mod pod_security;
mod pods;
mod quotas;
mod rbac;
mod schemas;
mod stateful_sets;
mod stored_kinds;
mod subresources;
pub(crate) mod support;
mod validation;
mod versions;
mod watches;
