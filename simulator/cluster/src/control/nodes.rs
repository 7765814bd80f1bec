//! The cluster's nodes, and noticing that one has stopped.

use std::{net::Ipv4Addr, time::Duration};

use k8s_openapi::{
    api::core::v1::{Node, NodeAddress, NodeCondition, NodeStatus, Pod},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};

use super::{
    Alarm, Controller,
    access::{Access, log_refusal, name},
    pods,
};
use crate::{
    api::{Record, Result},
    clock,
};

const NODES: u8 = 3;
/// How long a node may be silent before it counts as lost.
const GRACE: Duration = Duration::from_secs(40);

pub(super) fn register(api: &Access) {
    for number in 1..=NODES {
        let name = format!("node-{number}");
        let labels =
            [("kubernetes.io/hostname", name.as_str()), ("kubernetes.io/os", "linux"), ("kubernetes.io/arch", "amd64")];
        let labels = Some(labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into());
        let node =
            Node { metadata: ObjectMeta { name: Some(name), labels, ..Default::default() }, ..Default::default() };
        let address =
            NodeAddress { type_: "InternalIP".to_owned(), address: Ipv4Addr::new(172, 18, 0, number).to_string() };
        let status = Some(NodeStatus { addresses: Some(vec![address]), ..Default::default() });
        log_refusal(api.create(&node).and_then(|node| report(api, Node { status, ..Node::clone(&node) }, true)));
    }
}

pub(super) fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub(super) fn address(node: &Node) -> Option<String> {
    Some(node.status.as_ref()?.addresses.as_ref()?.first()?.address.clone())
}

fn report(api: &Access, mut node: Node, ready: bool) -> Result<()> {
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
    api.update_status(&node).map(drop)
}

#[derive(Default)]
pub(super) struct Lifecycle;

impl Controller for Lifecycle {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<Node>()
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        for node in api.list::<Node>("") {
            let stopped_since = api.cluster.faults().stopped_since(name(&*node));
            let lost = stopped_since.is_some_and(|since| alarm.has_come(clock::plus(since, GRACE), api));
            if is_ready(&node) == lost {
                log_refusal(report(api, Node::clone(&node), !lost));
            }
            if lost {
                mark_pods_not_ready(api, name(&*node));
            }
        }
    }
}

/// Only the condition changes. The containers' statuses are the kubelet's, and stay stale.
fn mark_pods_not_ready(api: &Access, node: &str) {
    for pod in api.list::<Pod>("").iter().filter(|pod| pods::node_name(pod) == Some(node) && pods::is_ready(pod)) {
        let mut pod = Pod::clone(pod);
        pods::set_condition(pod.status.get_or_insert_default(), pods::condition("Ready", false), api.clock().time());
        log_refusal(api.update_status(&pod));
    }
}
