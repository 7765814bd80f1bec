//! Reads what a merged Service's EndpointSlices serve, and plans the writes that bring our slices up to date.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use k8s_openapi::{
    api::discovery::v1::{Endpoint, EndpointSlice},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{ResourceExt, api::ObjectMeta};
use quorate_common::{child::controller, parts::pairs};

use super::{
    Action, Problem, Step, Writes,
    pools::{Pools, SLICE_SIZE, pod_name},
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

/// Returns the slices that this operator manages.
pub(crate) fn own_slices(slices: &[Arc<EndpointSlice>]) -> impl Iterator<Item = &EndpointSlice> {
    managed_by(slices, keys::SLICE_MANAGER_VALUE)
}

fn managed_by<'a>(slices: &'a [Arc<EndpointSlice>], manager: &'a str) -> impl Iterator<Item = &'a EndpointSlice> {
    slices.iter().map(Arc::as_ref).filter(move |slice| is_managed_by(slice, manager))
}

/// Reports the slices that Kubernetes made while the Service had a selector, and no longer updates.
pub(super) fn abandoned(observed: &Observed) -> impl Iterator<Item = Problem> {
    managed_by(&observed.slices, KUBERNETES)
        .filter(|it| !it.endpoints.is_empty())
        .map(|it| Problem::StaleSlice(it.name_any()))
}

/// Plans the writes that update our `slices` of one Service, each of which gets the metadata `template`. A pod that
/// moves to another slice is removed from the old one only in a follow-up, so that it is in one or the other throughout.
pub(super) fn converge(template: &ObjectMeta, pools: &Pools, slices: &[Arc<EndpointSlice>]) -> Writes {
    let mut writes = Writes::default();
    let mut unwanted: BTreeMap<_, _> = own_slices(slices).map(|it| (it.name_any(), it)).collect();
    let existing = unwanted.clone();
    let write = |slice: &EndpointSlice| {
        let (old, mut versioned) = (existing.get(&slice.name_any()), Box::new(slice.clone()));
        // The write fails if the slice has changed, so that a former leader's cannot undo that of its successor.
        versioned.metadata.uid = old.and_then(|old| old.uid());
        versioned.metadata.resource_version = old.and_then(|old| old.resource_version());
        Step::Custom(Action::WriteSlice {
            slice: versioned,
            exists: old.is_some(),
            is_readiness_only: old.is_some_and(|old| has_same_pods(old, slice)),
            owner_uid: controller(template).map(|owner| owner.uid.clone()).unwrap_or_default(),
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
                metadata: ObjectMeta { name: Some(name.clone()), ..template.clone() },
                address_type: pool.family.to_string(),
                ports: Some(pool.ports.clone()),
                endpoints: (pods.iter().filter_map(|pod| pool.pods.get(pod)).chain(more))
                    .filter_map(|pod| pool.endpoint(pod, template.namespace.clone()))
                    .collect(),
            };
            let (slice, before) = (with(&[]), old.map(|old| &old.endpoints[..]).unwrap_or_default());
            let gains = pods.iter().any(|pod| before.iter().all(|it| pod_name(it) != Some(pod)));
            match &moving(before, &pods)[..] {
                [] if old.is_some_and(|old| old.endpoints == slice.endpoints && has_same_pods(old, &slice)) => {}
                [] if gains => writes.first.push(write(&slice)),
                [] => others.push(write(&slice)),
                // That write changes the slice's version, so the next pass removes the pods that have moved.
                moving if gains && pods.len() + moving.len() <= SLICE_SIZE => writes.first.push(write(&with(moving))),
                _ => writes.follow_ups.push(write(&slice)),
            }
        }
    }
    writes.first.extend(others);
    for (name, slice) in unwanted.into_iter().filter(|(_, slice)| slice.metadata.deletion_timestamp.is_none()) {
        let hands_over = !moving(&slice.endpoints, &BTreeSet::new()).is_empty();
        let steps = if hands_over { &mut writes.follow_ups } else { &mut writes.first };
        let (uid, version) = (slice.uid().unwrap_or_default(), slice.resource_version().unwrap_or_default());
        steps.push(Step::delete_version(SLICE, &name, &uid, &version, "no pod needs it"));
    }
    writes
}

/// Returns the metadata of the merged Service's slices.
pub(super) fn metadata_for(merge: &Merge, service: &Service) -> ObjectMeta {
    let owner = OwnerReference {
        api_version: "v1".to_owned(),
        kind: "Service".to_owned(),
        name: service.name.clone(),
        uid: service.uid.clone(),
        controller: Some(true),
        block_owner_deletion: None,
    };
    metadata(merge, &service.name, owner)
}

/// Returns the metadata that all our slices of the Service `service` share.
pub(super) fn metadata(merge: &Merge, service: &str, owner: OwnerReference) -> ObjectMeta {
    let labels =
        [(keys::SLICE_SERVICE, service), (keys::SLICE_MANAGER, keys::SLICE_MANAGER_VALUE), (keys::MERGED, keys::YES)];
    ObjectMeta {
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
