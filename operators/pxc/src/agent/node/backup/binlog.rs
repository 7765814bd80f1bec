//! Picks transactions out of MariaDB's binary log.
//!
//! A log is a magic number and then events, each with a header that gives its type and length. A transaction begins
//! with a GTID event. No other event's body is read, so a transaction of any size needs no memory.

use std::io::{self, Read};

use bytes::Buf;

pub(in crate::agent::node) const MAGIC: &[u8] = b"\xfebin";
/// The kind of error for a log that does not have the cluster's transactions in the order of their numbers.
pub(super) const BROKEN: io::ErrorKind = io::ErrorKind::InvalidData;
const HEADER_BYTES: usize = 19;
/// A GTID event goes on with its number, its domain and its flags.
const GTID_BYTES: usize = HEADER_BYTES + 13;
/// The flag of a transaction that is one statement with no commit, such as a schema change.
const STANDALONE: u8 = 1;

const QUERY: u8 = 2;
const STOP: u8 = 3;
const ROTATE: u8 = 4;
const FORMAT_DESCRIPTION: u8 = 15;
const XID: u8 = 16;
const INCIDENT: u8 = 26;
const CHECKPOINT: u8 = 161;
const GTID: u8 = 162;
const GTID_LIST: u8 = 163;
const START_ENCRYPTION: u8 = 164;
const COMPRESSED_QUERY: u8 = 165;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::agent::node) struct Transaction {
    pub number: u64,
    /// Its time, in seconds since 1970.
    pub second: u32,
}

/// Reads one log in pieces of any size.
#[derive(Default)]
pub(in crate::agent::node) struct Filter {
    /// The domain of the transactions that only one node has made. They are always left out.
    local_domain: Option<u32>,
    has_magic: bool,
    /// The start of an event, until enough is there to decide on it.
    head: Vec<u8>,
    /// The type of the current event, how much of it is to come, and whether it is kept.
    event: (u8, usize, bool),
    current: Option<Current>,
    /// The last transaction that was read to its end, whether or not it was kept.
    pub last_whole: Option<Transaction>,
}

struct Current {
    transaction: Transaction,
    is_kept: bool,
    is_standalone: bool,
}

impl Filter {
    pub(in crate::agent::node) fn without_domain(local_domain: u32) -> Self {
        Self { local_domain: Some(local_domain), ..Self::default() }
    }

    /// Returns the events of the transactions that `keeps` chooses, and those that describe the log's format. Such
    /// output from any number of logs is a log again, once [`MAGIC`] is put before it.
    pub(in crate::agent::node) fn feed(
        &mut self,
        mut input: &[u8],
        mut keeps: impl FnMut(Transaction) -> bool,
    ) -> io::Result<Vec<u8>> {
        let mut output = Vec::new();
        while !input.is_empty() {
            if self.event.1 == 0 {
                let missing = self.head_bytes() - self.head.len();
                self.head.extend(input.split_off(..missing.min(input.len())).unwrap_or_default());
                if self.head.len() < self.head_bytes() {
                    continue;
                }
                self.event = self.begin_event(&mut keeps)?;
                output.extend(self.head.drain(..).filter(|_| self.event.2));
            }
            let (kind, remaining, is_kept) = &mut self.event;
            let body = input.split_off(..input.len().min(*remaining)).unwrap_or_default();
            output.extend(if *is_kept { body } else { &[] });
            *remaining -= body.len();
            let commits =
                |it: &&Current| *kind == XID || (it.is_standalone && matches!(*kind, QUERY | COMPRESSED_QUERY));
            if let Some(current) = self.current.as_ref().filter(commits).filter(|_| *remaining == 0) {
                self.last_whole = Some(current.transaction);
            }
        }
        Ok(output)
    }

    fn head_bytes(&self) -> usize {
        match self.head.get(4) {
            _ if !self.has_magic => MAGIC.len(),
            Some(&GTID) => GTID_BYTES,
            _ => HEADER_BYTES,
        }
    }

    fn begin_event(&mut self, keeps: &mut impl FnMut(Transaction) -> bool) -> io::Result<(u8, usize, bool)> {
        if !std::mem::replace(&mut self.has_magic, true) {
            return if self.head == MAGIC {
                Ok((0, 0, false))
            } else {
                Err(io::Error::other("it is not a binary log"))
            };
        }
        let mut head = self.head.as_slice();
        let (second, kind, length) = read_header(&mut head);
        let remaining = length.checked_sub(self.head.len()).ok_or_else(|| io::Error::other("an event is too short"))?;
        match kind {
            START_ENCRYPTION => return Err(io::Error::other("it is encrypted; turn encrypt_binlog off")),
            INCIDENT => return Err(io::Error::new(BROKEN, "the server has noted that events are missing from it")),
            GTID | STOP | ROTATE | FORMAT_DESCRIPTION | CHECKPOINT | GTID_LIST => {
                self.last_whole = self.current.take().map(|it| it.transaction).or(self.last_whole);
            }
            _ => {}
        }
        if kind == GTID {
            let (transaction, domain) = (Transaction { number: head.get_u64_le(), second }, head.get_u32_le());
            let is_standalone = head.get_u8() & STANDALONE != 0;
            let is_shared = Some(domain) != self.local_domain;
            self.current = is_shared.then(|| Current { transaction, is_kept: keeps(transaction), is_standalone });
        }
        Ok((kind, remaining, kind == FORMAT_DESCRIPTION || self.current.as_ref().is_some_and(|it| it.is_kept)))
    }
}

