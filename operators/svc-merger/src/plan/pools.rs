//! Decides which pods are endpoints, on which ports, and how they are packed into EndpointSlices.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::{
    api::{
        core::v1::{ObjectReference, ServiceSpec},
        discovery::v1::{Endpoint, EndpointConditions, EndpointPort, EndpointSlice},
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use serde::Deserialize;
use serde_json::json;

use super::{Source, ports};
use crate::{
    crd::{Port, Protocol, Spec},
    observe::{Family, Observed, Pod},
};

pub(super) const SLICE_SIZE: usize = 100;

/// The endpoints that can share an EndpointSlice, because they have the same address family and ports.
pub(super) struct Pool<'a> {
    pub family: Family,
    pub ports: Vec<EndpointPort>,
    pub pods: BTreeMap<&'a str, &'a Pod>,
}

/// The pools of one Service, keyed by the name prefix of their EndpointSlices.
pub(super) type Pools<'a> = BTreeMap<String, Pool<'a>>;

/// A port of a Service, and where it leads in the pods of one source.
pub(super) struct Route<'a> {
    pub name: &'a str,
    pub protocol: Protocol,
    pub app_protocol: Option<&'a String>,
    pub target: IntOrString,
}

/// Returns the pools of the merged Service, whose current spec is `live`.
pub(super) fn pools<'a>(spec: &Spec, live: &ServiceSpec, sources: &[Source], observed: &'a Observed) -> Pools<'a> {
    let outgoing = outgoing_ports(spec, live, sources);
    let mut pools = BTreeMap::new();
    for source in sources {
        let current =
            spec.ports.iter().enumerate().filter_map(|(index, port)| Some((port, source.target(index)?.clone())));
        let former = source.serving().map(|it| ports::resolve(&outgoing, &it.spec)).unwrap_or_default();
        let former = outgoing.iter().zip(former).filter_map(|(port, target)| Some((port, target?)));
        let mut targets: Vec<_> = current.chain(former).collect();
        // The sort is stable, so the spec's port wins over a former port with the same name.
        targets.sort_by_key(|(port, _)| &port.name);
        targets.dedup_by_key(|(port, _)| &port.name);

        let routes = Vec::from_iter(targets.into_iter().map(|(port, target)| Route {
            name: &port.name,
            protocol: port.protocol,
            app_protocol: port.app_protocol.as_ref(),
            target,
        }));
        add(&mut pools, &spec.service_name, &routes, &source.families, source.pods(&observed.pods));
    }
    pools
}

/// Puts each pod into the pool of its ports and of each of these `families`. The pools' keys start with `prefix`.
pub(super) fn add<'a>(
    pools: &mut Pools<'a>,
    prefix: &str,
    routes: &[Route],
    families: &[Family],
    pods: impl Iterator<Item = &'a Pod>,
) {
    for pod in pods {
        let numbers = Vec::from_iter(routes.iter().filter_map(|it| Some((it, pod.port(&it.target, it.protocol)?))));
        for &family in families.iter().filter(|it| !numbers.is_empty() && pod.address(**it).is_some()) {
            let routing = Vec::from_iter(numbers.iter().map(|(route, number)| (route.name, route.protocol, number)));
            let hash = quorate_core::text::digest(json!([family.to_string(), routing]).to_string().as_bytes(), 10);
            let new = || Pool { family, ports: numbers.iter().map(endpoint_port).collect(), pods: BTreeMap::new() };
            pools.entry(format!("{prefix}-{hash}")).or_insert_with(new).pods.insert(&*pod.name, pod);
        }
    }
}

/// Returns the live Service's ports if one of their names is no longer in the spec, or else nothing. EndpointSlices and
/// Services match ports by name, so the slices must serve both names until a rename has been applied to the Service,
/// which the API server may refuse.
fn outgoing_ports(spec: &Spec, live: &ServiceSpec, sources: &[Source]) -> Vec<Port> {
    let mut ports: Vec<_> =
        live.ports.iter().flatten().filter_map(|port| Port::deserialize(json!(port)).ok()).collect();
    if ports.iter().all(|old| spec.ports.iter().any(|port| port.name == old.name)) {
        return Vec::new();
    }
    // A live Service has a `targetPort` on every port. Treat it as set by the merge's spec only if no source resolves
    // that port.
    let shown: Vec<_> = ports.iter_mut().map(|port| port.target_port.take()).collect();
    let resolved: Vec<_> =
        sources.iter().filter_map(Source::serving).map(|it| ports::resolve(&ports, &it.spec)).collect();
    for (index, (port, shown)) in ports.iter_mut().zip(shown).enumerate() {
        port.target_port =
            shown.filter(|_| resolved.iter().all(|targets| targets.get(index).is_none_or(Option::is_none)));
    }
    ports
}

fn endpoint_port((route, number): &(&Route, i32)) -> EndpointPort {
    let (name, protocol) = (Some(route.name.to_owned()), Some(route.protocol.as_ref().to_owned()));
    EndpointPort { name, protocol, port: Some(*number), app_protocol: route.app_protocol.cloned() }
}

pub(super) fn pod_name(endpoint: &Endpoint) -> Option<&str> {
    endpoint.target_ref.as_ref()?.name.as_deref()
}

impl Pool<'_> {
    /// Assigns the pods to EndpointSlices, by slice name. A pod stays in its current slice, and a new pod goes into the
    /// first slice that has room.
    pub(super) fn pack(
        &self,
        prefix: &str,
        existing: &BTreeMap<String, &EndpointSlice>,
    ) -> BTreeMap<String, BTreeSet<&str>> {
        let mut unplaced: BTreeSet<_> = self.pods.keys().copied().collect();
        let mut slices = BTreeMap::<_, BTreeSet<_>>::new();
        let is_in_pool = |name: &str| name.rsplit_once('-').is_some_and(|(start, _)| start == prefix);
        for (name, slice) in existing.iter().filter(|(name, _)| is_in_pool(name)) {
            let staying = slice.endpoints.iter().filter_map(|it| unplaced.take(pod_name(it)?)).take(SLICE_SIZE);
            slices.insert(name.clone(), staying.collect());
        }
        for index in 0.. {
            if unplaced.is_empty() {
                break;
            }
            let pods = slices.entry(format!("{prefix}-{index}")).or_default();
            pods.extend((pods.len()..SLICE_SIZE).map_while(|_| unplaced.pop_first()));
        }
        slices.retain(|_, pods| !pods.is_empty());
        slices
    }

    pub(super) fn endpoint(&self, pod: &Pod, namespace: Option<String>) -> Option<Endpoint> {
        Some(Endpoint {
            addresses: vec![pod.address(self.family)?],
            conditions: Some(EndpointConditions {
                ready: Some(pod.is_ready()),
                serving: Some(pod.serving),
                terminating: Some(pod.terminating),
            }),
            node_name: pod.node.clone(),
            target_ref: Some(ObjectReference {
                kind: Some("Pod".to_owned()),
                namespace,
                name: Some(pod.name.clone()),
                uid: Some(pod.uid.clone()),
                ..ObjectReference::default()
            }),
            ..Endpoint::default()
        })
    }
}
