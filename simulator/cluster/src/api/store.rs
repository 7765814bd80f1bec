//! Storage: the current objects, and the journal of how they came to be.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use kube::Resource;

use super::{ApiError, Key, Kind, Object, Result, Topology, kind::Registry};
use crate::{Actor, Change, Verb, clock::Clock};

/// How long a list or a watch can be resumed after a change that it has not seen: the period of etcd's compaction.
const HISTORY: Duration = Duration::from_secs(300);

/// One entry of the journal. Its revision is its index plus one.
pub(crate) struct Record {
    pub(crate) revision: u64,
    pub(crate) at: Duration,
    pub(crate) actor: Actor,
    pub(crate) verb: Verb,
    pub(crate) kind: Arc<Kind>,
    /// The new version or, after a deletion, the last.
    pub(crate) object: Object,
    pub(crate) before: Option<Object>,
}

impl Record {
    pub(crate) fn after(&self) -> Option<&Object> {
        (self.verb != Verb::Deleted).then_some(&self.object)
    }

    pub(crate) fn to_change(&self) -> Change {
        Change {
            at: self.at,
            actor: self.actor.clone(),
            verb: self.verb,
            kind: self.kind.resource.kind.clone(),
            namespace: self.object.meta().namespace.clone(),
            name: self.object.name().to_owned(),
            before: self.before.as_ref().map(|object| object.json().clone()),
            after: self.after().map(|object| object.json().clone()),
        }
    }
}

/// Called under the store's lock with each new record, until it returns false.
type Subscriber = Box<dyn Fn(&Arc<Record>) -> bool + Send>;

pub(crate) struct Store {
    pub(crate) clock: Clock,
    pub(crate) drops_events: bool,
    /// The [`Kind::id`] of each kind of which nothing may be created.
    pub(crate) exhausted_quotas: BTreeSet<String>,
    /// How service accounts' writes fail, by the [`Kind::id`] of the kind.
    pub(crate) failing_writes: BTreeMap<String, crate::WriteFailure>,
    /// The kind of volume that a new claim gets. With none, it binds at once and any node can mount it.
    pub(crate) new_volumes: Option<Topology>,
    /// How many custom resources of each kind, namespace and name there have been, by the hash of those.
    pub(super) lives: BTreeMap<u64, u64>,
    kinds: Registry,
    /// By [`Kind::id`].
    tables: BTreeMap<String, BTreeMap<Key, Object>>,
    journal: Vec<Arc<Record>>,
    subscribers: Vec<Subscriber>,
    serial: u64,
}

impl Store {
    pub(crate) fn new(clock: Clock) -> Self {
        Self {
            clock,
            drops_events: false,
            exhausted_quotas: BTreeSet::new(),
            failing_writes: BTreeMap::new(),
            new_volumes: None,
            lives: BTreeMap::new(),
            kinds: Registry::built_in(),
            tables: BTreeMap::new(),
            journal: Vec::new(),
            subscribers: Vec::new(),
            serial: 0,
        }
    }

    pub(crate) fn kinds(&self) -> &Registry {
        &self.kinds
    }

    pub(crate) fn kinds_mut(&mut self) -> &mut Registry {
        &mut self.kinds
    }

    pub(crate) fn journal(&self) -> &[Arc<Record>] {
        &self.journal
    }

    pub(crate) fn revision(&self) -> u64 {
        self.journal.len() as u64
    }

    /// A number that has not been handed out before, for UIDs and generated names.
    pub(crate) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub(crate) fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Option<&Object> {
        self.tables.get(&kind.id)?.get(&Key::new(kind.scope(namespace), name))
    }

    pub(crate) fn require(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Object> {
        self.get(kind, namespace, name).cloned().ok_or_else(|| ApiError::not_found(kind, name))
    }

    /// The objects of a namespace in order of name, or of all namespaces for the empty one.
    pub(crate) fn list<'a>(&'a self, kind: &Kind, namespace: &'a str) -> impl Iterator<Item = &'a Object> + use<'a> {
        let namespace = kind.scope(namespace);
        let from_first = self.tables.get(&kind.id).into_iter().flat_map(|table| table.range(Key::new(namespace, "")..));
        from_first
            .take_while(move |(key, _)| namespace.is_empty() || key.namespace == namespace)
            .map(|(_, object)| object)
    }

    pub(crate) fn list_of<'a, K: Resource<DynamicType = ()>>(
        &'a self,
        namespace: &'a str,
    ) -> impl Iterator<Item = &'a Object> {
        self.kinds.of::<K>().into_iter().flat_map(move |kind| self.list(&kind, namespace))
    }

    /// The changes to a kind after `revision`, unless some are too old to be remembered.
    pub(crate) fn history(&self, kind: &Kind, revision: u64) -> Result<Vec<Arc<Record>>> {
        let later = self.journal.iter().skip(usize::try_from(revision).unwrap_or(usize::MAX));
        let records: Vec<_> = later.filter(|record| record.kind.id == kind.id).cloned().collect();
        match records.first() {
            Some(first) if first.at + HISTORY < self.clock.elapsed() => {
                Err(ApiError::expired(format!("too old resource version: {revision} ({})", self.revision())))
            }
            _ => Ok(records),
        }
    }

    /// The objects of a kind as they were at `revision`.
    pub(crate) fn snapshot(&self, kind: &Kind, revision: u64) -> Result<BTreeMap<Key, Object>> {
        let mut table = self.tables.get(&kind.id).cloned().unwrap_or_default();
        for record in self.history(kind, revision)?.iter().rev() {
            match &record.before {
                Some(before) => table.insert(before.key(), before.clone()),
                None => table.remove(&record.object.key()),
            };
        }
        Ok(table)
    }

    pub(crate) fn subscribe(&mut self, subscriber: impl Fn(&Arc<Record>) -> bool + Send + 'static) {
        self.subscribers.push(Box::new(subscriber));
    }

    /// Records a change. `object` already carries the next revision.
    pub(crate) fn commit(&mut self, kind: &Arc<Kind>, actor: &Actor, verb: Verb, object: Object) {
        let table = self.tables.entry(kind.id.clone()).or_default();
        let before = match verb {
            Verb::Deleted => table.remove(&object.key()),
            Verb::Created | Verb::Updated => table.insert(object.key(), object.clone()),
        };
        let (revision, at) = (self.revision() + 1, self.clock.elapsed());
        let record = Arc::new(Record { revision, at, actor: actor.clone(), verb, kind: kind.clone(), object, before });
        self.journal.push(record.clone());
        kind.rules.stored(&record, self);
        self.subscribers.retain(|subscriber| subscriber(&record));
    }
}
