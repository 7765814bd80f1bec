//! Has each source lead to the other sources' pods too, under `sources: Alias`.
//!
//! A Service's endpoints are those of all its EndpointSlices, whoever manages them. So the source itself is never
//! changed: Kubernetes goes on listing its own pods, and slices of ours add the rest.

use std::{collections::BTreeSet, sync::Arc};

use k8s_openapi::{
    api::{core::v1::ServicePort, discovery::v1::EndpointSlice},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{Resource, ResourceExt};
use quorate_common::child::controller;

use super::{
    Source, Writes,
    pools::{self, Pools, Route},
    slices,
};
use crate::{
    crd::Spec,
    keys,
    observe::{Merge, Observed},
};

/// Plans the writes that update the slices of the aliased `sources`, and that delete those of any other Service.
pub(super) fn converge(merge: &Merge, spec: &Spec, sources: &[Source], observed: &Observed) -> Writes {
    let owner = OwnerReference { block_owner_deletion: None, ..merge.controller_owner_ref(&()).unwrap_or_default() };
    // A slice has no owner once the merge is being deleted with the orphan policy.
    let is_own = |slice: &&Arc<EndpointSlice>| controller(&slice.metadata).is_none_or(|it| it.uid == owner.uid);
    let own = observed.alias_slices.iter().filter(is_own);
    let aliased = sources.iter().filter(|source| source.is_aliased());
    let names = own.clone().filter_map(|slice| slice.labels().get(keys::SLICE_SERVICE));
    let mut all = Writes::default();
    for name in BTreeSet::from_iter(names.chain(aliased.clone().map(|source| &source.name))) {
        let source = aliased.clone().find(|source| source.name == *name);
        let pools = source.map(|source| pools(source, spec, sources, observed)).unwrap_or_default();
        let existing = own.clone().filter(|slice| slice.labels().get(keys::SLICE_SERVICE) == Some(name));
        let mut template = slices::metadata(merge, name, owner.clone());
        template.labels.get_or_insert_default().insert(keys::ALIAS_OF.to_owned(), spec.service_name.clone());
        let writes = slices::converge(&template, &pools, &Vec::from_iter(existing.cloned()));
        all.first.extend(writes.first);
        all.follow_ups.extend(writes.follow_ups);
    }
    all
}

/// Returns the merged pods that `alias` does not select itself, on those of its ports that the merge carries.
fn pools<'a>(alias: &Source, spec: &Spec, sources: &[Source], observed: &'a Observed) -> Pools<'a> {
    let mut pools = Pools::new();
    let Some(own) = alias.serving() else { return pools };
    // No Service has a dot in its name, so no other slices have this prefix.
    let prefix = format!("{}.{}", alias.name, spec.service_name);
    for other in sources {
        let routes = own.spec.ports.iter().flatten().filter_map(|port| route(alias, port, other, spec));
        let pods = other.pods(&observed.pods).filter(|pod| !own.selects(&pod.labels));
        pools::add(&mut pools, &prefix, &Vec::from_iter(routes), &own.families(), pods);
    }
    pools
}

/// Returns where a `port` of `alias` leads in the pods of `other`.
fn route<'a>(alias: &Source, port: &'a ServicePort, other: &Source, spec: &Spec) -> Option<Route<'a>> {
    let (index, merged) = alias.carrier(spec, port)?;
    Some(Route {
        name: port.name.as_deref().unwrap_or_default(),
        protocol: merged.protocol,
        app_protocol: port.app_protocol.as_ref(),
        target: other.target(index)?.clone(),
    })
}
