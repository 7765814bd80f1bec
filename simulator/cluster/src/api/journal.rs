//! The journal: every stored change in order, or only the latest ones if the history is bounded.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::{Kind, Object};
use crate::{Actor, Change, Verb};

/// How many changes a bounded journal keeps.
pub(crate) const MAX_RECORDS: usize = 5_000;
/// How much JSON it keeps. An object takes 4 to 20 times the size of its JSON in memory.
const MAX_BYTES: usize = 4 << 20;

/// One entry of the journal. The first has the revision 1.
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

    pub(crate) fn to_change(&self, with_managers: bool) -> Change {
        Change {
            at: self.at,
            actor: self.actor.clone(),
            verb: self.verb,
            kind: self.kind.resource.kind.clone(),
            namespace: self.object.meta().namespace.clone(),
            name: self.object.name().to_owned(),
            before: self.before.as_ref().map(|object| object.shared(with_managers).clone()),
            after: self.after().map(|object| object.shared(with_managers).clone()),
        }
    }

    fn bytes(&self) -> usize {
        self.object.text().len()
    }
}

#[derive(Default)]
pub(crate) struct Journal {
    records: VecDeque<Arc<Record>>,
    /// The latest revision.
    revision: u64,
    /// The size of the records' JSON. It is counted only in a bounded journal.
    bytes: Option<usize>,
    /// The latest revision that has been forgotten, by [`Kind::id`].
    forgotten: BTreeMap<String, u64>,
}

impl Journal {
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// The changes after `revision` that are still known.
    pub(crate) fn since(&self, revision: u64) -> impl DoubleEndedIterator<Item = &Arc<Record>> {
        let later = usize::try_from(self.revision.saturating_sub(revision)).unwrap_or(usize::MAX);
        self.records.range(self.records.len().saturating_sub(later)..)
    }

    /// Whether every change to a kind after `revision` is still known.
    pub(super) fn reaches_back(&self, kind: &Kind, revision: u64) -> bool {
        self.forgotten.get(&kind.id).is_none_or(|forgotten| *forgotten <= revision)
    }

    pub(super) fn push(&mut self, record: Arc<Record>) {
        self.revision = record.revision;
        self.bytes = self.bytes.map(|bytes| bytes + record.bytes());
        self.records.push_back(record);
    }

    pub(crate) fn bound(&mut self) {
        self.bytes = Some(self.records.iter().map(|record| record.bytes()).sum());
    }

    pub(crate) fn is_bounded(&self) -> bool {
        self.bytes.is_some()
    }

    /// Forgets the oldest changes of a bounded journal that has grown too large. The latest always stays.
    pub(super) fn compact(&mut self) {
        let Some(bytes) = &mut self.bytes else { return };
        while self.records.len() > 1 && (self.records.len() > MAX_RECORDS || *bytes > MAX_BYTES) {
            let Some(oldest) = self.records.pop_front() else { return };
            *bytes -= oldest.bytes();
            self.forgotten.insert(oldest.kind.id.clone(), oldest.revision);
        }
    }
}
