//! The collector, which archives the cluster's transactions in rounds.

use std::{sync::Arc, time::Duration};

use axum::{Json, Router, routing::get};
use parking_lot::Mutex;
use quorate_backup::{
    Attempt, Collection, Failure, Folder, Mounts, Reason, Summary,
    logs::{PROGRESS_PATH, PROGRESS_PORT, Progress, Range, STREAM, Segments, Span, resume_after_gap},
};
use tokio::time::{Instant, sleep_until};

use super::members::{Member, Members, none_serves};
use crate::agent::node::backup::wire::{Offer, Request};

const RETRY: Duration = Duration::from_secs(5);
/// How often the archive is listed again, so that the report shows what has been deleted from it.
const RELISTING: Duration = Duration::from_hours(1);

pub(super) async fn run(collection: &Collection) -> Failure {
    let listener = match quorate_core::listen_on_all_addresses(PROGRESS_PORT).await {
        Ok(listener) => listener,
        Err(error) => {
            return Failure::new(Reason::JobFailed, format!("could not listen on port {PROGRESS_PORT}: {error}"));
        }
    };
    let progress = Arc::new(Mutex::new(Progress::new(&collection.logs, &[], None)));
    let shown = progress.clone();
    let routes = Router::new().route(PROGRESS_PATH, get(async move || Json(shown.lock().clone())));
    tokio::spawn(axum::serve(listener, routes).into_future());

    let mut collector = Collector { collection, spans: Vec::new(), newest: None, listed: None, stuck_since: None };
    loop {
        let started = Instant::now();
        let failure = collector.round().await.err();
        if let Some(failure) = failure.as_ref().filter(|it| progress.lock().failure.as_ref() != Some(it)) {
            log!("a round has failed: {failure}");
        }
        let pause = if failure.is_some() { collection.interval.min(RETRY) } else { collection.interval };
        *progress.lock() = Progress::new(&collection.logs, &collector.spans, failure);
        sleep_until(started + pause).await;
    }
}

struct Collector<'a> {
    collection: &'a Collection,
    spans: Vec<Span>,
    /// The segment with which the archive ends.
    newest: Option<Range>,
    listed: Option<Instant>,
    /// Since when no node that answers has had what follows the archive.
    stuck_since: Option<Instant>,
}

enum Fetched {
    Stored { is_current: bool },
    Lacking { next: Option<u64> },
}

impl Collector<'_> {
    async fn round(&mut self) -> Result<(), Failure> {
        // The folder is opened each time, because the kubelet replaces the credentials when their Secret changes.
        let segments = Segments(Folder::open(&self.collection.logs, &Mounts::default())?);
        if self.listed.is_none_or(|time| time.elapsed() > RELISTING) {
            let ranges = segments.list().await?;
            self.spans = segments.spans(&ranges).await?.0;
            (self.newest, self.listed) = (ranges.into_iter().max_by_key(|it| it.last), Some(Instant::now()));
        }
        let (members, mut after) = (Members::find(&self.collection.members).await?, self.newest.map(|it| it.last));
        'archive: loop {
            let (mut starts, mut failure) = (Vec::new(), members.serving.is_empty().then(none_serves));
            for member in &members.serving {
                match self.fetch(&segments, member, after).await {
                    Ok(Fetched::Stored { is_current: true }) => return Ok(()),
                    Ok(Fetched::Stored { is_current: false }) => {
                        after = self.newest.map(|it| it.last);
                        continue 'archive;
                    }
                    Ok(Fetched::Lacking { next }) => starts.extend(next),
                    Err(of_node) if is_of_the_node(&of_node) => failure = Some(of_node),
                    Err(of_storage) => return Err(of_storage),
                }
            }
            // The wait for a silent node begins only once another could go on without it.
            self.stuck_since = (!starts.is_empty()).then(|| self.stuck_since.unwrap_or_else(Instant::now));
            let waited = self.stuck_since.map(|since| since.elapsed()).unwrap_or_default();
            let is_any_awaited = after.is_some() && (members.is_any_silent || failure.is_some());
            let Some(next) = resume_after_gap(starts, is_any_awaited, waited) else {
                let lacking =
                    || Failure::new(Reason::TransferFailed, "no node that answers has the logs that come next");
                return Err(failure.unwrap_or_else(lacking));
            };
            after = Some(next);
        }
    }

    async fn fetch(&mut self, segments: &Segments, member: &Member, after: Option<u64>) -> Result<Fetched, Failure> {
        let Collection { cluster, history, interval, timeout, .. } = self.collection;
        let request = Request::Logs { history: history.clone(), after };
        let mut connection = member.request(&request).await?.with_stall_limit(*timeout);
        let (engine, offered, until, is_current) = match connection.message().await? {
            Offer::Covers { engine, range, until, is_current } => (engine, range, until, is_current),
            Offer::Lacks { next } => return Ok(Fetched::Lacking { next }),
        };
        let range = match self.newest.filter(|newest| newest.last == offered.last) {
            Some(newest) => connection.receive::<()>(async |_| Ok(())).await.map(|()| newest)?,
            None => {
                let mut attempt = Attempt::begin(&segments.folder(offered))?;
                let stored = attempt
                    .store(STREAM, async |upload| connection.receive::<()>(async |it| upload.write(it).await).await);
                if let Err(failure) = stored.await {
                    if is_of_the_node(&failure) {
                        attempt.discard().await?;
                    }
                    return Err(failure);
                }
                let (position, size_bytes) = (format!("{history}:{}", offered.last), attempt.size_bytes());
                let (history, last_transaction) = (history.clone(), Some(offered.last));
                let summary = Summary {
                    engine,
                    history,
                    position,
                    last_transaction,
                    finished: until,
                    size_bytes,
                    omission: None,
                };
                attempt.finish(None, cluster, summary).await.map(|_| offered)?
            }
        };
        segments.note_round(range, until, *interval).await?;
        Span::add(&mut self.spans, range, until);
        (self.newest, self.stuck_since) = (Some(range), None);
        Ok(Fetched::Stored { is_current })
    }
}

/// Whether another node may do better. A failure of the storage must never be taken for a gap.
fn is_of_the_node(failure: &Failure) -> bool {
    matches!(failure.reason, Reason::TransferFailed | Reason::TimedOut | Reason::AgentTooOld | Reason::Unsupported)
}
