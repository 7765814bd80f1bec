//! Decides which archived transactions a restore applies.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Span;
use crate::{Failure, Reason, Summary};

/// Where a replay of logs stops.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    /// At the end of the archive.
    Latest,
    /// Before the first transaction at or after this time.
    Date(Timestamp),
    /// Before one transaction.
    Before {
        /// Its history.
        history: String,
        /// Its number.
        number: u64,
    },
    /// At the end of the archive, with some transactions left out.
    Skip {
        /// Their history.
        history: String,
        /// The first number.
        first: u64,
        /// The last number.
        last: u64,
    },
    /// At the first gap, or else at the end. This cannot be out of range, so verification uses it.
    FirstGap,
}

/// What to do with a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// Apply it.
    Apply,
    /// Leave it out, and go on.
    Skip,
    /// Leave it out, with all that follow.
    Stop,
}

/// The transactions that are due after a backup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    target: Target,
    /// The highest number that has been passed. Segments may overlap, and no transaction may be applied twice.
    passed: u64,
    /// The highest number that may be due.
    end: u64,
}

impl Target {
    /// Whether later logs could change what it selects.
    pub fn depends_on_later_logs(&self, spans: &[Span]) -> bool {
        match self {
            Self::Latest | Self::Skip { .. } => true,
            Self::Date(date) => spans.last().is_none_or(|span| span.until < *date),
            Self::Before { number, .. } => spans.last().is_none_or(|span| span.last.saturating_add(1) < *number),
            Self::FirstGap => false,
        }
    }

    /// Returns what is due after `backup`, or why the archive cannot reach this target from it.
    pub fn select(&self, backup: &Summary, spans: &[Span], crosses_gaps: bool) -> Result<Selection, Failure> {
        let refuse = |why: String| Err(Failure::new(Reason::TargetOutOfRange, why));
        let (history, from) = (&backup.history, backup.earliest_target());
        let unbroken = backup.last_transaction.and_then(|number| Span::following(spans, number));
        let start = backup.last_transaction.unwrap_or_default();
        let selection = |end| Ok(Selection { target: self.clone(), passed: start, end });
        if *self == Self::FirstGap {
            return selection(unbroken.map_or(start, |span| span.last));
        }
        if backup.last_transaction.is_none() {
            return refuse("the backup was taken with point-in-time recovery off; restore it without pitr".to_owned());
        }
        let Some(newest) = spans.last() else {
            return refuse(format!("the storage holds no logs of history {history}; check which storage has them"));
        };
        let Some(reach) = (if crosses_gaps { Some(newest) } else { unbroken }) else {
            return refuse("the logs that follow the backup are missing; use a later one, or no pitr".to_owned());
        };
        let next = reach.last.max(start).saturating_add(1);
        let (is_early, is_late) = match self {
            Self::Before { history: named, .. } | Self::Skip { history: named, .. } if named != history => {
                return refuse(format!("the transaction is of history {named}, and the backup of {history}"));
            }
            Self::Latest | Self::FirstGap => (false, reach != newest),
            Self::Date(date) => (*date < from, *date > reach.until),
            Self::Before { number, .. } => (*number <= start, *number > next),
            Self::Skip { first, .. } => (*first <= start, reach != newest || *first >= next),
        };
        let place = match (is_early, is_late) {
            (false, false) => return selection(reach.last),
            (true, _) => "before the end of the backup",
            (false, true) if reach == newest => "beyond the archived logs",
            (false, true) => "beyond a gap in the archived logs",
        };
        let dates =
            if from <= reach.until { format!("a date from {from:.0} to {:.0}, or ", reach.until) } else { "".into() };
        let first = start.saturating_add(1);
        refuse(format!(
            "the target is {place}; this backup reaches {dates}a gtid from {history}:{first} to {history}:{next}"
        ))
    }
}

impl Summary {
    /// Returns the earliest date that a replay from this backup can stop at. Logs give times in whole seconds, so a
    /// transaction of the backup's last second may already be in it.
    pub fn earliest_target(&self) -> Timestamp {
        let second = Timestamp::from_second(self.finished.as_second()).unwrap_or(self.finished);
        second.saturating_add(SignedDuration::from_secs(1)).unwrap_or(second)
    }
}

impl Selection {
    /// Whether a segment can hold a transaction that is still due.
    pub fn needs(&self, segment: super::Range) -> bool {
        segment.last > self.passed && segment.after.max(self.passed) < self.end
    }

