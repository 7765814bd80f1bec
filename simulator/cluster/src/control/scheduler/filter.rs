//! Rules out the nodes that a pod cannot use. The checks run in the real scheduler's order, and answer in its words.

use k8s_openapi::api::core::v1::{Node, PersistentVolume, PersistentVolumeClaim};
use kube::ResourceExt;

use super::{Attempt, node_affinity, pod_affinity, spread};
use crate::{
    api::Topology,
    control::{
        taints::{self, NO_EXECUTE, NO_SCHEDULE, UNSCHEDULABLE},
        volumes,
    },
};

pub(super) fn objection(attempt: &Attempt<'_>, node: &Node) -> Option<String> {
    let spec = attempt.spec;
    if taints::is_cordoned(node) && taints::toleration(spec, &taints::new(UNSCHEDULABLE, NO_SCHEDULE)).is_none() {
        return Some("were unschedulable".to_owned());
    }
    if let Some(taint) = taints::untolerated(spec, node, &[NO_SCHEDULE, NO_EXECUTE]).first() {
        return Some(format!(
            "had untolerated taint {{{}: {}}}",
            taint.key,
            taint.value.as_deref().unwrap_or_default()
        ));
    }
    (!node_affinity::allows(spec, node))
        .then_some("didn't match Pod's node affinity/selector")
        .or_else(|| attempt.claims.iter().find_map(|claim| volume_objection(attempt, claim, node)))
        .or_else(|| spread::objection(attempt, node))
        .or_else(|| pod_affinity::objection(attempt, node))
        .map(str::to_owned)
}

fn volume_objection(attempt: &Attempt<'_>, claim: &PersistentVolumeClaim, node: &Node) -> Option<&'static str> {
    if let Some(topology) = Topology::awaited_by(claim) {
        let can_provision = node.labels().contains_key(topology.label());
        return (!can_provision).then_some("didn't find available persistent volumes to bind");
    }
    let volume = attempt.api.get::<PersistentVolume>("", claim.spec.as_ref()?.volume_name.as_deref()?)?;
    (!node_affinity::selects(volumes::required_nodes(&volume)?, node)).then_some("had volume node affinity conflict")
}
