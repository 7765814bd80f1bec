//! The cluster's nodes: how they register, and what becomes of them and their pods when they fall silent.

mod eviction;
mod lifecycle;
mod pod_collector;

use std::{net::Ipv4Addr, sync::Arc};

use k8s_openapi::{
    api::core::v1::{Node, NodeAddress, NodeCondition, NodeStatus},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};

pub(super) use self::{eviction::TaintEviction, lifecycle::Lifecycle, pod_collector::PodCollector};
use super::{
    Controller,
    access::{Access, log_refusal},
    kubelet::Kubelet,
};
use crate::{
    Cluster,
    api::{HOSTNAME_LABEL, Result, ZONE_LABEL},
    network::Machine,
};

const NODES: u8 = 3;
const NODE_NETWORK: Ipv4Addr = Ipv4Addr::new(172, 18, 0, 0);

pub(super) fn add_first(cluster: &Cluster) {
    for number in 1..=NODES {
        log_refusal(add_node(cluster, &format!("node-{number}"), &format!("zone-{number}")));
    }
}

pub(crate) fn add_node(cluster: &Cluster, name: &str, zone: &str) -> Result<()> {
    let number = cluster.network().machines().last().map_or(1, |last| last.number + 1);
    let machine = Machine { name: name.to_owned(), zone: zone.to_owned(), number };
    register(cluster, &machine)?;
    cluster.network().add_machine(machine);
    Ok(())
}

fn register(cluster: &Cluster, Machine { name, zone, number }: &Machine) -> Result<()> {
    let api = Access::new(cluster.clone(), Kubelet::MANAGER);
    let labels = [
        (HOSTNAME_LABEL, name.as_str()),
        (ZONE_LABEL, zone.as_str()),
        ("kubernetes.io/os", "linux"),
        ("kubernetes.io/arch", "amd64"),
    ];
    let labels = Some(labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into());
    let metadata = ObjectMeta { name: Some(name.clone()), labels, ..Default::default() };
    let node = api.create(&Node { metadata, ..Default::default() })?;
    let address = Ipv4Addr::from(NODE_NETWORK.to_bits().wrapping_add(*number)).to_string();
    let addresses = Some(vec![NodeAddress { type_: "InternalIP".to_owned(), address }]);
    let status = Some(NodeStatus { addresses, ..Default::default() });
    report(&api, Node { status, ..Node::clone(&node) }, true).map(drop)
}

fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub(super) fn address(node: &Node) -> Option<String> {
    Some(node.status.as_ref()?.addresses.as_ref()?.first()?.address.clone())
}

fn report(api: &Access, mut node: Node, ready: bool) -> Result<Arc<Node>> {
    let (status, reason, message) = match ready {
        true => ("True", "KubeletReady", "kubelet is posting ready status"),
        false => ("Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status."),
    };
    let conditions = node.status.get_or_insert_default().conditions.get_or_insert_default();
    conditions.retain(|condition| condition.type_ != "Ready");
    conditions.push(NodeCondition {
        type_: "Ready".to_owned(),
        status: status.to_owned(),
        reason: Some(reason.to_owned()),
        message: Some(message.to_owned()),
        last_transition_time: Some(api.clock().time()),
        last_heartbeat_time: None,
    });
    api.update_status(&node)
}
