//! The kinds that several operators work with.
#![expect(missing_docs, reason = "each name says what it is")]

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};

use super::Kind;

pub const BUDGET: Kind = Kind::of::<PodDisruptionBudget>();
pub const CLAIM: Kind = Kind::of::<PersistentVolumeClaim>();
pub const CONFIG_MAP: Kind = Kind::of::<ConfigMap>();
pub const POD: Kind = Kind::of::<Pod>();
pub const SECRET: Kind = Kind::of::<Secret>();
pub const SERVICE: Kind = Kind::of::<Service>();
pub const STATEFUL_SET: Kind = Kind::of::<StatefulSet>();
