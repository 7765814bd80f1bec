//! The EndpointSlices of a merged Service: what they serve now, and the writes that make them right.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use k8s_openapi::{
    api::{
        core::v1::ObjectReference,
        discovery::v1::{Endpoint, EndpointConditions, EndpointPort, EndpointSlice},
    },
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{ResourceExt, api::ObjectMeta};
use quorate_common::{child::Desired, names};
use serde_json::json;

use super::{Source, Step};
use crate::{
    crd::Spec,
    keys,
    observe::{Family, Merge, Observed, Pod, Service},
};

const SLICE_SIZE: usize = 100;

/// The ready endpoints of some slices.
pub(crate) struct Served<'a> {
    /// Address, port name and number.
    routes: BTreeSet<(&'a str, &'a str, i32)>,
    pods: BTreeSet<&'a str>,
}

impl<'a> Served<'a> {
    pub(crate) fn by(slices: &'a [Arc<EndpointSlice>]) -> Self {
        let mut served = Self { routes: BTreeSet::new(), pods: BTreeSet::new() };
        for slice in slices.iter().filter(|slice| slice.metadata.deletion_timestamp.is_none()) {
            let is_ready = |endpoint: &&Endpoint| endpoint.conditions.as_ref().and_then(|it| it.ready) != Some(false);
            for endpoint in slice.endpoints.iter().filter(is_ready) {
                served.pods.extend(pod_name(endpoint));
                let ports = slice.ports.iter().flatten().filter_map(|port| Some((port.name.as_deref()?, port.port?)));
                served
                    .routes
                    .extend(ports.filter_map(|(name, number)| Some((&**endpoint.addresses.first()?, name, number))));
            }
        }
        served
    }

    pub(super) fn reaches(&self, address: &str, port: &str, number: i32) -> bool {
        self.routes.contains(&(address, port, number))
    }

    pub(super) fn pods(&self) -> &BTreeSet<&'a str> {
        &self.pods
    }
}

fn pod_name(endpoint: &Endpoint) -> Option<&str> {
    endpoint.target_ref.as_ref()?.name.as_deref()
}

/// The endpoints that can share slices: those of one address family and one set of ports.
struct Pool {
    family: Family,
    ports: Vec<EndpointPort>,
    /// By pod name.
    endpoints: BTreeMap<String, Endpoint>,
}

/// Each pool, by the prefix of its slices' names.
fn pools(merge: &Merge, spec: &Spec, sources: &[Source], observed: &Observed) -> BTreeMap<String, Pool> {
    let mut by_ports = BTreeMap::<_, BTreeMap<_, _>>::new();
    for source in sources {
        for pod in source.pods(&observed.pods) {
            let resolve = |(index, port): (usize, &crate::crd::Port)| {
                Some((index, pod.port(source.target(index)?, port.protocol)?))
            };
            let numbers: Vec<_> = spec.ports.iter().enumerate().filter_map(resolve).collect();
            for (family, address) in source.families.iter().filter_map(|family| Some((*family, pod.address(*family)?)))
            {
                by_ports
                    .entry((family, numbers.clone()))
                    .or_default()
                    .insert(pod.name.clone(), endpoint(merge, pod, address));
            }
        }
    }
    let pools =
        by_ports.into_iter().filter(|((_, numbers), _)| !numbers.is_empty()).map(|((family, numbers), endpoints)| {
            let ports = numbers.into_iter().filter_map(|(index, number)| {
                let port = spec.ports.get(index)?;
                let (name, protocol) = (Some(port.name.clone()), Some(port.protocol.as_str().to_owned()));
                Some(EndpointPort { name, protocol, port: Some(number), app_protocol: port.app_protocol.clone() })
            });
            let mut ports: Vec<_> = ports.collect();
            ports.sort_by(|a, b| a.name.cmp(&b.name));
            let routing: Vec<_> = ports.iter().map(|port| (&port.name, &port.protocol, port.port)).collect();
            let hash = names::digest(json!([family.as_str(), routing]).to_string().as_bytes(), 10);
            (format!("{}-{hash}", spec.service_name), Pool { family, ports, endpoints })
        });
    pools.collect()
}

fn endpoint(merge: &Merge, pod: &Pod, address: String) -> Endpoint {
    Endpoint {
        addresses: vec![address],
        conditions: Some(EndpointConditions {
            ready: Some(pod.is_ready()),
            serving: Some(pod.serving),
            terminating: Some(pod.terminating),
        }),
        node_name: pod.node.clone(),
        target_ref: Some(ObjectReference {
            kind: Some("Pod".to_owned()),
            namespace: merge.namespace(),
            name: Some(pod.name.clone()),
            uid: Some(pod.uid.clone()),
            ..ObjectReference::default()
        }),
        ..Endpoint::default()
    }
}

