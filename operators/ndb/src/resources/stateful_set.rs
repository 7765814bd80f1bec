//! The StatefulSet of each type of node.

use k8s_openapi::api::apps::v1::{
    RollingUpdateStatefulSetStrategy, StatefulSet, StatefulSetPersistentVolumeClaimRetentionPolicy, StatefulSetSpec,
    StatefulSetUpdateStrategy,
};
use kube::api::ObjectMeta;
use quorate_common::child::Desired;

use super::{Cluster, Pairs, pairs, pod_template, volumes};
use crate::{engine::NodeType, keys};

pub(crate) fn stateful_set(cluster: &Cluster, node_type: NodeType) -> Desired {
    let name = cluster.names.stateful_set(node_type);
    let pod_management = match node_type {
        NodeType::Management => "OrderedReady",
        // At a first start no data node is ready until all have joined.
        NodeType::Data | NodeType::Server => "Parallel",
    };
    let spec = StatefulSetSpec {
        replicas: Some(cluster.snapshot.replicas(node_type).into()),
        selector: cluster.selector(node_type),
        service_name: Some(name.clone()),
        pod_management_policy: Some(pod_management.to_owned()),
        update_strategy: Some(update_strategy(node_type)),
        template: pod_template(cluster, node_type),
        volume_claim_templates: volumes::claim_template(cluster, node_type).map(|claim| vec![claim]),
        // The garbage collector then removes claims, whether or not the operator is there to see the deletion.
        persistent_volume_claim_retention_policy: Some(StatefulSetPersistentVolumeClaimRetentionPolicy {
            when_deleted: Some("Delete".to_owned()),
            when_scaled: Some("Retain".to_owned()),
        }),
        ..StatefulSetSpec::default()
    };
    let metadata = ObjectMeta {
        annotations: Some(annotations(cluster, node_type)),
        ..cluster.owned(name, &format!("{node_type}-statefulset"))
    };
    Desired::new(&StatefulSet { metadata, spec: Some(spec), status: None })
}

fn annotations(Cluster { names, snapshot, .. }: &Cluster, node_type: NodeType) -> Pairs {
    let mut annotations = pairs([(keys::GENERATION, &snapshot.generation.to_string())]);
    annotations.extend(match node_type {
        NodeType::Data if snapshot.addition.is_some() => pairs([(keys::ADDING_NODES, "true")]),
        NodeType::Server => pairs([(keys::ROOT_SECRET, &snapshot.root_secret(names))]),
        NodeType::Management | NodeType::Data => Pairs::new(),
    });
    annotations
}

fn update_strategy(node_type: NodeType) -> StatefulSetUpdateStrategy {
    match node_type {
        // Kubernetes knows nothing of node groups.
        NodeType::Data => StatefulSetUpdateStrategy { type_: Some("OnDelete".to_owned()), rolling_update: None },
        // The partition is named so that one set by hand, which would stall a restart, is put back.
        NodeType::Management | NodeType::Server => StatefulSetUpdateStrategy {
            type_: Some("RollingUpdate".to_owned()),
            rolling_update: Some(RollingUpdateStatefulSetStrategy { partition: Some(0), max_unavailable: None }),
        },
    }
}
