//! The namespace controller: it empties a deleted namespace, and then lets it go.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::{Namespace, Pod};

use super::{
    Alarm, Controller,
    access::{Access, log_refusal, name},
};
use crate::{
    Actor, Verb,
    api::{DeleteOptions, Kind, Object, Propagation, Record, Store, Write},
    clock::plus,
};

/// The real controller waits so long for every API server to learn of the deletion and refuse new content.
const DELAY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Namespaces;

impl Controller for Namespaces {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<Namespace>() || record.verb == Verb::Deleted
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        for namespace in api.list::<Namespace>("") {
            let deleted = namespace.metadata.deletion_timestamp.as_ref();
            if deleted.is_some_and(|since| alarm.has_come(plus(since.0, DELAY), api)) {
                empty(api, name(&*namespace));
            }
        }
    }
}

fn empty(api: &Access, namespace: &str) {
    let server = api.cluster.server();
    let mut contents = server.read(|store| contents(store, namespace));
    if contents.is_empty() {
        return log_refusal(server.write(|store| store.finalize_namespace(namespace)));
    }
    // Nothing else is touched until the pods have gone, so that none outlives what protects or configures it.
    if contents.iter().any(|(kind, _)| kind.is::<Pod>()) {
        contents.retain(|(kind, _)| kind.is::<Pod>());
    }
    let options = DeleteOptions { propagation_policy: Some(Propagation::Background), ..Default::default() };
    for (kind, object) in contents.into_iter().filter(|(_, object)| !object.is_terminating()) {
        let write = Write::new(kind, namespace, Actor::Kubernetes, api.manager);
        log_refusal(server.write(|store| store.delete(&write, object.name(), &options)));
    }
}

fn contents(store: &Store, namespace: &str) -> Vec<(Arc<Kind>, Object)> {
    let kinds = store.stored_kinds().filter(|kind| kind.namespaced);
    kinds.flat_map(|kind| store.list(kind, namespace).map(|object| (kind.clone(), object.clone()))).collect()
}
