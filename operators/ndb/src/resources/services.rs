//! The Services of each type of node.

use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use quorate_common::child::Desired;

use super::{Cluster, port};
use crate::engine::NodeType;

/// Returns the Services of a node type. The first gives the pods their DNS names. SQL servers have a second one for
/// clients, which lists only ready pods.
pub(crate) fn services(cluster: &Cluster, node_type: NodeType) -> Vec<Desired> {
    let Cluster { names, snapshot, .. } = cluster;
    let is_balanced = match node_type {
        NodeType::Management => snapshot.spec.management().enable_load_balancer,
        NodeType::Data => false,
        NodeType::Server => snapshot.spec.servers().enable_load_balancer,
    };
    let service = |name, resource_type: &str, spec| {
        Desired::new(&Service { metadata: cluster.owned(name, resource_type), spec: Some(spec), status: None })
    };

    let governing = ServiceSpec {
        type_: Some(if is_balanced { "LoadBalancer" } else { "ClusterIP" }.to_owned()),
        cluster_ip: (node_type == NodeType::Data).then(|| "None".to_owned()),
        // A node cannot join, and so become ready, until its name resolves.
        publish_not_ready_addresses: Some(true),
        ..for_ready_pods(cluster, node_type)
    };
    let mut services = vec![service(names.stateful_set(node_type), &format!("{node_type}-service"), governing)];
    if node_type == NodeType::Server {
        services.push(service(names.ready_servers(), "mysqld-ready-service", for_ready_pods(cluster, node_type)));
    }
    services
}

fn for_ready_pods(cluster: &Cluster, node_type: NodeType) -> ServiceSpec {
    let name = Some(format!("{node_type}-service-port-0"));
    let port = ServicePort { name, port: port(node_type), ..ServicePort::default() };
    ServiceSpec {
        type_: Some("ClusterIP".to_owned()),
        selector: Some(cluster.pod_labels(node_type)),
        ports: Some(vec![port]),
        publish_not_ready_addresses: Some(false),
        ..ServiceSpec::default()
    }
}