impl Pool {
    /// The pods of each slice. One stays in the slice that it is in, and newcomers fill the first that has room.
    fn pack(&self, prefix: &str, existing: &BTreeMap<String, &EndpointSlice>) -> BTreeMap<String, BTreeSet<&str>> {
        let mut unplaced: BTreeSet<_> = self.endpoints.keys().map(String::as_str).collect();
        let mut slices = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, slice) in existing.iter().filter(|(name, _)| name.rsplit_once('-').is_some_and(|it| it.0 == prefix))
        {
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
}

/// The writes that bring our slices of `service` up to date, with every addition before any removal.
pub(super) fn steps(
    merge: &Merge,
    spec: &Spec,
    sources: &[Source],
    service: &Service,
    observed: &Observed,
) -> Vec<Step> {
    let is_ours = |slice: &&EndpointSlice| {
        slice.labels().get(keys::SLICE_MANAGER).is_some_and(|it| it == keys::SLICE_MANAGER_VALUE)
    };
    let existing: BTreeMap<_, _> =
        observed.slices.iter().map(Arc::as_ref).filter(is_ours).map(|it| (it.name_any(), it)).collect();
    let write = |slice: &EndpointSlice| Step::WriteSlice {
        desired: Desired::new(slice),
        exists: existing.contains_key(&slice.name_any()),
        service_uid: service.uid.clone(),
    };

    let (mut additions, mut removals, mut wanted) = (Vec::new(), Vec::new(), BTreeSet::new());
    let pools = pools(merge, spec, sources, observed);
    for (prefix, pool) in &pools {
        for (name, pods) in pool.pack(prefix, &existing) {
            let slice = EndpointSlice {
                metadata: metadata(merge, service, name.clone()),
                address_type: pool.family.as_str().to_owned(),
                ports: Some(pool.ports.clone()),
                endpoints: pods.iter().filter_map(|pod| pool.endpoints.get(*pod).cloned()).collect(),
            };
            let old = existing.get(&name);
            wanted.insert(name);
            if old.is_some_and(|old| is_same(old, &slice)) {
                continue;
            }
            let before = old.map(|old| &old.endpoints[..]).unwrap_or_default();
            let gains = pods.iter().any(|pod| before.iter().all(|it| pod_name(it) != Some(pod)));
            // A pod that moves to another slice stays in this one until that has it. Nothing is copied from the old
            // slice but its name, since anybody may have written there.
            let is_moving =
                |pod: &&str| !pods.contains(pod) && pools.values().any(|pool| pool.endpoints.contains_key(*pod));
            let moving = before.iter().filter_map(pod_name).filter(is_moving).filter_map(|name| {
                let pod = observed.pods.iter().find(|pod| pod.name == name)?;
                Some(endpoint(merge, pod, pod.address(pool.family)?))
            });
            let both: Vec<_> = slice.endpoints.iter().cloned().chain(moving).collect();
            if gains && both.len() > pods.len() && both.len() <= SLICE_SIZE {
                additions.push(write(&EndpointSlice { endpoints: both, ..slice.clone() }));
                removals.push(write(&slice));
            } else {
                if gains { &mut additions } else { &mut removals }.push(write(&slice));
            }
        }
    }
    let empty =
        existing.iter().filter(|(name, slice)| !wanted.contains(*name) && slice.metadata.deletion_timestamp.is_none());
    let deletions =
        empty.map(|(name, slice)| Step::DeleteSlice { name: name.clone(), uid: slice.uid().unwrap_or_default() });
    additions.into_iter().chain(removals).chain(deletions).collect()
}

fn metadata(merge: &Merge, service: &Service, name: String) -> ObjectMeta {
    let labels = [
        (keys::SLICE_SERVICE, &*service.name),
        (keys::SLICE_MANAGER, keys::SLICE_MANAGER_VALUE),
        (keys::MERGED, keys::YES),
    ];
    let owner = OwnerReference {
        api_version: "v1".to_owned(),
        kind: "Service".to_owned(),
        name: service.name.clone(),
        uid: service.uid.clone(),
        controller: Some(true),
        block_owner_deletion: None,
    };
    ObjectMeta {
        name: Some(name),
        namespace: merge.namespace(),
        labels: Some(labels.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()),
        owner_references: Some(vec![owner]),
        ..ObjectMeta::default()
    }
}

fn is_same(old: &EndpointSlice, new: &EndpointSlice) -> bool {
    (&old.endpoints, &old.ports) == (&new.endpoints, &new.ports)
        && new.labels().iter().all(|(key, value)| old.labels().get(key) == Some(value))
        && new.owner_references().iter().all(|owner| old.owner_references().iter().any(|it| it.uid == owner.uid))
}
