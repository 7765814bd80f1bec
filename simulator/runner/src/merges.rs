//! Watches every change for the ways in which svc-merger can lose a Service or its traffic.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use k8s_openapi::api::{
    core::v1::{Namespace, Pod, PodCondition, Service},
    discovery::v1::EndpointSlice,
};
use kube::ResourceExt;
use parking_lot::Mutex;
use quorate_simulator::{Change, Cluster};
use serde_json::{Value, json};

use crate::{
    operators::operator_name,
    timeline::{SERVICE_OF_SLICE, begins_deletion, field, items, ready_pods, text},
};

const MERGE: &str = "SvcMergerObj";

/// Fails the run when the operator deletes a Service too early, forgets one, or stops serving one that it deleted.
///
/// A pod that became ready within the last `blind_time` does not count, since the operator may have decided before that.
pub(crate) fn guard(cluster: &Cluster, blind_time: Duration) {
    let (merges, watched) = (Mutex::new(BTreeMap::new()), cluster.clone());
    cluster.on_change(move |change| {
        let Some(namespace) = change.namespace.as_deref() else { return };
        let mut merges = merges.lock();
        let merges: &mut BTreeMap<_, _> = merges.entry(namespace.to_owned()).or_default();
        if change.kind == MERGE {
            merges.remove(&change.name);
            merges.extend(change.after.clone().map(|merge| (change.name.clone(), merge)));
        }
        if operator_name(&change.actor) == Some("svc-merger")
            && let Some(disaster) = (Scene { cluster: &watched, namespace, merges, blind_time }).disaster(change)
        {
            watched.fail(disaster);
        }
    });
}

/// One namespace, just after a change.
struct Scene<'a> {
    cluster: &'a Cluster,
    namespace: &'a str,
    merges: &'a BTreeMap<String, Arc<Value>>,
    blind_time: Duration,
}

impl Scene<'_> {
    fn disaster(&self, change: &Change) -> Option<String> {
        match change.kind.as_str() {
            "Service" if begins_deletion(change) => self.judge_deletion(&change.name, field(&change.before, "")),
            "EndpointSlice" => self.judge_withdrawal(field(&change.before, "")),
            MERGE => {
                let doomed = |namespace: Namespace| namespace.metadata.deletion_timestamp.is_some();
                let kept = |name| snapshots(field(&change.after, "")).any(|(other, _)| other == name);
                let (lost, _) =
                    snapshots(field(&change.before, "")).find(|(name, _)| !kept(*name) && self.is_gone(name))?;
                let needed = !self.cluster.get("", self.namespace).is_some_and(doomed);
                needed.then(|| format!("the operator dropped the snapshot of {lost}, which does not exist"))
            }
            _ => None,
        }
    }

    fn judge_deletion(&self, name: &str, service: &Value) -> Option<String> {
        if service["metadata"]["ownerReferences"][0]["kind"] == MERGE {
            return None;
        }
        let holds_it =
            |merge: &&Arc<Value>| snapshots(merge).any(|(other, it)| other == name && it["spec"] == service["spec"]);
        let Some(merge) = self.merges.values().find(holds_it) else {
            return Some(format!("the operator deleted Service {name} with no snapshot of it"));
        };
        let slices = self.slices(text(&merge["spec"]["serviceName"]));
        let is_served = |pod: &String| slices.iter().any(|slice| ready_pods(slice).contains(&&**pod));
        let unserved = self.ready_pods_of(&service["spec"]).into_iter().find(|pod| !is_served(pod))?;
        Some(format!("the operator deleted Service {name} while its pod {unserved} was not served"))
    }

    fn judge_withdrawal(&self, slice: &Value) -> Option<String> {
        let service = text(slice.pointer(SERVICE_OF_SLICE)?);
        let merge = self.merges.values().find(|merge| merge["spec"]["serviceName"] == service)?;
        let slices = self.slices(service);
        let is_listed =
            |pod: &str| slices.iter().flat_map(|it| items(&it["endpoints"])).any(|it| it["targetRef"]["name"] == pod);
        let withdrawn: Vec<_> = ready_pods(slice).into_iter().filter(|pod| !is_listed(pod)).collect();
        snapshots(merge).filter(|(name, _)| !withdrawn.is_empty() && self.is_gone(name)).find_map(|(name, snapshot)| {
            let pod = self.ready_pods_of(&snapshot["spec"]).into_iter().find(|pod| withdrawn.contains(&&**pod))?;
            Some(format!("the operator stopped serving {pod} before it restored Service {name}"))
        })
    }

    fn is_gone(&self, service: &str) -> bool {
        self.cluster.get::<Service>(self.namespace, service).is_none()
    }

    fn slices(&self, service: &str) -> Vec<Value> {
        let slices = self.cluster.list::<EndpointSlice>(self.namespace).into_iter().map(|slice| json!(slice));
        slices.filter(|slice| slice.pointer(SERVICE_OF_SLICE).is_some_and(|name| name == service)).collect()
    }

    fn ready_pods_of(&self, spec: &Value) -> Vec<String> {
        let selects = |pod: &Pod| {
            let mut selector = spec["selector"].as_object().into_iter().flatten();
            selector.all(|(key, value)| pod.labels().get(key).is_some_and(|label| value == label))
        };
        let is_known = |condition: &PodCondition| {
            let age = condition.last_transition_time.as_ref().map(|since| self.cluster.now().duration_since(since.0));
            age.is_none_or(|age| age.unsigned_abs() >= self.blind_time)
        };
        let is_ready = |pod: &Pod| {
            let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
            pod.metadata.deletion_timestamp.is_none()
                && conditions.any(|it| it.type_ == "Ready" && it.status == "True" && is_known(it))
        };
        self.cluster
            .list(self.namespace)
            .iter()
            .filter(|pod| selects(pod) && is_ready(pod))
            .map(Pod::name_any)
            .collect()
    }
}

/// The name and snapshot of each source that has one.
fn snapshots(merge: &Value) -> impl Iterator<Item = (&str, &Value)> {
    items(&merge["status"]["sources"])
        .iter()
        .filter_map(|source| Some((text(&source["name"]), source.get("snapshot")?)))
}
