//! Storage: the current objects, and the journal of how they came to be.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
    sync::Arc,
    time::Duration,
};

use itertools::{EitherOrBoth, Itertools};
use kube::Resource;

use super::{ApiError, Key, Kind, Object, Record, Result, Topology, journal::Journal, registry::Registry};
use crate::{Actor, Verb, clock::Clock};

/// How long a list or a watch can be resumed after a change that it has not seen: the period of etcd's compaction.
const HISTORY: Duration = Duration::from_secs(300);

/// The objects of one kind, by namespace and then by name. No namespace is empty.
type Table = BTreeMap<String, BTreeMap<String, Object>>;

/// Called under the store's lock with each new record, until it returns false.
type Subscriber = Box<dyn Fn(&Arc<Record>) -> bool + Send>;

pub(crate) struct Store {
    pub(crate) clock: Clock,
    pub(crate) drops_events: bool,
    /// Whether the journal and the reads that bypass the API show `managedFields`.
    pub(crate) shows_managers: bool,
    /// The [`Kind::id`] of each kind of which nothing may be created.
    pub(crate) exhausted_quotas: BTreeSet<String>,
    /// How service accounts' writes fail, by the [`Kind::id`] of the kind.
    pub(crate) failing_writes: BTreeMap<String, crate::WriteFailure>,
    /// How many writes those two have refused, by the [`Kind::id`] of the kind.
    pub(crate) refused_writes: RefCell<BTreeMap<String, usize>>,
    /// The kind of volume that a new claim gets. With none, it binds at once and any node can mount it.
    pub(crate) new_volumes: Option<Topology>,
    /// How many custom resources of each kind, namespace and name there have been, by the hash of those.
    pub(super) lives: BTreeMap<u64, u64>,
    kinds: Registry,
    /// By [`Kind::id`].
    tables: BTreeMap<String, Table>,
    pub(crate) journal: Journal,
    subscribers: Vec<Subscriber>,
    serial: u64,
}

impl Store {
    pub(crate) fn count_refusal(&self, kind: &Kind) {
        *self.refused_writes.borrow_mut().entry(kind.id.clone()).or_default() += 1;
    }

    pub(crate) fn new(clock: Clock) -> Self {
        Self {
            clock,
            drops_events: false,
            shows_managers: true,
            exhausted_quotas: BTreeSet::new(),
            failing_writes: BTreeMap::new(),
            refused_writes: RefCell::default(),
            new_volumes: None,
            lives: BTreeMap::new(),
            kinds: Registry::built_in(),
            tables: BTreeMap::new(),
            journal: Journal::default(),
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

    pub(crate) fn revision(&self) -> u64 {
        self.journal.revision()
    }

    /// A number that has not been handed out before, for UIDs and generated names.
    pub(crate) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// An object as it is stored, which for a custom one may be in another version than that of `kind`.
    pub(crate) fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Option<&Object> {
        self.tables.get(&kind.id)?.get(kind.scope(namespace))?.get(name)
    }

    /// An object as a client of `kind` reads it.
    pub(crate) fn require(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Object> {
        let stored = self.get(kind, namespace, name).ok_or_else(|| ApiError::not_found(kind, name))?;
        Ok(kind.rules.as_read(stored))
    }

    /// The objects of a namespace in order of name, or of all namespaces for the empty one.
    pub(crate) fn list<'a>(&'a self, kind: &Kind, namespace: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.namespaces(kind, namespace, "").flat_map(|(_, objects)| objects.values())
    }

    pub(crate) fn count(&self, kind: &Kind, namespace: &str) -> usize {
        self.namespaces(kind, namespace, "").map(|(_, objects)| objects.len()).sum()
    }

    /// The one namespace that is wanted or, for the empty one, all from `first` on.
    fn namespaces<'a>(
        &'a self,
        kind: &Kind,
        wanted: &str,
        first: &str,
    ) -> impl Iterator<Item = (&'a String, &'a BTreeMap<String, Object>)> + use<'a> {
        let range = match kind.scope(wanted) {
            "" => (Bound::Included(first), Bound::Unbounded),
            only => (Bound::Included(only), Bound::Included(only)),
        };
        self.tables.get(&kind.id).map(|table| table.range::<str, _>(range)).into_iter().flatten()
    }

