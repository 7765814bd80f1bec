//! The names of the objects that are created for one resource.

use std::collections::BTreeSet;

use kube::{Resource, ResourceExt};
use quorate_common::names::dns_forms;

use crate::{
    engine::{NodeType, management_nodes},
    layout::{MANAGEMENT_PORT, SERVER_NAME},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Names {
    pub resource: String,
    pub namespace: String,
}

/// What the pods' DNS names depend on. It cannot change while the StatefulSets exist, except for the domain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PodDns {
    pub domain: String,
    /// Whether the management nodes and the servers have headless Services for their names. If not, the names are under
    /// the Services that clients use, which only some DNS servers allow.
    pub has_headless_services: bool,
}

impl Names {
    pub(crate) fn of(resource: &impl Resource) -> Self {
        Self { resource: resource.name_any(), namespace: resource.namespace().unwrap_or_default() }
    }

    /// Returns the name of a node type's StatefulSet, which is also the name of its Service.
    pub(crate) fn stateful_set(&self, node_type: NodeType) -> String {
        format!("{}-{node_type}", self.resource)
    }

    /// Returns the name of the headless Service of a node type. The data nodes have no other.
    pub(crate) fn headless_service(&self, node_type: NodeType) -> String {
        let suffix = if node_type == NodeType::Data { "" } else { "-headless" };
        format!("{}{suffix}", self.stateful_set(node_type))
    }

    /// Returns the name of the Service under which a node type's pods have their DNS names.
    pub(crate) fn governing_service(&self, node_type: NodeType, dns: &PodDns) -> String {
        if dns.has_headless_services { self.headless_service(node_type) } else { self.stateful_set(node_type) }
    }

    pub(crate) fn pod(&self, node_type: NodeType, ordinal: u8) -> String {
        format!("{}-{node_type}-{ordinal}", self.resource)
    }

    pub(crate) fn ready_servers(&self) -> String {
        format!("{}-mysqld-ready", self.resource)
    }

    pub(crate) fn config_map(&self) -> String {
        format!("{}-config", self.resource)
    }

    pub(crate) fn service_account(&self) -> String {
        format!("{}-sa", self.resource)
    }

    pub(crate) fn budget(&self, node_type: NodeType) -> String {
        format!("{}-pdb-{node_type}", self.resource)
    }

    pub(crate) fn network_policy(&self) -> String {
        format!("{}-nodes", self.resource)
    }

    pub(crate) fn tls_secret(&self) -> String {
        format!("{}-mysqld-tls", self.resource)
    }

    /// Returns the names of all Secrets that the operator may generate.
    pub(crate) fn generated_secrets(&self) -> [String; 3] {
        [self.operator_secret(), self.generated_root_secret(), self.tls_secret()]
    }

    /// Returns the DNS names under which clients reach a server.
    pub(crate) fn server_names(&self, dns: &PodDns) -> BTreeSet<String> {
        let pods = format!("*.{}", self.governing_service(NodeType::Server, dns));
        let hosts = [pods, self.stateful_set(NodeType::Server), self.ready_servers()];
        let forms = hosts.into_iter().flat_map(|host| dns_forms(&host, &self.namespace, &dns.domain));
        forms.chain([SERVER_NAME.to_owned()]).collect()
    }

    pub(crate) fn generated_root_secret(&self) -> String {
        format!("{}-mysqld-root-password", self.resource)
    }

    pub(crate) fn operator_secret(&self) -> String {
        format!("{}-ndb-operator-password", self.resource)
    }

    /// Returns a pod's host name as it appears in `config.ini`.
    pub(crate) fn host(&self, node_type: NodeType, ordinal: u8, dns: &PodDns) -> String {
        format!("{}.{}", self.host_in_any_domain(node_type, ordinal, dns), dns.domain)
    }

    /// Returns the address of each management node, as `name:port`.
    pub(crate) fn management_hosts(&self, redundancy: u8, dns: &PodDns) -> Vec<String> {
        let host =
            |ordinal| format!("{}:{MANAGEMENT_PORT}", self.host_in_any_domain(NodeType::Management, ordinal, dns));
        (0..management_nodes(redundancy)).map(host).collect()
    }

    fn host_in_any_domain(&self, node_type: NodeType, ordinal: u8, dns: &PodDns) -> String {
        format!("{}.{}.{}.svc", self.pod(node_type, ordinal), self.governing_service(node_type, dns), self.namespace)
    }
}

/// Returns the name of the volume with a node's files, which is also the name of the volume claim template.
pub(crate) fn data_volume(node_type: NodeType) -> String {
    format!("{node_type}-data-vol")
}
