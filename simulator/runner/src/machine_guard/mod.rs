//! Fails the run when an operator takes a silent machine for one that is gone. A silent machine may still run its pods,
//! and may return with its volumes.

mod consent;
#[cfg(test)]
mod tests;

use k8s_openapi::api::core::v1::{Node, PersistentVolume};
use parking_lot::Mutex;
use quorate_simulator::{CONTROL_PLANE, Change, Cluster};

use self::consent::Consent;
use crate::{
    operators::{is_request, operator_name},
    timeline::{altered, begins_deletion, field, items, text},
};

pub(crate) const OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service";
const HOSTNAME: &str = "kubernetes.io/hostname";

pub(crate) fn guard(cluster: &Cluster) {
    let (consent, watched) = (Mutex::new(Consent::default()), cluster.clone());
    cluster.on_change(move |change| {
        let mut consent = consent.lock();
        consent.observe(change);
        if operator_name(&change.actor).is_none() {
            return;
        }
        let offence = match change.kind.as_str() {
            "Pod" => judge_pod(change),
            "Node" => judge_node(change),
            "PersistentVolumeClaim" => judge_claim(&watched, &consent, change),
            _ => None,
        };
        if let Some(offence) = offence {
            watched.fail(format!("the operator {offence}"));
        }
    });
}

fn judge_pod(change: &Change) -> Option<String> {
    let Change { name, before, after, .. } = change;
    let kept = items(field(after, "/metadata/finalizers"));
    if let Some(finalizer) = items(field(before, "/metadata/finalizers")).iter().find(|it| !kept.contains(it)) {
        return Some(format!("removed the finalizer {} from pod {name}", text(finalizer)));
    }
    // Any other pod gets no grace period however it is deleted.
    let has_grace = field(before, "/spec/nodeName").is_string()
        && !matches!(text(field(before, "/status/phase")), "Succeeded" | "Failed")
        && *field(before, "/spec/terminationGracePeriodSeconds") != 0;
    let gets_none =
        after.is_none() || altered(change, "/metadata/deletionGracePeriodSeconds").is_some_and(|grace| *grace == 0);
    (has_grace && gets_none).then(|| format!("deleted pod {name} by force"))
}

fn judge_node(change: &Change) -> Option<String> {
    if begins_deletion(change) {
        return Some(format!("deleted Node {}", change.name));
    }
    altered(change, "/spec/taints").map(|_| format!("changed the taints of Node {}", change.name))
}

fn judge_claim(cluster: &Cluster, consent: &Consent, change: &Change) -> Option<String> {
    // The claims of a Backup or a Restore hold only copies.
    let is_scratch = is_request(text(field(&change.before, "/metadata/ownerReferences/0/kind")));
    if !begins_deletion(change) || is_scratch || consent.covers(change.namespace.as_deref()?, &change.name) {
        return None;
    }
    let volume = cluster.get::<PersistentVolume>("", field(&change.before, "/spec/volumeName").as_str()?)?;
    let terms = volume.spec?.node_affinity?.required?.node_selector_terms;
    let requirements = terms.into_iter().flat_map(|term| term.match_expressions.unwrap_or_default());
    let mut machines = requirements
        .filter(|it| it.key == HOSTNAME && it.operator == "In")
        .flat_map(|it| it.values.unwrap_or_default());
    let silent = machines.find(|machine| is_only_silent(cluster, machine))?;
    Some(format!("deleted claim {}, whose volume is on {silent}, which is silent but not gone", change.name))
}

fn is_only_silent(cluster: &Cluster, machine: &str) -> bool {
    let Some(node) = cluster.get::<Node>("", machine) else { return false };
    let taints = node.spec.and_then(|spec| spec.taints).unwrap_or_default();
    !cluster.reaches(machine, CONTROL_PLANE) && !taints.iter().any(|taint| taint.key == OUT_OF_SERVICE)
}
