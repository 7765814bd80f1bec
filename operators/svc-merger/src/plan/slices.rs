//! Reads what the EndpointSlices of a merged Service serve, and plans the writes that bring them up to date.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use k8s_openapi::{
    api::discovery::v1::{Endpoint, EndpointSlice},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{ResourceExt, api::ObjectMeta};
use quorate_common::parts::pairs;

use super::{
    Action, Problem, Step, Writes,
    pools::{Pool, SLICE_SIZE, pod_name},
};
use crate::{
    crd::Strategy,
    keys,
    observe::{Merge, Observed, Pod, SLICE, Service},
};

/// The manager of the slices that Kubernetes makes for a Service with a selector.
const KUBERNETES: &str = "endpointslice-controller.k8s.io";

fn is_managed_by(slice: &EndpointSlice, manager: &str) -> bool {
    slice.labels().get(keys::SLICE_MANAGER).is_some_and(|it| it == manager)
}

/// The ready endpoints of some slices.
pub(crate) struct Served<'a> {
    /// Address, port name and number.
    routes: BTreeSet<(&'a str, &'a str, i32)>,
    pub(super) pods: BTreeSet<&'a str>,
}

impl<'a> Served<'a> {
    /// Collects the ready endpoints of the slices that are kept current under `strategy`.
    pub(crate) fn by(slices: &'a [Arc<EndpointSlice>], strategy: Strategy) -> Self {
        let manager = if strategy == Strategy::PodLabels { KUBERNETES } else { keys::SLICE_MANAGER_VALUE };
        let mut served = Self { routes: BTreeSet::new(), pods: BTreeSet::new() };
        for slice in slices.iter().filter(|it| is_managed_by(it, manager) && it.metadata.deletion_timestamp.is_none()) {
            let is_ready = |endpoint: &&Endpoint| endpoint.conditions.as_ref().and_then(|it| it.ready) != Some(false);
            for endpoint in slice.endpoints.iter().filter(is_ready) {
                served.pods.extend(pod_name(endpoint));
                let Some(address) = endpoint.addresses.first() else { continue };
                let ports = slice.ports.iter().flatten();
                served.routes.extend(ports.filter_map(|port| Some((&**address, port.name.as_deref()?, port.port?))));
            }
        }
        served
    }

    pub(super) fn reaches(&self, address: &str, port: &str, number: i32) -> bool {
        self.routes.contains(&(address, port, number))
    }
}

fn managed_by<'a>(observed: &'a Observed, manager: &'a str) -> impl Iterator<Item = &'a EndpointSlice> {
    observed.slices.iter().map(Arc::as_ref).filter(move |slice| is_managed_by(slice, manager))
}

/// Reports the slices that Kubernetes made while the Service had a selector, and no longer updates.
pub(super) fn abandoned(observed: &Observed) -> impl Iterator<Item = Problem> {
    managed_by(observed, KUBERNETES).filter(|it| !it.endpoints.is_empty()).map(|it| Problem::StaleSlice(it.name_any()))
}

/// Plans the writes that update our slices of `service`. A pod that moves to another slice is removed from the old one
/// only in a follow-up, so that it is in one or the other throughout.
pub(super) fn converge(
    merge: &Merge,
    service: &Service,
    pools: &BTreeMap<String, Pool>,
    observed: &Observed,
) -> Writes {
    let mut writes = Writes::default();
    let mut unwanted: BTreeMap<_, _> =
        managed_by(observed, keys::SLICE_MANAGER_VALUE).map(|it| (it.name_any(), it)).collect();
    let existing = unwanted.clone();
    let write = |slice: &EndpointSlice| {
        let old = existing.get(&slice.name_any());
        Step::Custom(Action::WriteSlice {
            slice: Box::new(slice.clone()),
            exists: old.is_some(),
            is_readiness_only: old.is_some_and(|old| has_same_pods(old, slice)),
            service_uid: service.uid.clone(),
        })
    };
    // Only pod names are read from an old slice, since anybody may have written to it.
    let moving = |before: &[Endpoint], staying: &BTreeSet<&str>| -> Vec<&Pod> {
        let leaving = before.iter().filter_map(pod_name).filter(|pod| !staying.contains(pod));
        leaving.filter_map(|pod| pools.values().find_map(|pool| pool.pods.get(pod).copied())).collect()
    };

    let mut others = Vec::new();
    for (prefix, pool) in pools {
        for (name, pods) in pool.pack(prefix, &existing) {
            let old = unwanted.remove(&name);
            let with = |more: &[&Pod]| EndpointSlice {
                metadata: metadata(merge, service, name.clone()),
                address_type: pool.family.to_string(),
                ports: Some(pool.ports.clone()),
                endpoints: (pods.iter().filter_map(|pod| pool.pods.get(pod)).chain(more))
                    .filter_map(|pod| pool.endpoint(pod, merge.namespace()))
                    .collect(),
            };
            let (slice, before) = (with(&[]), old.map(|old| &old.endpoints[..]).unwrap_or_default());
            let gains = pods.iter().any(|pod| before.iter().all(|it| pod_name(it) != Some(pod)));
            match &moving(before, &pods)[..] {
                [] if old.is_some_and(|old| old.endpoints == slice.endpoints && has_same_pods(old, &slice)) => {}
                [] if gains => writes.first.push(write(&slice)),
                [] => others.push(write(&slice)),
                moving => {
                    let has_room = pods.len() + moving.len() <= SLICE_SIZE;
                    writes.first.extend((gains && has_room).then(|| write(&with(moving))));
                    writes.follow_ups.push(write(&slice));
                }
            }
        }
    }
    writes.first.extend(others);
    for (name, slice) in unwanted.into_iter().filter(|(_, slice)| slice.metadata.deletion_timestamp.is_none()) {
        let hands_over = !moving(&slice.endpoints, &BTreeSet::new()).is_empty();
        let steps = if hands_over { &mut writes.follow_ups } else { &mut writes.first };
        steps.push(Step::delete(SLICE, &name, &slice.uid().unwrap_or_default(), "no pod needs it"));
    }
    writes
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
        labels: Some(pairs(labels)),
        owner_references: Some(vec![owner]),
        ..ObjectMeta::default()
    }
}

/// Whether they differ at most in their endpoints' conditions.
fn has_same_pods(old: &EndpointSlice, new: &EndpointSlice) -> bool {
    let is_same_pod =
        |(old, new): (&Endpoint, &Endpoint)| (&old.addresses, &old.target_ref) == (&new.addresses, &new.target_ref);
    (old.endpoints.len(), &old.ports) == (new.endpoints.len(), &new.ports)
        && old.endpoints.iter().zip(&new.endpoints).all(is_same_pod)
        && new.labels().iter().all(|(key, value)| old.labels().get(key) == Some(value))
        && new.owner_references().iter().all(|owner| old.owner_references().iter().any(|it| it.uid == owner.uid))
}
