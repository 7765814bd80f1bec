//! The headless Service, the main Service that follows the leader, and the alternative ones.

use std::collections::BTreeSet;

use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};
use quorate_common::child::Desired;

use super::{COMPAT_SELECTOR, Scope, metadata, own_labels};
use crate::{
    group::{Group, Labels},
    keys,
};

/// Converts a label selector to the equalities that a Service's selector accepts. Returns `matchLabels` if there are
/// any, or else the pods' values for the keys that `matchExpressions` requires.
pub(crate) fn required_labels(selector: &LabelSelector, pod_labels: &Labels) -> Labels {
    if let Some(labels) = selector.match_labels.as_ref().filter(|labels| !labels.is_empty()) {
        return labels.clone();
    }
    let required = selector.match_expressions.iter().flatten().filter(|it| matches!(&*it.operator, "In" | "Exists"));
    required.filter_map(|it| Some((it.key.clone(), pod_labels.get(&it.key)?.clone()))).collect()
}

/// Builds the headless Service. It gives each pod a DNS name before the pod is Ready, because members must find each
/// other to become Ready.
pub(crate) fn headless(group: &Group, pods: &Labels) -> Desired {
    let scope = Some(Scope::Suffix(".headless.rsm"));
    Desired::new(&Service {
        metadata: metadata(group, group.headless_name(), Labels::new(), Labels::new(), scope),
        spec: Some(ServiceSpec {
            type_: Some("ClusterIP".to_owned()),
            cluster_ip: Some("None".to_owned()),
            selector: Some(selector(group, pods)),
            publish_not_ready_addresses: Some(true),
            ports: Some(headless_ports(group)).filter(|ports| !ports.is_empty()),
            ..ServiceSpec::default()
        }),
        status: None,
    })
}

fn headless_ports(group: &Group) -> Vec<ServicePort> {
    let (mut numbers, mut names, mut ports) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for port in group.spec.ports() {
        let number = port.container_port;
        let protocol = port.protocol.as_deref().filter(|protocol| !protocol.is_empty()).unwrap_or("TCP");
        let (name, target) = match port.name.clone().filter(|name| !name.is_empty()) {
            Some(name) => (name.clone(), IntOrString::String(name)),
            None => (format!("{}-{number}", protocol.to_lowercase()), IntOrString::Int(number)),
        };
        if !numbers.contains(&(number, protocol)) && names.insert(name.clone()) {
            numbers.insert((number, protocol));
            ports.push(ServicePort {
                name: Some(name),
                port: number,
                protocol: Some(protocol.to_owned()),
                target_port: Some(target),
                ..ServicePort::default()
            });
        }
    }
    ports
}

pub(crate) fn main(group: &Group, pods: &Labels) -> Option<Desired> {
    let mut service = as_written(group, group.spec.service.as_ref()?, group.name.to_owned(), ".svc.rsm");
    let spec = service.spec.get_or_insert_default();
    let mut selector = selector(group, pods);
    let leader = group.spec.roles.iter().find(|role| role.is_leader);
    selector.extend(leader.map(|leader| (keys::ROLE.to_owned(), leader.name.clone())));
    spec.selector = Some(selector);
    if spec.type_.as_deref() == Some("LoadBalancer")
        && spec.external_traffic_policy.as_ref().is_none_or(String::is_empty)
    {
        spec.external_traffic_policy = Some("Local".to_owned());
    }
    Some(Desired::new(&service))
}

pub(crate) fn alternatives(group: &Group) -> impl Iterator<Item = Desired> {
    group.spec.alternative_services.iter().map(|written| {
        let name = written.metadata.name.clone().unwrap_or_default();
        Desired::new(&as_written(group, written, name, ".alternative.rsm"))
    })
}

fn as_written(group: &Group, written: &Service, name: String, suffix: &'static str) -> Service {
    let labels = written.metadata.labels.clone().unwrap_or_default();
    let annotations = written.metadata.annotations.clone().unwrap_or_default();
    let metadata = metadata(group, name, labels, annotations, Some(Scope::Suffix(suffix)));
    Service { metadata, spec: written.spec.clone(), status: None }
}

fn selector(group: &Group, pods: &Labels) -> Labels {
    let compatible = group.settings.compatibility_mode.then(|| own_labels(group, COMPAT_SELECTOR));
    compatible.filter(|labels| !labels.is_empty()).unwrap_or_else(|| pods.clone())
}
