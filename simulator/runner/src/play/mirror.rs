//! The cluster's objects as its journal shows them. An expectation looks after every change, and through the API that
//! would cost more than the change did.

use std::{collections::BTreeMap, sync::Arc};

use quorate_simulator::{Change, Cluster};
use serde_json::Value;
use tokio::sync::watch;

#[derive(Default)]
pub(super) struct Mirror(BTreeMap<String, Table>);

#[derive(Default)]
struct Table {
    changes: usize,
    objects: BTreeMap<(Option<String>, String), Arc<Value>>,
}

impl Mirror {
    pub(super) fn follow(cluster: &Cluster) -> watch::Receiver<Self> {
        let mut mirror = Self::default();
        cluster.changes(0).iter().for_each(|change| mirror.take(change));
        let (sender, receiver) = watch::channel(mirror);
        cluster.on_change(move |change| sender.send_modify(|mirror| mirror.take(change)));
        receiver
    }

    fn take(&mut self, change: &Change) {
        let (table, key) =
            (self.0.entry(change.kind.clone()).or_default(), (change.namespace.clone(), change.name.clone()));
        table.changes += 1;
        match &change.after {
            Some(object) => table.objects.insert(key, object.clone()),
            None => table.objects.remove(&key),
        };
    }

    /// How many changes there have been to these kinds, or else to any.
    pub(super) fn changes(&self, kinds: Option<&[String]>) -> usize {
        self.0.iter().filter(|(kind, _)| kinds.is_none_or(|kinds| kinds.contains(kind))).map(|(_, it)| it.changes).sum()
    }

    /// In order of name. `namespace` is ignored for a kind that has none.
    pub(super) fn objects(&self, kind: &str, namespace: &str) -> Vec<Arc<Value>> {
        let objects = self.0.get(kind).into_iter().flat_map(|table| &table.objects);
        let here = objects.filter(|((place, _), _)| place.as_ref().is_none_or(|place| place == namespace));
        here.map(|(_, object)| object.clone()).collect()
    }
}