    /// Decides on the next transaction of the logs. `second` is its time, in seconds since 1970.
    pub fn choose(&mut self, number: u64, second: i64) -> Choice {
        if number <= self.passed {
            return Choice::Skip;
        }
        let choice = match &self.target {
            _ if number > self.end => Choice::Stop,
            Target::Date(date) if second >= date.as_second() => Choice::Stop,
            Target::Before { number: stop, .. } if number >= *stop => Choice::Stop,
            Target::Skip { first, last, .. } if (*first..=*last).contains(&number) => Choice::Skip,
            _ => Choice::Apply,
        };
        if choice == Choice::Stop {
            self.end = self.passed
        } else {
            self.passed = number
        }
        choice
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::{super::tests::spans, *};

    /// Transaction n happens at second n, and the backup holds those up to 10.
    fn backup() -> Summary {
        let finished = Timestamp::from_millisecond(10_500).unwrap();
        Summary { history: "h".into(), last_transaction: Some(10), finished, ..Summary::default() }
    }

    fn date(second: i64) -> Target {
        Target::Date(Timestamp::from_second(second).unwrap())
    }

    fn before(number: u64) -> Target {
        Target::Before { history: "h".into(), number }
    }

    fn skip(first: u64, last: u64) -> Target {
        Target::Skip { history: "h".into(), first, last }
    }

    fn applied(target: &Target, segments: &[(u64, u64)], crosses_gaps: bool) -> Result<Vec<u64>, String> {
        let mut selection = target.select(&backup(), &spans(segments), crosses_gaps).map_err(|it| it.message)?;
        let logged = segments.iter().flat_map(|(after, last)| after + 1..=*last);
        Ok(logged.filter(|number| selection.choose(*number, number.cast_signed()) == Choice::Apply).collect())
    }

    const WHOLE: &[(u64, u64)] = &[(5, 12), (11, 14)];
    const BROKEN: &[(u64, u64)] = &[(5, 12), (15, 17)];

    #[rstest]
    #[case::latest(Target::Latest, WHOLE, &[11, 12, 13, 14])]
    #[case::latest_before_the_collector_has_caught_up(Target::Latest, &[(5, 8)], &[])]
    #[case::first_date(date(11), WHOLE, &[])]
    #[case::last_date(date(14), WHOLE, &[11, 12, 13])]
    #[case::first_transaction(before(11), WHOLE, &[])]
    #[case::transaction_after_the_last(before(15), WHOLE, &[11, 12, 13, 14])]
    #[case::skip(skip(12, 13), WHOLE, &[11, 14])]
    #[case::up_to_a_gap(before(13), BROKEN, &[11, 12])]
    #[case::verification(Target::FirstGap, BROKEN, &[11, 12])]
    #[case::verification_with_no_logs(Target::FirstGap, &[(11, 14)], &[])]
    fn each_due_transaction_is_applied_once(#[case] target: Target, #[case] logs: &[(u64, u64)], #[case] due: &[u64]) {
        assert_eq!(applied(&target, logs, false).unwrap(), due);
    }

    #[rstest]
    #[case(date(10), WHOLE, "before the end of the backup; this backup reaches a date from 1970-01-01T00:00:11Z to")]
    #[case(date(15), WHOLE, "beyond the archived logs")]
    #[case(before(10), WHOLE, "a gtid from h:11 to h:15")]
    #[case(before(16), WHOLE, "beyond the archived logs")]
    #[case(skip(9, 12), WHOLE, "before the end of the backup")]
    #[case(skip(15, 15), WHOLE, "beyond the archived logs")]
    #[case(Target::Before { history: "other".into(), number: 12 }, WHOLE, "is of history other")]
    #[case(Target::Latest, BROKEN, "beyond a gap")]
    #[case(skip(11, 11), BROKEN, "beyond a gap")]
    #[case(date(16), BROKEN, "beyond a gap")]
    #[case(Target::Latest, &[(11, 14)], "the logs that follow the backup are missing")]
    #[case(Target::Latest, &[], "no logs of history h")]
    fn a_target_that_cannot_be_reached_is_refused(
        #[case] target: Target,
        #[case] logs: &[(u64, u64)],
        #[case] why: &str,
    ) {
        let message = applied(&target, logs, false).unwrap_err();
        assert!(message.contains(why), "{message}");
    }

    #[test]
    fn a_gap_is_crossed_only_on_request() {
        assert_eq!(applied(&Target::Latest, BROKEN, true).unwrap(), [11, 12, 16, 17]);
    }

    #[test]
    fn nothing_is_applied_after_a_stop_even_if_its_time_is_earlier() {
        let mut selection = date(13).select(&backup(), &spans(WHOLE), false).unwrap();
        let choices = [(11, 11), (12, 13), (13, 12)].map(|(number, second)| selection.choose(number, second));
        assert_eq!(choices, [Choice::Apply, Choice::Stop, Choice::Stop]);
    }

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn a_replay_that_is_allowed_misses_no_transaction(
            mut segments in prop::collection::vec((5..25u64, 0..8u64), 0..6),
            stop in 0..40u64,
        ) {
            segments.iter_mut().for_each(|(after, length)| *length += *after);
            segments.sort_unstable();
            for target in [before(stop), date(stop.cast_signed())] {
                if let Ok(applied) = applied(&target, &segments, false) {
                    prop_assert_eq!(applied, Vec::from_iter(11..stop));
                }
            }
        }
    }
}
