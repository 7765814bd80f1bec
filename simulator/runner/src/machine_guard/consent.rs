//! Works out from the journal which claims the user has agreed to lose.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use quorate_simulator::{Change, Verb};
use serde_json::Value;

use crate::{
    galera, ndb,
    operators::operator_name,
    timeline::{altered, field, items, text},
};

const RSM: &str = "ReplicatedStateMachine";
const REBUILD: &str = "/metadata/annotations/quorate.dev~1rebuild";

/// A namespace and a name.
type Key = (String, String);

/// Entries outlive their objects, because an operator deletes a claim after its pod, and often after its StatefulSet.
#[derive(Default)]
pub(super) struct Consent {
    /// The name of the pod that last used each claim.
    users: BTreeMap<Key, String>,
    /// The kind and name of the resource that owns each StatefulSet.
    owners: BTreeMap<Key, (String, String)>,
    /// The resources that exist, by kind.
    resources: BTreeMap<(String, Key), Arc<Value>>,
    /// The pods that a `quorate.dev/rebuild` annotation has named.
    rebuilds: BTreeSet<Key>,
}

impl Consent {
    pub(super) fn observe(&mut self, change: &Change) {
        let Change { kind, name, namespace: Some(namespace), after, .. } = change else { return };
        let key = |name: &str| (namespace.clone(), name.to_owned());
        if operator_name(&change.actor).is_none() {
            self.rebuilds.extend(altered(change, REBUILD).and_then(Value::as_str).map(key));
        }
        match kind.as_str() {
            "Pod" if change.verb == Verb::Created => {
                let volumes = items(field(after, "/spec/volumes")).iter();
                let claims = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
                self.users.extend(claims.map(|claim| (key(claim), name.clone())));
            }
            "StatefulSet" => {
                if let Some(owner) = items(field(after, "/metadata/ownerReferences")).first() {
                    self.owners.insert(key(name), (text(&owner["kind"]).to_owned(), text(&owner["name"]).to_owned()));
                }
            }
            RSM | galera::KIND | ndb::KIND => {
                match after {
                    Some(resource) => self.resources.insert((kind.clone(), key(name)), resource.clone()),
                    None => self.resources.remove(&(kind.clone(), key(name))),
                };
            }
            _ => {}
        }
    }

    /// Whether the user has asked to rebuild the claim's pod, to scale it away, or to restore or delete its resource.
    pub(super) fn covers(&self, namespace: &str, claim: &str) -> bool {
        let key = |name: &str| (namespace.to_owned(), name.to_owned());
        let Some(pod) = self.users.get(&key(claim)) else { return false };
        if self.rebuilds.contains(&key(pod)) {
            return true;
        }
        let Some((set, ordinal)) = pod.rsplit_once('-') else { return false };
        let Some((kind, owner)) = self.owners.get(&key(set)) else { return false };
        self.resources.get(&(kind.clone(), key(owner))).is_none_or(|resource| {
            let is_scaled_away = size(resource, set).zip(ordinal.parse::<u64>().ok()).is_some_and(|(n, at)| at >= n);
            let is_restored = resource["status"]["backup"]["restore"].is_object();
            is_scaled_away || is_restored || resource["metadata"]["deletionTimestamp"].is_string()
        })
    }
}

/// How many pods the user wants in a StatefulSet. Its own `replicas` cannot say, because the operator writes that.
fn size(resource: &Value, set: &str) -> Option<u64> {
    let spec = &resource["spec"];
    match (text(&resource["kind"]), set.rsplit('-').next()?) {
        (RSM, _) => spec["replicas"].as_u64(),
        (galera::KIND, component) => spec[component]["size"].as_u64(),
        (ndb::KIND, "ndbmtd") => spec["dataNode"]["nodeCount"].as_u64(),
        (ndb::KIND, "mysqld") => spec["mysqlNode"]["nodeCount"].as_u64().or(Some(1)),
        _ => None,
    }
}
