//! What a node's volume holds.

use std::{collections::BTreeMap, ops::Range};

use quorate_pxc::engine::{Account, Password, Position, Restored};

/// A set of the client's writes, by serial number. As ranges, so that a long run costs no more than a short one.
#[derive(Clone, Default)]
pub(crate) struct Writes(Vec<Range<u64>>);

impl Writes {
    /// `batch` must be later than all that is here.
    pub(super) fn add(&mut self, batch: Range<u64>) {
        match self.0.last_mut() {
            Some(last) if last.end == batch.start => last.end = batch.end,
            _ => self.0.push(batch),
        }
    }

    pub(super) fn contains(&self, write: u64) -> bool {
        self.0.iter().any(|range| range.contains(&write))
    }

    pub(super) fn shared_with(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(|b| a.start.max(b.start)..a.end.min(b.end)));
        Self(pairs.filter(|overlap| !overlap.is_empty()).collect())
    }

    /// How many of these `other` does not have.
    pub(super) fn missing_from(&self, other: &Self) -> u64 {
        self.count() - self.shared_with(other).count()
    }

    fn count(&self) -> u64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }
}

/// A database. The accounts are rows like any other, so an old volume has old passwords.
#[derive(Clone)]
pub(crate) struct Data {
    pub uuid: String,
    pub seqno: i64,
    pub writes: Writes,
    pub accounts: BTreeMap<Account, Vec<Password>>,
}

impl Data {
    pub(super) fn accepts(&self, account: Account, password: &Password) -> bool {
        self.accounts.get(&account).is_some_and(|valid| valid.contains(password))
    }
}

#[derive(Default)]
pub(super) struct Volume {
    /// The pod that last had it.
    pub pod: String,
    /// The machine that this pod ran on.
    pub machine: String,
    pub data: Option<Data>,
    /// The seqno after which its binary logs have every transaction.
    pub logs_after: Option<u64>,
    /// The Restore whose copy it has pulled and served.
    pub restored: Option<Restored>,
    /// A state transfer has deleted what was there, and has not finished.
    pub is_torn: bool,
    /// Galera's `safe_to_bootstrap`.
    pub left_last: bool,
    /// Its claim, or the pod whose emptyDir it is, has been deleted.
    pub is_gone: bool,
    /// The deletion of its claim has begun.
    pub is_doomed: bool,
}

impl Volume {
    pub(super) fn position(&self) -> Position {
        match &self.data {
            Some(data) => Position::new(&data.uuid, data.seqno),
            None if self.is_torn => Position::Unknown,
            None => Position::Empty,
        }
    }

    pub(super) fn fill(&mut self, data: Data) {
        (self.data, self.is_torn, self.left_last) = (Some(data), false, false);
    }

    /// Like the real thing, it then claims to be safe to bootstrap from.
    pub(super) fn tear(&mut self) {
        (self.data, self.is_torn, self.left_last) = (None, true, true);
        (self.logs_after, self.restored) = (None, None);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::the_same(&[(0, 2), (2, 5)], &[(0, 5)], 0)]
    #[case::behind(&[(0, 3)], &[(0, 5)], 0)]
    #[case::ahead(&[(0, 5)], &[(0, 3)], 2)]
    #[case::diverged(&[(0, 5)], &[(0, 3), (5, 9)], 2)]
    #[case::nothing(&[(0, 3), (5, 9)], &[], 7)]
    fn missing_writes(#[case] own: &[(u64, u64)], #[case] other: &[(u64, u64)], #[case] expected: u64) {
        let [own, other] = [own, other].map(|batches| {
            let mut writes = Writes::default();
            batches.iter().for_each(|(start, end)| writes.add(*start..*end));
            writes
        });
        assert_eq!(own.missing_from(&other), expected);
    }
}
