//! The StatefulSet of each type of node.

use k8s_openapi::api::apps::v1::{
    StatefulSet, StatefulSetPersistentVolumeClaimRetentionPolicy, StatefulSetSpec, StatefulSetUpdateStrategy,
};
use quorate_common::child::Desired;

use super::{Cluster, Pairs, pairs, pod_template, volumes};
use crate::{engine::NodeType, keys};

pub(crate) fn stateful_set(cluster: &Cluster, node_type: NodeType) -> Desired {
    let name = cluster.names.stateful_set(node_type);
    let spec = StatefulSetSpec {
        replicas: Some(cluster.snapshot.replicas(node_type).into()),
        selector: cluster.selector(node_type),
        service_name: Some(cluster.names.governing_service(node_type, &cluster.snapshot.dns())),
        // A pod that is down must not block the creation of the next. Also, at the first start no data node is ready
        // until all have joined.
        pod_management_policy: Some("Parallel".to_owned()),
        // The operator replaces the pods itself. Kubernetes would stop one while another is down, and knows nothing
        // about node groups or the data in a server's `emptyDir`.
        update_strategy: Some(StatefulSetUpdateStrategy { type_: Some("OnDelete".to_owned()), rolling_update: None }),
        template: pod_template(cluster, node_type),
        volume_claim_templates: volumes::claim_template(cluster, node_type).map(|claim| vec![claim]),
        persistent_volume_claim_retention_policy: Some(StatefulSetPersistentVolumeClaimRetentionPolicy {
            when_deleted: Some("Retain".to_owned()),
            when_scaled: Some("Retain".to_owned()),
        }),
        ..StatefulSetSpec::default()
    };
    let mut metadata = cluster.owned(name, &format!("{node_type}-statefulset"));
    metadata.annotations = Some(annotations(cluster, node_type));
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
