//! Chooses the nodes' data volumes, and keeps their PVCs from being deleted with the StatefulSet or the resource.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use quorate_common::{FieldError, FieldErrors, quantity::requested_storage, workload::ClaimSize};
use serde_json::json;

use super::{Plan, Problem, Step, sync::Sync};
use crate::{
    crd::{Ndb, Spec},
    engine::NodeType,
    keys,
    observe::{CLAIM, Claim, NodeGroups, Observed, STATEFUL_SET},
    parameters::layout_id,
    resources::{DataVolume, least_data_volume},
    validate,
};

pub(crate) fn asks_for_empty_dirs(ndb: &Ndb) -> bool {
    ndb.annotations().get(keys::EPHEMERAL).is_some_and(|value| value == "true")
}

/// Returns the data volumes that existing objects dictate, because a StatefulSet's PVC template is immutable. The
/// `emptyDir` annotation counts only if there is no StatefulSet, pod or PVC.
pub(crate) fn data_volumes(ndb: &Ndb, observed: &Observed) -> BTreeMap<NodeType, DataVolume> {
    let volume = |node_type| {
        let workload = observed.workload(node_type);
        if let Some(set) = &workload.set {
            let size = |claim: &PersistentVolumeClaim| requested_storage(claim.spec.as_ref()?).cloned();
            return Some(set.claim_templates.iter().find_map(size).map_or(DataVolume::EmptyDir, DataVolume::Claim));
        }
        // A StatefulSet that was deleted without its pods must be recreated with the volumes that they have.
        let is_ephemeral = match workload.pods.iter().find(|pod| !pod.is_terminating()) {
            Some(pod) => pod.is_ephemeral,
            None => asks_for_empty_dirs(ndb) && observed.claims_of(node_type).next().is_none(),
        };
        is_ephemeral.then_some(DataVolume::EmptyDir)
    };
    [NodeType::Data, NodeType::Server].into_iter().filter_map(|it| Some((it, volume(it)?))).collect()
}

/// Checks that a new resource has the same node groups as the PVCs that a deleted one left. NDB needs that to start.
pub(super) fn check_claims(spec: &Spec, observed: &Observed) -> Result<(), Vec<FieldError>> {
    let mut errors = FieldErrors::default();
    let recorded = observed.claims_of(NodeType::Data).filter_map(|claim| Some((claim, claim.groups?)));
    if let Some((claim, groups)) = recorded.max_by_key(|(_, groups)| groups.data_nodes) {
        let fields = [
            ("spec.dataNode.nodeCount", spec.count(NodeType::Data), groups.data_nodes),
            ("spec.redundancyLevel", spec.redundancy(), groups.redundancy),
        ];
        for (field, wanted, found) in fields {
            let remedy = format!(
                "claim {} holds the rows of an earlier cluster of this name, which had {found} here; set it to {found} \
                 to start on them, or delete that cluster's claims to start empty",
                claim.name
            );
            errors.require(wanted == found, field, remedy);
        }
    }
    errors.or(())
}

/// Refuses a `pvcSpec` for pods whose files are on an `emptyDir`, since they would restart without them.
pub(super) fn check_kinds(ndb: &Ndb, spec: &Spec, observed: &Observed) -> Vec<FieldError> {
    let volumes = data_volumes(ndb, observed).into_iter();
    let is_added = |it| spec.claim(it).is_some() && observed.snapshot().is_some_and(|old| old.spec.claim(it).is_none());
    let changed = volumes.filter(|(it, volume)| *volume == DataVolume::EmptyDir && is_added(*it));
    let remedy = "these pods keep their files on an emptyDir, which cannot be exchanged for a claim; remove it";
    changed.map(|(it, _)| FieldError::new(format!("{}.pvcSpec", validate::section(it)), remedy)).collect()
}

