//! The objects that a cluster consists of, as pure functions of a snapshot.

mod config_map;
mod containers;
mod jobs;
mod network_policy;
mod pod;
mod scheduling;
mod security;
mod services;
mod sizes;
mod stateful_set;
#[cfg(test)]
mod tests;
mod volumes;

use std::collections::BTreeMap;

use k8s_openapi::{
    api::{
        core::v1::{Secret, ServiceAccount},
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, OwnerReference},
        util::intstr::IntOrString,
    },
};
use kube::api::ObjectMeta;
use quorate_common::{
    child::Desired,
    parts::{given, pairs, selecting},
};

pub(crate) use config_map::config_map;
pub(crate) use jobs::jobs;
pub(crate) use network_policy::network_policy;
pub(crate) use pod::pod_template;
pub(crate) use services::services;
pub(crate) use sizes::{least_data_volume, requirements};
pub(crate) use stateful_set::stateful_set;
pub(crate) use volumes::{DataVolume, script_file};

use crate::{engine::NodeType, keys, layout, names::Names, snapshot::Snapshot};

type Pairs = BTreeMap<String, String>;

/// Everything that the objects are built from.
pub(crate) struct Cluster<'a> {
    pub names: &'a Names,
    pub owner: OwnerReference,
    pub snapshot: &'a Snapshot,
    /// The storage of the node types that have no `pvcSpec`. A type that is not listed gets a PVC of the default size.
    pub volumes: BTreeMap<NodeType, DataVolume>,
    /// An id that changes with the servers' certificate, which they read only at startup.
    pub certificate_id: String,
}

/// A Secret whose contents the operator generates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generated {
    Root,
    Operator,
    Tls,
}

/// Builds a PodDisruptionBudget that allows one pod of a node type to be evicted at a time, whatever their number.
pub(crate) fn budget(cluster: &Cluster, node_type: NodeType) -> Desired {
    Desired::new(&PodDisruptionBudget {
        metadata: cluster.owned(cluster.names.budget(node_type), &format!("pdb-{node_type}")),
        spec: Some(PodDisruptionBudgetSpec {
            max_unavailable: Some(IntOrString::Int(1)),
            selector: Some(cluster.selector(node_type)),
            // A data node that is not ready may be recovering its node group. Unready pods of the other types need not
            // block a drain.
            unhealthy_pod_eviction_policy: (node_type != NodeType::Data).then(|| "AlwaysAllow".to_owned()),
            ..Default::default()
        }),
        status: None,
    })
}

/// Builds the pods' ServiceAccount. Nothing in a pod calls the API server, so the account has no roles and its token is
/// not mounted.
pub(crate) fn service_account(cluster: &Cluster) -> Desired {
    Desired::new(&ServiceAccount {
        metadata: cluster.owned(cluster.names.service_account(), "ndb-serviceaccount"),
        automount_service_account_token: Some(false),
        ..ServiceAccount::default()
    })
}

/// Builds a generated Secret without its data. It has no owner reference, because like the PVCs it must outlive the
/// resource.
pub(crate) fn secret(cluster: &Cluster, which: Generated) -> Secret {
    let names = cluster.names;
    let (name, resource_type, type_) = match which {
        Generated::Root => (names.generated_root_secret(), "mysqld-root-password-secret", "kubernetes.io/basic-auth"),
        Generated::Operator => (names.operator_secret(), "ndb-operator-password-secret", "kubernetes.io/basic-auth"),
        Generated::Tls => (names.tls_secret(), "mysqld-tls-secret", "kubernetes.io/tls"),
    };
    let annotations = Some(pairs([(keys::GENERATED_FOR, &names.resource)]));
    let metadata = ObjectMeta { annotations, owner_references: None, ..cluster.owned(name, resource_type) };
    Secret { metadata, type_: Some(type_.to_owned()), ..Secret::default() }
}

impl<'a> Cluster<'a> {
    /// Describes a cluster that has no objects yet.
    pub(crate) fn new(names: &'a Names, snapshot: &'a Snapshot) -> Self {
        Self { names, owner: Default::default(), snapshot, volumes: BTreeMap::new(), certificate_id: String::new() }
    }

    fn owned(&self, name: String, resource_type: &str) -> ObjectMeta {
        ObjectMeta {
            name: Some(name),
            namespace: Some(self.names.namespace.clone()),
            labels: Some(self.labels(resource_type)),
            owner_references: Some(vec![self.owner.clone()]),
            ..ObjectMeta::default()
        }
    }

    fn labels(&self, resource_type: &str) -> Pairs {
        pairs([(keys::CLUSTER, &self.names.resource), (keys::RESOURCE_TYPE, resource_type)])
    }

    fn pod_labels(&self, node_type: NodeType) -> Pairs {
        pairs([(keys::CLUSTER, &self.names.resource), (keys::NODE_TYPE, node_type.name())])
    }

    fn selector(&self, node_type: NodeType) -> LabelSelector {
        selecting(self.pod_labels(node_type))
    }
}

fn port(node_type: NodeType) -> i32 {
    match node_type {
        NodeType::Management | NodeType::Data => layout::MANAGEMENT_PORT.into(),
        NodeType::Server => layout::SQL_PORT.into(),
    }
}
