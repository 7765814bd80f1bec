//! The segments of one history in a storage. Each has the format of a backup, in a folder that is named after its range.

use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Range, Span};
use crate::{Failure, Folder, Reason, StoredCopy, manifest};

/// The name of a segment's one stream.
pub const STREAM: &str = "log";
/// The only object that is ever overwritten. It lets an idle round move the time that a segment covers.
const ROUND_FILE: &str = "until.json";
const ROUND_BYTES: usize = 4096;

/// The last round of a collector that ended with a given segment.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Round {
    until: Timestamp,
    /// When the next round is due.
    interval_seconds: u64,
}

/// The folder of a history's logs.
pub struct Segments(pub Folder);

impl Segments {
    /// Returns the folder of a segment. The numbers have leading zeros, so that a shell lists the segments in order.
    pub fn folder(&self, Range { after, last }: Range) -> Folder {
        self.0.join(&format!("{after:020}-{last:020}"))
    }

    /// Returns the whole segments, in order.
    pub async fn list(&self) -> Result<Vec<Range>, Failure> {
        Ok(whole(&self.0.list().await?))
    }

    /// Reads a segment's manifest.
    pub async fn open(&self, range: Range) -> Result<StoredCopy, Failure> {
        let folder = self.folder(range);
        let found = StoredCopy::find(&folder).await?;
        found.ok_or_else(|| Failure::new(Reason::Corrupt, format!("the segment {folder} is missing")))
    }

    /// Returns the spans that `segments` form, and the time between the rounds that filled the newest.
    pub async fn spans(&self, segments: &[Range]) -> Result<(Vec<Span>, Duration), Failure> {
        let (mut spans, mut interval) = (Vec::new(), Duration::ZERO);
        segments.iter().for_each(|range| Span::add(&mut spans, *range, Timestamp::UNIX_EPOCH));
        for span in &mut spans {
            for range in segments.iter().filter(|range| range.last == span.last) {
                let round = self.last_round(*range).await?;
                (span.until, interval) = (span.until.max(round.until), Duration::from_secs(round.interval_seconds));
            }
        }
        Ok((spans, interval))
    }

    async fn last_round(&self, range: Range) -> Result<Round, Failure> {
        let stored = self.folder(range).get(ROUND_FILE, ROUND_BYTES).await?;
        match stored.and_then(|json| serde_json::from_slice(&json).ok()) {
            Some(round) => Ok(round),
            None => Ok(Round { until: self.open(range).await?.summary().finished, interval_seconds: 0 }),
        }
    }

    /// Records that no transaction after this segment was acknowledged before `until`.
    pub async fn note_round(&self, range: Range, until: Timestamp, interval: Duration) -> Result<(), Failure> {
        let round = serde_json::json!(Round { until, interval_seconds: interval.as_secs() });
        self.folder(range).put(ROUND_FILE, round.to_string().into()).await
    }

    /// Removes the segments that hold no transaction after `keep_after`, or else all of them.
    pub(crate) async fn prune(&self, keep_after: Option<u64>) -> Result<(), Failure> {
        let mut names = self.0.list().await?;
        let newest = whole(&names).last().copied();
        names.retain(|name| parse(name).is_some_and(|(range, _)| range.is_needless(keep_after, newest)));
        let (manifests, rest): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.ends_with(manifest::FILE));
        self.0.delete(manifests).await?;
        self.0.delete(rest).await
    }
}

fn whole(names: &[String]) -> Vec<Range> {
    let objects = names.iter().filter_map(|name| parse(name));
    objects.filter(|(_, file)| *file == manifest::FILE).map(|(range, _)| range).sorted().collect()
}

/// Splits the name of an object into its segment and the rest.
fn parse(name: &str) -> Option<(Range, &str)> {
    let (folder, file) = name.split_once('/')?;
    let (after, last) = folder.split_once('-')?;
    Some((Range { after: after.parse().ok()?, last: last.parse().ok()? }, file))
}