/// Refuses an edit that lowers a `pvcSpec` below what its PVCs have already asked for.
pub(super) fn check_sizes(before: &Spec, spec: &Spec, observed: &Observed) -> Vec<FieldError> {
    let size = |spec: &Spec, node_type| spec.claim(node_type).map(|it| ClaimSize::of(Some(it), None).requested);
    let shrinks = |node_type: &NodeType| {
        size(spec, *node_type).is_some_and(|new| {
            size(before, *node_type).is_none_or(|old| new < old)
                && observed.claims_of(*node_type).any(|claim| new < claim.size.requested)
        })
    };
    let field = |node_type| format!("{}.pvcSpec.resources.requests.storage", validate::section(node_type));
    let remedy = "a claim cannot shrink; give at least the size that the claims have";
    NodeType::ALL.into_iter().filter(shrinks).map(|it| FieldError::new(field(it), remedy)).collect()
}

/// Returns the steps that expand the PVCs to the size in their `pvcSpec`.
pub(super) fn grow_claims(spec: &Spec, observed: &Observed) -> Vec<Step> {
    let grow =
        |claim: &Claim| claim.size.grow(&claim.name, &claim.uid, requested_storage(spec.claim(claim.node_type)?)?);
    observed.claims.iter().filter(|claim| !claim.is_terminating).filter_map(grow).collect()
}

/// Refuses a new redo log that the data nodes' PVCs cannot hold, before any node discards its files for it.
pub(super) fn check_room(before: &Spec, after: &Spec, observed: &Observed) -> Vec<FieldError> {
    let needed = least_data_volume(after);
    let grows =
        layout_id(&before.data_node.config) != layout_id(&after.data_node.config) && needed > least_data_volume(before);
    let small =
        observed.claims_of(NodeType::Data).find(|claim| grows && claim.size.capacity.is_some_and(|it| it < needed));
    let remedy = |claim: &Claim| {
        format!(
            "this redo log needs PVCs of {} MiB, and {} is smaller; expand the PVCs first",
            needed >> 20,
            claim.name
        )
    };
    Vec::from_iter(small.map(|claim| FieldError::new("spec.dataNode.config", remedy(claim))))
}

/// Keeps Kubernetes from deleting the PVCs, and annotates each data PVC with the node groups of its files.
///
/// This does not wait for the StatefulSet's turn in a rollout, because a deletion can come at any time.
pub(super) fn protect_claims(plan: &mut Plan, sync: &Sync<'_>) {
    let (snapshot, observed) = (sync.cluster.snapshot, sync.observed);
    let sets = NodeType::ALL.into_iter().filter_map(|node_type| observed.workload(node_type).set.as_ref());
    for set in sets.filter(|set| set.deletes_claims) {
        let patch = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}});
        plan.steps.add(set.patch(patch));
    }
    let has_started = !sync.is_first_start || observed.servers.set.is_some();
    let groups = NodeGroups { data_nodes: snapshot.replicas(NodeType::Data), redundancy: snapshot.spec.redundancy() };
    for claim in observed.claims.iter().filter(|claim| !claim.is_terminating) {
        let mut metadata = BTreeMap::new();
        let others: Vec<_> = claim.owners.iter().filter(|owner| owner.kind != STATEFUL_SET.to_string()).collect();
        if others.len() < claim.owners.len() {
            metadata.insert("ownerReferences", json!(others));
        }
        if claim.node_type == NodeType::Data && has_started && claim.groups != Some(groups) {
            let (data_nodes, redundancy) = (groups.data_nodes.to_string(), groups.redundancy.to_string());
            metadata.insert("annotations", json!({keys::DATA_NODES: data_nodes, keys::REDUNDANCY: redundancy}));
        }
        if !metadata.is_empty() {
            metadata.insert("resourceVersion", json!(claim.version));
            plan.steps.add(Step::Patch(CLAIM, claim.name.clone(), json!({"metadata": metadata})));
        }
    }
}

/// Reports unbound PVCs that have no StorageClass, because the scheduler's message does not name that cause.
pub(super) fn missing_classes(observed: &Observed) -> impl Iterator<Item = Problem> {
    let is_stuck =
        |node_type, ordinal| observed.workload(node_type).pod(ordinal).is_some_and(|pod| pod.is_unschedulable());
    let unbound = observed.claims.iter().filter(|claim| !claim.has_class && claim.size.capacity.is_none());
    unbound
        .filter(move |claim| is_stuck(claim.node_type, claim.ordinal))
        .map(|claim| Problem::NoStorageClass(claim.name.clone()))
}
