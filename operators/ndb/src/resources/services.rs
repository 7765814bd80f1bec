//! The Services of each type of node.

use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use quorate_common::child::Desired;

use super::{Cluster, port};
use crate::engine::NodeType;

/// Returns the Services of a node type: the one that gives the pods their DNS names, and those that list only the ready
/// pods for clients.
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

    let (name, governing) = (names.stateful_set(node_type), names.governing_service(node_type, &snapshot.dns()));
    let own = ServiceSpec {
        type_: Some(if is_balanced { "LoadBalancer" } else { "ClusterIP" }.to_owned()),
        cluster_ip: (node_type == NodeType::Data).then(|| "None".to_owned()),
        // A node cannot join, and so become ready, until its name resolves.
        publish_not_ready_addresses: Some(name == governing),
        ..for_ready_pods(cluster, node_type)
    };
    let mut services = vec![service(name.clone(), &format!("{node_type}-service"), own)];
    if name != governing {
        let headless = ServiceSpec {
            cluster_ip: Some("None".to_owned()),
            publish_not_ready_addresses: Some(true),
            ..for_ready_pods(cluster, node_type)
        };
        services.push(service(governing, &format!("{node_type}-headless-service"), headless));
    }
    if node_type == NodeType::Server {
        services.push(service(names.ready_servers(), "mysqld-ready-service", for_ready_pods(cluster, node_type)));
    }
    services
}

fn for_ready_pods(cluster: &Cluster, node_type: NodeType) -> ServiceSpec {
    let name = Some(format!("{node_type}-service-port-0"));
    // The server speaks first, so a service mesh must not wait for the client to show the protocol.
    let port =
        ServicePort { name, port: port(node_type), app_protocol: Some("tcp".to_owned()), ..ServicePort::default() };
    ServiceSpec {
        type_: Some("ClusterIP".to_owned()),
        selector: Some(cluster.pod_labels(node_type)),
        ports: Some(vec![port]),
        publish_not_ready_addresses: Some(false),
        ..ServiceSpec::default()
    }
}
