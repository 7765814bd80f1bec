//! What the operator reads of a PersistentVolumeClaim.

use k8s_openapi::{api::core::v1::PersistentVolumeClaim, apimachinery::pkg::apis::meta::v1::OwnerReference};
use kube::ResourceExt;
use quorate_common::workload::ClaimSize;

use crate::{engine::NodeType, keys, names::data_volume};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub name: String,
    pub uid: String,
    pub version: String,
    pub node_type: NodeType,
    pub ordinal: u8,
    pub owners: Vec<OwnerReference>,
    /// The node groups that its files belong to, if a data node has started on it.
    pub groups: Option<NodeGroups>,
    pub size: ClaimSize,
    pub has_class: bool,
    pub is_terminating: bool,
}

/// How the rows are divided among the data nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeGroups {
    pub data_nodes: u8,
    pub redundancy: u8,
}

impl Claim {
    /// Reads a PVC, and returns it with the name of its resource.
    pub(super) fn of(claim: &PersistentVolumeClaim) -> Option<(String, Self)> {
        let name = claim.name_any();
        let pod = NodeType::ALL.into_iter().find_map(|it| name.strip_prefix(&format!("{}-", data_volume(it))))?;
        let (resource, node_type, ordinal) = NodeType::of_pod(pod)?;
        let resource = claim.labels().get(keys::CLUSTER).filter(|label| *label == resource)?.clone();
        let number = |key| claim.annotations().get(key)?.parse().ok();
        let groups = number(keys::DATA_NODES).zip(number(keys::REDUNDANCY));
        let read = Self {
            uid: claim.uid().unwrap_or_default(),
            version: claim.resource_version().unwrap_or_default(),
            node_type,
            ordinal,
            owners: claim.owner_references().to_vec(),
            groups: groups.map(|(data_nodes, redundancy)| NodeGroups { data_nodes, redundancy }),
            size: ClaimSize::of(claim.spec.as_ref(), claim.status.as_ref()),
            has_class: claim.spec.as_ref().is_some_and(|spec| spec.storage_class_name.is_some()),
            is_terminating: claim.metadata.deletion_timestamp.is_some(),
            name,
        };
        Some((resource, read))
    }
}