    /// Each kind of which something is stored.
    pub(crate) fn stored_kinds(&self) -> impl Iterator<Item = &Arc<Kind>> {
        self.tables.iter().filter(|(_, table)| !table.is_empty()).filter_map(|(id, _)| self.kinds.storage(id))
    }

    pub(crate) fn list_of<'a, K: Resource<DynamicType = ()>>(
        &'a self,
        namespace: &'a str,
    ) -> impl Iterator<Item = &'a Object> {
        self.kinds.of::<K>().map(|kind| self.list(&kind, namespace)).into_iter().flatten()
    }

    /// The changes to a kind after `revision`, unless some are too old to be remembered.
    pub(crate) fn history(&self, kind: &Kind, revision: u64) -> Result<Vec<Arc<Record>>> {
        let records: Vec<_> = self.journal.since(revision).filter(|it| it.kind.id == kind.id).cloned().collect();
        let is_outdated = records.first().is_some_and(|first| first.at + HISTORY < self.clock.elapsed());
        if is_outdated || !self.journal.reaches_back(kind, revision) {
            return Err(ApiError::expired(format!("too old resource version: {revision} ({})", self.revision())));
        }
        Ok(records)
    }

    /// What [`list`](Self::list) gave at `revision`, from `start` on. Only the objects that are taken cost time.
    pub(crate) fn list_as_of<'a>(
        &'a self,
        kind: &Kind,
        namespace: &str,
        revision: u64,
        start: &'a Key,
    ) -> Result<impl Iterator<Item = Object> + use<'a>> {
        let wanted = kind.scope(namespace);
        // What each object that has changed since was before its first change.
        let changed = self.history(kind, revision)?.into_iter().rev().map(|it| (it.object.key(), it.before.clone()));
        let mut changed: BTreeMap<_, _> = changed.collect();
        changed.retain(|key, _| key >= start && (wanted.is_empty() || key.namespace == wanted));
        let present = self.namespaces(kind, namespace, &start.namespace).flat_map(move |(namespace, objects)| {
            let first = if *namespace == start.namespace { start.name.as_str() } else { "" };
            objects.range::<str, _>((Bound::Included(first), Bound::Unbounded)).map(|(_, object)| object)
        });
        let paired = present.merge_join_by(changed, |object, (key, _)| {
            (object.namespace(), object.name()).cmp(&(key.namespace.as_str(), key.name.as_str()))
        });
        Ok(paired.filter_map(|pair| match pair {
            EitherOrBoth::Left(unchanged) => Some(unchanged.clone()),
            EitherOrBoth::Right((_, before)) | EitherOrBoth::Both(_, (_, before)) => before,
        }))
    }

    pub(crate) fn subscribe(&mut self, subscriber: impl Fn(&Arc<Record>) -> bool + Send + 'static) {
        self.subscribers.push(Box::new(subscriber));
    }

    /// Records a change. `object` already carries the next revision.
    pub(crate) fn commit(&mut self, kind: &Arc<Kind>, actor: &Actor, verb: Verb, object: Object) {
        let table = self.tables.entry(kind.id.clone()).or_default();
        let objects = table.entry(object.namespace().to_owned()).or_default();
        let before = match verb {
            Verb::Deleted => objects.remove(object.name()),
            Verb::Created | Verb::Updated => objects.insert(object.name().to_owned(), object.clone()),
        };
        if objects.is_empty() {
            table.remove(object.namespace());
        }
        let (revision, at) = (self.revision() + 1, self.clock.elapsed());
        let record = Arc::new(Record { revision, at, actor: actor.clone(), verb, kind: kind.clone(), object, before });
        self.journal.push(record.clone());
        self.subscribers.retain(|subscriber| subscriber(&record));
        // This comes last, because it may store further changes.
        kind.rules.stored(&record, self);
    }
}
