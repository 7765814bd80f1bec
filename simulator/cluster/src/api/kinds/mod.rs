//! The built-in kinds that the simulator acts on. One with rules of its own has a module, and every one has a line in
//! [`all`]. The others are [`published`](super::published).

mod budget;
mod claim;
mod config;
mod daemon_set;
mod deployment;
mod endpoint_slice;
mod event;
mod job;
mod lease;
mod namespace;
mod pod;
mod pod_spec;
mod quota;
mod replica_set;
mod role;
mod service;
mod stateful_set;
mod workload;

pub(crate) use claim::CLAIM_PROTECTION_FINALIZER;
pub(crate) use deployment::REVISION_ANNOTATION;
use k8s_openapi::api::{
    apps::v1::ControllerRevision,
    core::v1::{Node, PersistentVolume, ServiceAccount},
    networking::v1::NetworkPolicy,
    storage::v1::StorageClass,
};

use super::{Kind, custom, fields::Shape, kind::Plain};

pub(super) fn all() -> Vec<Kind> {
    vec![
        namespace::kind(),
        pod::kind(),
        service::kind(),
        config::config_map(),
        config::secret(),
        event::kind(),
        claim::kind(),
        stateful_set::kind(),
        deployment::kind(),
        replica_set::kind(),
        daemon_set::kind(),
        job::kind(),
        endpoint_slice::kind(),
        custom::definition_kind(),
        Kind {
            namespaced: false,
            short_names: strings(["no"]),
            has_status: true,
            shape: Shape::object([("status", Shape::status())]),
            selectable: strings(["spec.unschedulable"]),
            ..Kind::typed::<Node>(Plain)
        },
        Kind {
            short_names: strings(["sa"]),
            returns_deleted: true,
            shape: Shape::object([("secrets", Shape::keyed("name", Shape::Atomic))]),
            ..Kind::typed::<ServiceAccount>(Plain)
        },
        Kind { shape: Shape::object([("data", Shape::Atomic)]), ..Kind::typed::<ControllerRevision>(Plain) },
        Kind {
            namespaced: false,
            short_names: strings(["sc"]),
            returns_deleted: true,
            ..Kind::typed::<StorageClass>(Plain)
        },
        Kind {
            namespaced: false,
            short_names: strings(["pv"]),
            has_status: true,
            returns_deleted: true,
            shape: Shape::object([("status", Shape::status())]),
            ..Kind::typed::<PersistentVolume>(Plain)
        },
        Kind { short_names: strings(["netpol"]), has_generation: true, ..Kind::typed::<NetworkPolicy>(Plain) },
        lease::kind(),
        quota::kind(),
        budget::kind(),
        role::role(),
        role::role_binding(),
        role::cluster_role(),
        role::cluster_role_binding(),
    ]
}

fn strings<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(str::to_owned).into()
}
