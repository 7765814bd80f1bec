//! Garbage collection: deleting objects whose owners have gone, and finishing foreground and orphaning deletions.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Preconditions};
use serde_json::{Value, json};

use super::{
    Alarm, Controller,
    access::{Access, log_refusal},
};
use crate::{
    Actor, Verb,
    api::{
        DeleteOptions, FOREGROUND_FINALIZER, Kind, ORPHAN_FINALIZER, Object, Patch, Propagation, Record, Store, Write,
    },
};

#[derive(Default)]
pub(super) struct Collector;

impl Controller for Collector {
    fn is_concerned(record: &Record) -> bool {
        let owners_before = record.before.as_ref().map(Object::owners).unwrap_or_default();
        record.verb == Verb::Deleted || record.object.is_terminating() || record.object.owners() != owners_before
    }

    /// Every decision rests on one snapshot. The writes that it leads to bring the next pass.
    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        let graph = api.cluster.server().read(Graph::of);
        for node in graph.0.values() {
            match graph.decide(&node.object) {
                Some(Step::Delete(policy)) => node.delete(api, policy),
                Some(Step::KeepOwners(owners)) => node.set_metadata(api, "ownerReferences", json!(owners)),
                Some(Step::DropFinalizer(done)) => {
                    let rest: Vec<_> = node.object.finalizers().iter().filter(|finalizer| *finalizer != done).collect();
                    node.set_metadata(api, "finalizers", json!(rest));
                }
                None => {}
            }
        }
    }
}

enum Step<'a> {
    Delete(Option<Propagation>),
    KeepOwners(Vec<&'a OwnerReference>),
    DropFinalizer(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Present,
    Absent,
    AwaitsDependents,
    Orphans,
}

/// Every object, by UID.
struct Graph(BTreeMap<String, Node>);

struct Node {
    kind: Arc<Kind>,
    object: Object,
}

fn is_finalizing(object: &Object, finalizer: &str) -> bool {
    object.is_terminating() && object.finalizers().iter().any(|present| present == finalizer)
}

impl Graph {
    fn of(store: &Store) -> Self {
        let node = |kind: &Arc<Kind>, object: &Object| {
            (object.uid().to_owned(), Node { kind: kind.clone(), object: object.clone() })
        };
        Self(store.stored_kinds().flat_map(|kind| store.list(kind, "").map(move |object| node(kind, object))).collect())
    }

    fn owner(&self, reference: &OwnerReference, dependent: &Object) -> Owner {
        // An owner in another namespace counts as absent.
        let owner = self.0.get(&reference.uid).map(|node| &node.object);
        match owner.filter(|owner| owner.namespace().is_empty() || owner.namespace() == dependent.namespace()) {
            None => Owner::Absent,
            Some(owner) if is_finalizing(owner, ORPHAN_FINALIZER) => Owner::Orphans,
            Some(owner) if is_finalizing(owner, FOREGROUND_FINALIZER) => Owner::AwaitsDependents,
            Some(_) => Owner::Present,
        }
    }

    fn references_to(&self, owner: &Object) -> impl Iterator<Item = &OwnerReference> {
        self.0.values().flat_map(|node| node.object.owners()).filter(|reference| reference.uid == owner.uid())
    }

    fn decide<'a>(&self, object: &'a Object) -> Option<Step<'a>> {
        if is_finalizing(object, ORPHAN_FINALIZER) && self.references_to(object).next().is_none() {
            return Some(Step::DropFinalizer(ORPHAN_FINALIZER));
        }
        let blocks = |reference: &OwnerReference| reference.block_owner_deletion == Some(true);
        if is_finalizing(object, FOREGROUND_FINALIZER) && !self.references_to(object).any(blocks) {
            return Some(Step::DropFinalizer(FOREGROUND_FINALIZER));
        }
        let owners = || object.owners().iter().map(|reference| (reference, self.owner(reference, object)));
        let has = |wanted| owners().any(|(_, owner)| owner == wanted);
        if has(Owner::Orphans) || has(Owner::Present) {
            let kept: Vec<_> =
                owners().filter(|(_, owner)| *owner == Owner::Present).map(|(reference, _)| reference).collect();
            return (kept.len() < object.owners().len()).then_some(Step::KeepOwners(kept));
        }
        if object.owners().is_empty() || object.is_terminating() {
            return None;
        }
        let cascades = has(Owner::AwaitsDependents) && self.references_to(object).next().is_some();
        let asks_to_orphan = object.finalizers().iter().any(|finalizer| finalizer == ORPHAN_FINALIZER);
        Some(Step::Delete(match (cascades, asks_to_orphan) {
            (true, _) => Some(Propagation::Foreground),
            (false, true) => None,
            (false, false) => Some(Propagation::Background),
        }))
    }
}

impl Node {
    fn write(&self, api: &Access) -> Write {
        Write::new(self.kind.clone(), self.object.namespace(), Actor::Kubernetes, api.manager)
    }

    fn delete(&self, api: &Access, propagation_policy: Option<Propagation>) {
        let preconditions = Some(Preconditions { uid: Some(self.object.uid().to_owned()), resource_version: None });
        let options = DeleteOptions { propagation_policy, preconditions, grace_period_seconds: None };
        log_refusal(api.cluster.server().write(|store| store.delete(&self.write(api), self.object.name(), &options)));
    }

    fn set_metadata(&self, api: &Access, field: &str, value: Value) {
        let patch =
            Patch::Merge(json!({ "metadata": { "resourceVersion": self.object.resource_version(), field: value } }));
        log_refusal(api.cluster.server().write(|store| store.patch(&self.write(api), self.object.name(), &patch)));
    }
}
