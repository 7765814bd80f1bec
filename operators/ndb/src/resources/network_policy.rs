//! The NetworkPolicy of the management and data nodes.
//!
//! NDB's own protocols have no authentication. Anyone who can reach these nodes can stop the cluster, or read every
//! table through a free API slot.

use k8s_openapi::{
    api::networking::v1::{NetworkPolicy, NetworkPolicyIngressRule, NetworkPolicyPeer, NetworkPolicySpec},
    apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
};
use quorate_common::child::Desired;

use super::{Cluster, pairs, selecting};
use crate::{engine::NodeType, keys};

/// The chart gives the operator's pods this label.
const OPERATOR: (&str, &str) = ("app.kubernetes.io/name", "ndb-operator");
/// Kubernetes labels each namespace with its name.
const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

pub(crate) fn network_policy(cluster: &Cluster, operator_namespace: &str) -> Desired {
    let name = cluster.names.resource.as_str();
    let labelled = |label| selecting(pairs([label]));
    let pods = |label| NetworkPolicyPeer { pod_selector: Some(labelled(label)), ..NetworkPolicyPeer::default() };
    let namespace_selector = Some(labelled((NAMESPACE_NAME, operator_namespace)));
    let operator = NetworkPolicyPeer { namespace_selector, ..pods(OPERATOR) };
    // A rule that names no source allows every source.
    let is_public = cluster.snapshot.spec.management().enable_load_balancer;
    let from = (!is_public).then(|| vec![pods((keys::CLUSTER, name)), pods((keys::CLIENT, name)), operator]);
    let guarded_types = LabelSelectorRequirement {
        key: keys::NODE_TYPE.to_owned(),
        operator: "In".to_owned(),
        values: Some([NodeType::Management, NodeType::Data].map(|it| it.name().to_owned()).into()),
    };
    let guarded = LabelSelector { match_expressions: Some(vec![guarded_types]), ..labelled((keys::CLUSTER, name)) };
    let spec = NetworkPolicySpec {
        pod_selector: Some(guarded),
        policy_types: Some(vec!["Ingress".to_owned()]),
        ingress: Some(vec![NetworkPolicyIngressRule { from, ports: None }]),
        egress: None,
    };
    let metadata = cluster.owned(cluster.names.network_policy(), "ndb-networkpolicy");
    Desired::new(&NetworkPolicy { metadata, spec: Some(spec) })
}
