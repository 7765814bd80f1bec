//! Finds the archived logs that a restore has to apply.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use crate::{
    Failure, Folder, Mounts, Place, Reason, Replay, StoredCopy,
    logs::{Range, Segments, Selection},
    transfer::STALL_LIMIT,
};

const POLL: Duration = Duration::from_secs(2);
/// How late a collector's second round may be before the collector is taken to have stopped.
const LATENESS: Duration = Duration::from_secs(30);

/// The logs that follow a backup, up to a restore's target.
pub struct DueLogs {
    /// Decides on each transaction.
    pub selection: Selection,
    segments: Segments,
    remaining: std::vec::IntoIter<Range>,
}

impl DueLogs {
    /// Lists the archive. If the target may lie beyond its end, this first awaits a round of a running collector.
    pub(super) async fn find(
        replay: &Replay,
        place: &Place,
        backup: &StoredCopy,
        mounts: &Mounts,
    ) -> Result<Self, Failure> {
        let (summary, now, started) = (backup.summary(), Timestamp::now(), Instant::now());
        let segments = Segments(Folder::open(&replay.folder(place, backup.cluster(), &summary.history), mounts)?);
        let is_live = replay.live_history.as_ref() == Some(&summary.history);
        loop {
            let ranges = segments.list().await?;
            let (spans, interval) = segments.spans(&ranges).await?;
            let until = spans.last().map(|span| span.until).unwrap_or_default();
            let is_behind = until < now && replay.target.depends_on_later_logs(&spans);
            let two_rounds = interval.saturating_mul(2).saturating_add(LATENESS);
            let has_stopped = Timestamp::now().duration_since(until).unsigned_abs() > two_rounds;
            if !is_behind || (has_stopped && (!is_live || spans.is_empty())) {
                let selection = replay.target.select(summary, &spans, replay.crosses_gaps)?;
                return Ok(Self { selection, segments, remaining: ranges.into_iter() });
            }
            if started.elapsed() > two_rounds.max(STALL_LIMIT) {
                let message = format!(
                    "the cluster takes writes, but its archived logs end at {until:.0}; repair the collector, or give \
                     a date up to that time"
                );
                return Err(Failure::new(Reason::TargetOutOfRange, message));
            }
            sleep(POLL).await;
        }
    }

    /// Returns the next segment that can hold a transaction which is still due.
    pub async fn next_segment(&mut self) -> Result<Option<StoredCopy>, Failure> {
        match self.remaining.find(|range| self.selection.needs(*range)) {
            Some(range) => self.segments.open(range).await.map(Some),
            None => Ok(None),
        }
    }
}