/// Returns an event's time, type and length. `header` must have at least [`HEADER_BYTES`].
fn read_header(header: &mut &[u8]) -> (u32, u8, usize) {
    let (second, kind, _server, length) =
        (header.get_u32_le(), header.get_u8(), header.get_u32_le(), header.get_u32_le());
    header.advance(6);
    (second, kind, length as usize)
}

/// Returns the highest number that the server had logged when it began this log. The second event lists those.
/// A number above `at_most` is another server's, and does not count.
pub(super) fn highest_before(mut log: impl Read, local_domain: u32, at_most: u64) -> io::Result<u64> {
    log.read_exact(&mut [0; MAGIC.len()])?;
    let mut read_event = || {
        let (mut header, mut body) = ([0; HEADER_BYTES], Vec::new());
        log.read_exact(&mut header)?;
        let (_, kind, length) = read_header(&mut header.as_slice());
        log.by_ref().take(length.saturating_sub(HEADER_BYTES) as u64).read_to_end(&mut body)?;
        io::Result::Ok((kind, body))
    };
    let (_, (GTID_LIST, list)) = (read_event()?, read_event()?) else {
        return Err(io::Error::other("a log does not begin with a list of GTIDs; turn encrypt_binlog off"));
    };
    let mut list = list.as_slice();
    // The count's highest four bits are flags.
    let count = list.try_get_u32_le()? & 0x0fff_ffff;
    (0..count).try_fold(0, |highest, _| {
        let (domain, _server, number) = (list.try_get_u32_le()?, list.try_get_u32_le()?, list.try_get_u64_le()?);
        Ok(if domain == local_domain || number > at_most { highest } else { number.max(highest) })
    })
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    pub(in crate::agent::node::backup) const LOCAL: u32 = 77;

    fn event(kind: u8, body: &[u8]) -> Vec<u8> {
        let length = u32::try_from(HEADER_BYTES + body.len()).unwrap().to_le_bytes();
        [&[9, 0, 0, 0, kind, 1, 0, 0, 0], &length[..], &[0; 6], body].concat()
    }

    fn transaction(number: u64, domain: u32) -> Vec<u8> {
        let gtid = [&number.to_le_bytes()[..], &domain.to_le_bytes(), &[0; 7]].concat();
        [event(GTID, &gtid), event(23, &number.to_be_bytes()), event(XID, &[0; 8])].concat()
    }

    /// Returns a log that follows transaction `before`, and has a local transaction before each of `numbers`.
    pub(in crate::agent::node::backup) fn log(before: u64, numbers: &[u64]) -> Vec<u8> {
        let entry = |domain: u32, number: u64| [&domain.to_le_bytes()[..], &[0; 4], &number.to_le_bytes()].concat();
        let list = [vec![2, 0, 0, 0], entry(0, before), entry(LOCAL, 9999)].concat();
        let transactions = numbers.iter().flat_map(|number| [transaction(9999, LOCAL), transaction(*number, 0)]);
        [MAGIC.to_vec(), event(FORMAT_DESCRIPTION, b"format"), event(GTID_LIST, &list)]
            .into_iter()
            .chain(transactions)
            .flatten()
            .collect()
    }

    #[test]
    fn the_chosen_transactions_come_out_whole_however_the_log_is_cut() {
        let input = [log(2, &[3, 5, 8]), event(ROTATE, b"next")].concat();
        for size in 1..=input.len() {
            let mut filter = Filter::without_domain(LOCAL);
            let output: Vec<_> =
                input.chunks(size).flat_map(|piece| filter.feed(piece, |it| it.number != 5).unwrap()).collect();
            assert_eq!(output, [event(FORMAT_DESCRIPTION, b"format"), transaction(3, 0), transaction(8, 0)].concat());
        }
    }

    #[test]
    fn a_transaction_that_a_crash_has_cut_is_not_whole() {
        let input = log(2, &[3, 5]);
        for cut in 0..transaction(5, 0).len() {
            let mut filter = Filter::without_domain(LOCAL);
            filter.feed(&input[..input.len() - cut], |_| false).unwrap();
            assert_eq!(filter.last_whole.unwrap().number, if cut == 0 { 5 } else { 3 });
        }
    }

    #[test]
    fn the_list_at_the_start_gives_the_highest_shared_number() {
        assert_eq!(highest_before(log(41, &[42]).as_slice(), LOCAL, u64::MAX).unwrap(), 41);
        assert_eq!(highest_before(log(5000, &[42]).as_slice(), LOCAL, 42).unwrap(), 0);
    }

    #[test]
    fn a_log_that_would_lose_transactions_is_refused() {
        for kind in [INCIDENT, START_ENCRYPTION] {
            assert!(Filter::default().feed(&[log(0, &[1]), event(kind, b"")].concat(), |_| true).is_err());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_log_never_yields_more_than_it_holds(place: prop::sample::Index, byte: u8) {
            let mut input = log(2, &[3, 5]);
            *place.get_mut(&mut input) = byte;
            let _ = highest_before(input.as_slice(), LOCAL, u64::MAX);
            prop_assert!(Filter::default().feed(&input, |_| true).unwrap_or_default().len() < input.len());
        }
    }
}
