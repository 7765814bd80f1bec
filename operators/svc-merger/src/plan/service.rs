//! The merged Service.

use itertools::Itertools;
use k8s_openapi::{
    api::core::v1::{self, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{Resource, api::ObjectMeta};
use quorate_common::{
    child::Desired,
    parts::{given, pairs},
};
use serde_json::{Value, json};

use super::{Source, ports};
use crate::{
    crd::{ServiceType, Spec, Strategy},
    keys,
    observe::{Definition, Labels, Merge, Service},
};

/// Builds the merged Service. It inherits no label or annotation, or a GitOps tool would adopt it and prune it.
pub(super) fn new(merge: &Merge, spec: &Spec, sources: &[Source]) -> Desired {
    let mut accepted =
        spec.services.iter().filter_map(|name| sources.iter().find(|it| it.name == *name && it.is_accepted()));
    let families = accepted.next().and_then(Source::serving).and_then(|first| first.spec.ip_families.clone());
    let policy = families.as_ref().map(|families| if families.len() > 1 { "RequireDualStack" } else { "SingleStack" });
    let ranges = given(source_ranges(spec, sources));
    Desired::new(&v1::Service {
        metadata: ObjectMeta {
            name: Some(spec.service_name.clone()),
            namespace: merge.metadata.namespace.clone(),
            labels: Some(with_our_labels(Labels::new())),
            annotations: ranges.as_ref().map(|ranges| pairs([(keys::SOURCE_RANGES, &ranges.join(","))])),
            owner_references: merge.controller_owner_ref(&()).map(|owner| vec![owner]),
            ..ObjectMeta::default()
        },
        spec: Some(ServiceSpec {
            type_: Some(spec.type_.to_string()),
            selector: selector(spec),
            ports: Some(service_ports(spec, sources)),
            ip_family_policy: policy.map(str::to_owned),
            ip_families: families,
            load_balancer_source_ranges: ranges,
            ..ServiceSpec::default()
        }),
        status: None,
    })
}

/// Returns the JSON patch that undoes drift, if there is any. Server-side apply would keep a selector that somebody
/// added, and would add a second port beside one whose number they changed.
pub(super) fn repair(
    spec: &Spec,
    sources: &[Source],
    live: &Service,
    now: &Definition,
    keep_ports: bool,
) -> Option<Value> {
    let set = |path: &str, value: Value| json!({"op": "add", "path": path, "value": value});
    let mut patch = Vec::new();
    let labels = with_our_labels(now.snapshot.labels.clone());
    if labels != now.snapshot.labels {
        patch.push(set("/metadata/labels", json!(labels)));
    }
    if now.selector() != selector(spec).as_ref() {
        patch.push(set("/spec/selector", json!(selector(spec).unwrap_or_default())));
    }
    if now.spec.type_ != Some(spec.type_.to_string()) {
        patch.push(set("/spec/type", json!(spec.type_)));
    }

    // Ranges that a user has set stay, except that the API server allows none for another type than a load balancer.
    let ranges = source_ranges(spec, sources);
    let live_ranges = now.spec.load_balancer_source_ranges.clone().unwrap_or_default();
    let are_ours =
        live_ranges.is_empty() || now.snapshot.annotations.get(keys::SOURCE_RANGES) == Some(&live_ranges.join(","));
    if ranges != live_ranges && (are_ours || spec.type_ != ServiceType::LoadBalancer) {
        let mut annotations = now.snapshot.annotations.clone();
        annotations.insert(keys::SOURCE_RANGES.to_owned(), ranges.join(","));
        patch.extend([
            set("/metadata/annotations", json!(annotations)),
            set("/spec/loadBalancerSourceRanges", json!(ranges)),
        ]);
    }

    let existing = now.spec.ports.as_deref().unwrap_or_default();
    let mut wanted = service_ports(spec, sources);
    let claimed: Vec<_> = wanted.iter().filter_map(|port| port.node_port).collect();
    for port in &mut wanted {
        let by_name = existing.iter().find(|old| old.name == port.name);
        let is_renamed = |old: &&ServicePort| spec.ports.iter().all(|it| Some(&it.name) != old.name.as_ref());
        let by_number =
            existing.iter().filter(is_renamed).find(|old| (old.port, &old.protocol) == (port.port, &port.protocol));
        let Some(old) = by_name.or(by_number) else { continue };
        let allocated =
            old.node_port.filter(|number| spec.type_ != ServiceType::ClusterIp && !claimed.contains(number));
        port.node_port = port.node_port.or(allocated);
        // The last pods stay selected until their rollout ends, and must be reached meanwhile.
        if spec.strategy == Strategy::PodLabels && !sources.iter().any(Source::is_accepted) {
            port.target_port = old.target_port.clone();
        }
    }
    if wanted != existing && !keep_ports {
        patch.push(set("/spec/ports", json!(wanted)));
    }
    let is_current = json!({"op": "replace", "path": "/metadata/resourceVersion", "value": live.resource_version});
    (!patch.is_empty()).then(|| [is_current].into_iter().chain(patch).collect())
}

/// Returns the sources' `loadBalancerSourceRanges`, so that a merged load balancer does not open their pods to all.
fn source_ranges(spec: &Spec, sources: &[Source]) -> Vec<String> {
    let ranges = sources.iter().filter_map(|source| source.serving()?.spec.load_balancer_source_ranges.clone());
    ranges.flatten().filter(|_| spec.type_ == ServiceType::LoadBalancer).sorted().dedup().collect()
}

fn with_our_labels(mut labels: Labels) -> Labels {
    labels.extend([keys::MERGED, keys::SKIP_MIRROR].map(|key| (key.to_owned(), keys::YES.to_owned())));
    labels
}

fn selector(spec: &Spec) -> Option<Labels> {
    (spec.strategy == Strategy::PodLabels).then(|| [(keys::pod_label(&spec.service_name), keys::YES.to_owned())].into())
}

fn service_ports(spec: &Spec, sources: &[Source]) -> Vec<ServicePort> {
    let ports = spec.ports.iter().enumerate().map(|(index, port)| {
        let target = port.target_port.as_ref().or(ports::agreed(sources, index));
        ServicePort {
            name: Some(port.name.clone()),
            port: port.port,
            protocol: Some(port.protocol.as_ref().to_owned()),
            target_port: Some(target.cloned().unwrap_or(IntOrString::Int(port.port))),
            app_protocol: port.app_protocol.clone(),
            node_port: port.node_port,
        }
    });
    ports.collect()
}
