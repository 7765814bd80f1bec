//! The archive of a history's transaction logs, for point-in-time recovery.
//!
//! Transactions have rising numbers, and some numbers are never used. So a segment states the range that it covers, and
//! there is a gap only between ranges that do not meet.

mod segments;
mod target;

use std::time::Duration;

use jiff::Timestamp;
use quorate_core::text::digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use segments::{STREAM, Segments};
pub use target::{Choice, Selection, Target};

use crate::{Failure, Place};

/// The port on which a collector answers a GET of [`PROGRESS_PATH`] with its [`Progress`].
pub const PROGRESS_PORT: u16 = 33067;
/// See [`PROGRESS_PORT`].
pub const PROGRESS_PATH: &str = "/v1/archive";
/// How long a collector waits for a silent member that may have the logs which the others lack.
const SILENCE_LIMIT: Duration = Duration::from_mins(10);
/// How many spans a collector reports.
const REPORTED_SPANS: usize = 8;

/// The transactions whose numbers are above `after`, up to and including `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Range {
    /// The number before the first.
    pub after: u64,
    /// The last number.
    pub last: u64,
}

impl Range {
    /// Whether deleting this segment leaves all transactions after `keep_after`, and the place where the collector
    /// resumes. `newest` is the archive's last segment.
    pub fn is_needless(self, keep_after: Option<u64>, newest: Option<Self>) -> bool {
        keep_after.is_none_or(|number| self.last <= number && newest.is_some_and(|newest| self < newest))
    }
}

/// Archived transactions with no gap among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Span {
    /// The number before that of the first transaction.
    #[schemars(with = "i64")]
    pub after: u64,
    /// The number of the last transaction.
    #[schemars(with = "i64")]
    pub last: u64,
    /// No later transaction was acknowledged before this time.
    #[schemars(with = "String")]
    pub until: Timestamp,
}

impl Span {
    /// Adds a segment to `spans`, which are in order. No span may start later than it.
    pub fn add(spans: &mut Vec<Self>, Range { after, last }: Range, until: Timestamp) {
        match spans.last_mut().filter(|span| after <= span.last) {
            Some(span) => (span.last, span.until) = (span.last.max(last), span.until.max(until)),
            None => spans.push(Self { after, last, until }),
        }
    }

    /// Returns the span that goes on from a backup whose last transaction is `number`. That may be beyond the newest
    /// span, if the collector has not yet caught up with it.
    pub fn following(spans: &[Self], number: u64) -> Option<&Self> {
        let span = spans.iter().rfind(|span| span.after <= number)?;
        (number <= span.last || spans.last() == Some(span)).then_some(span)
    }
}

/// What a collector says of its archive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Progress {
    /// The [`archive_id`] of the folder that it fills.
    pub id: String,
    /// The newest spans, in order.
    pub spans: Vec<Span>,
    /// Why its last round failed.
    pub failure: Option<Failure>,
}

impl Progress {
    /// Describes the archive in the folder `logs`.
    pub fn new(logs: &Place, spans: &[Span], failure: Option<Failure>) -> Self {
        Self { id: archive_id(logs), spans: spans[spans.len().saturating_sub(REPORTED_SPANS)..].to_vec(), failure }
    }
}

/// Returns a short text that tells the archives of different histories and storages apart.
pub fn archive_id(logs: &Place) -> String {
    digest(serde_json::json!([logs.service, logs.bucket, logs.path]).to_string().as_bytes(), 16)
}

/// Returns the number after which a collector goes on, when no member that answered has what follows the archive.
/// `starts` are where those members' next logs begin, and `waited` is for how long this has been so.
pub fn resume_after_gap(starts: impl IntoIterator<Item = u64>, is_any_silent: bool, waited: Duration) -> Option<u64> {
    starts.into_iter().min().filter(|_| !is_any_silent || waited >= SILENCE_LIMIT)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    pub(super) fn spans(segments: &[(u64, u64)]) -> Vec<Span> {
        let mut spans = Vec::new();
        for &(after, last) in segments {
            Span::add(&mut spans, Range { after, last }, Timestamp::from_second(last.cast_signed()).unwrap());
        }
        spans
    }

    #[rstest]
    #[case::adjacent(&[(0, 5), (5, 9)], &[(0, 9)])]
    #[case::overlapping(&[(0, 7), (3, 5), (6, 9)], &[(0, 9)])]
    #[case::empty_first(&[(4, 4), (4, 9)], &[(4, 9)])]
    #[case::one_number_is_missing(&[(0, 5), (6, 9)], &[(0, 5), (6, 9)])]
    fn segments_that_meet_form_one_span(#[case] segments: &[(u64, u64)], #[case] expected: &[(u64, u64)]) {
        assert_eq!(spans(segments), spans(expected));
        assert_eq!(spans(segments).len(), expected.len());
    }

    #[rstest]
    #[case::before_the_archive(1, None)]
    #[case::at_its_start(2, Some(2))]
    #[case::at_the_end_of_a_span(5, Some(2))]
    #[case::in_the_gap(6, None)]
    #[case::beyond_the_end(20, Some(8))]
    fn a_backup_is_followed_by_the_span_that_it_lies_in(#[case] number: u64, #[case] start: Option<u64>) {
        assert_eq!(Span::following(&spans(&[(2, 5), (8, 12)]), number).map(|span| span.after), start);
    }

    #[rstest]
    #[case::all_have_answered(&[9, 7], false, 0, Some(7))]
    #[case::one_is_silent(&[9, 7], true, 599, None)]
    #[case::one_stays_silent(&[9, 7], true, 600, Some(7))]
    #[case::none_has_logs(&[], false, 600, None)]
    fn a_gap_is_accepted_only_when_no_member_can_fill_it(
        #[case] starts: &[u64],
        #[case] is_any_silent: bool,
        #[case] seconds: u64,
        #[case] expected: Option<u64>,
    ) {
        assert_eq!(resume_after_gap(starts.to_vec(), is_any_silent, Duration::from_secs(seconds)), expected);
    }
}
