//! Watches: the journal of one kind, seen through a selector and streamed as lines of JSON.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
    time::Duration,
};

use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use serde_json::{Value, json};
use tokio::{
    sync::{Semaphore, mpsc},
    time::{Instant, sleep_until},
};
use tower::BoxError;

use super::{Body, Revoked, Session, Standing, read, request::Request, session::UPSET_TIME, view::View};
use crate::{
    Mishap,
    api::{ApiError, Object, Record, Result, Store, journal::MAX_RECORDS, json::JsonExt, selector::Filter},
    clock::{self, Clock},
    pace::Pace,
};

/// Longer than a reply takes, so a writer's own cache is briefly stale.
const LATENCY: Duration = Duration::from_millis(5);
const DEFAULT_TIMEOUT_SECONDS: u32 = 1800;
/// How many events a rewind undoes.
const REWIND_DEPTH: usize = 8;

struct Watch {
    view: View,
    filter: Filter,
    session: Arc<Session>,
    clock: Clock,
    pace: Arc<Pace>,
    /// They are weak so that a client that stops reading keeps no history in memory.
    records: mpsc::Receiver<Weak<Record>>,
    /// The revision up to which the client has been told everything.
    position: u64,
    deadline: Instant,
    wants_bookmarks: bool,
    /// The latest changes that the client has been told of, for a rewind.
    shown: VecDeque<Arc<Record>>,
    /// Events that come before any further change, each with the time at which it is due.
    queued: VecDeque<(Duration, Line)>,
}

pub(super) fn watch(
    request: &Request,
    view: View,
    session: &Arc<Session>,
    pace: &Arc<Pace>,
    store: &mut Store,
) -> Result<Body> {
    let filter = read::filter(request, &view)?;
    let timeout = request.parsed_option("timeoutSeconds")?.filter(|timeout| *timeout > 0);
    let streams_list = request.flag("sendInitialEvents");
    let resumed = read::requested_revision(request, store)?.filter(|_| !streams_list);
    let position = resumed.unwrap_or(store.revision());
    let missed = match store.history(&view.kind, position) {
        Ok(missed) => missed,
        // The real server has sent its headers by the time that it finds out.
        Err(expired) => return Ok(body(stream::iter([Ok(Line::error(&expired))]))),
    };

    let mut opening = Vec::new();
    if resumed.is_none() {
        let present = store
            .list(&view.kind, &request.path.namespace)
            .filter(|object| filter.matches(&view.kind.rules.as_read(object)));
        opening.extend(present.map(|object| Line::about("ADDED", &view, object)));
    }
    if streams_list {
        opening.push(bookmark(&view, position, json!({ "k8s.io/initial-events-end": "true" })));
    }

    // A watch that falls this far behind ends, and its client starts another.
    let (sender, records) =
        mpsc::channel(if store.journal.is_bounded() { MAX_RECORDS } else { Semaphore::MAX_PERMITS });
    let kind = view.kind.id.clone();
    let forward = move |record: &Arc<Record>| {
        if record.kind.id == kind { sender.try_send(Arc::downgrade(record)).is_ok() } else { !sender.is_closed() }
    };
    for record in &missed {
        forward(record);
    }
    store.subscribe(forward);

    let watch = Watch {
        view,
        filter,
        session: session.clone(),
        clock: store.clock,
        pace: pace.clone(),
        records,
        position,
        deadline: Instant::now() + clock::seconds(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
        wants_bookmarks: request.flag("allowWatchBookmarks"),
        shown: VecDeque::new(),
        queued: VecDeque::new(),
    };
    let later = stream::unfold(Some(watch), |watch| async { watch?.advance().await });
    Ok(body(stream::iter(opening).map(Ok).chain(later)))
}

impl Watch {
    /// The stream's next item, and the watch if it goes on.
    async fn advance(mut self) -> Option<(Result<Line, Revoked>, Option<Self>)> {
        let session = self.session.clone();
        let delivery = async {
            let next = self.next_event().await;
            session.contact().await;
            session.state.until(|state| state.standing == Standing::Leading).await;
            next
        };
        let next = tokio::select! {
            biased;
            () = session.revoked() => return Some((Err(Revoked), None)),
            next = delivery => next,
        };
        match next {
            Some(event) if event.is_error => Some((Ok(event), None)),
            Some(event) => Some((Ok(event), Some(self))),
            None => self.wants_bookmarks.then(|| (Ok(bookmark(&self.view, self.position, Value::Null)), None)),
        }
    }

    /// `None` at the deadline.
    async fn next_event(&mut self) -> Option<Line> {
        loop {
            if let Some((due, event)) = self.queued.pop_front() {
                sleep_until(self.clock.after_start(due)).await;
                return Some(event);
            }
            let record = tokio::select! {
                biased;
                () = sleep_until(self.deadline) => return None,
                record = self.records.recv() => record?,
            };
            let Some(record) = record.upgrade() else { return Some(self.expiry()) };
            self.position = record.revision;
            if let Some(event) = self.event(record.before.as_ref(), record.after(), record.revision) {
                self.until_due(&record).await;
                self.shown.push_back(record.clone());
                self.shown.drain(..self.shown.len().saturating_sub(REWIND_DEPTH));
                self.enqueue(event, record.at);
            }
        }
    }

    /// Queues the event of a change made at `at`, or what a plan's mishap makes of it.
    fn enqueue(&mut self, event: Line, at: Duration) {
        let upsets = self.session.state.read(|state| state.upsets.clone());
        let mut recent = upsets.into_iter().filter(|upset| (upset.at..upset.at + UPSET_TIME).contains(&at));
        let Some(upset) = recent.rfind(|upset| upset.mishap.troubles_watches()) else {
            return self.queued.push_back((at, event));
        };
        let (end, is_written_kind) = (upset.at + UPSET_TIME, upset.resource == self.view.kind.resource.plural);
        match upset.mishap {
            Mishap::WatchLag if is_written_kind => self.queued.push_back((end, event)),
            Mishap::OthersLag if !is_written_kind => self.queued.push_back((end, event)),
            Mishap::WatchRewind if is_written_kind && self.clock.elapsed() < end => {
                let undo =
                    self.shown.iter().rev().filter_map(|it| self.event(it.after(), it.before.as_ref(), it.revision));
                let redo = self.shown.iter().filter_map(|it| self.event(it.before.as_ref(), it.after(), it.revision));
                let events: Vec<_> =
                    [event].into_iter().chain(undo).map(|it| (at, it)).chain(redo.map(|it| (end, it))).collect();
                self.queued.extend(events);
            }
            Mishap::WatchCut => self.queued.push_back((end, self.expiry())),
            _ => self.queued.push_back((at, event)),
        }
    }

    fn expiry(&self) -> Line {
        Line::error(&ApiError::expired(format!("too old resource version: {}", self.position)))
    }

    /// Follows the session's delay as it changes, so that lifting it releases the events that it held.
    async fn until_due(&self, record: &Record) {
        let sent = record.at + LATENCY + self.pace.delay(LATENCY, &self.view.kind.id, record.at);
        loop {
            let delay = self.session.state.read(|state| state.watch_delay);
            tokio::select! {
                biased;
                () = sleep_until(self.clock.after_start(sent.saturating_add(delay))) => return,
                () = self.session.state.until(|state| state.watch_delay != delay) => {}
            }
        }
    }

    /// What the client is told of an object's going from `before` to `after`, if its selector shows either.
    fn event(&self, before: Option<&Object>, after: Option<&Object>, revision: u64) -> Option<Line> {
        let [before, after] = [before, after]
            .map(|object| object.filter(|object| self.filter.matches(&self.view.kind.rules.as_read(object))));
        match (before, after) {
            (None, None) => None,
            (None, Some(after)) => Some(Line::about("ADDED", &self.view, after)),
            (Some(_), Some(after)) => Some(Line::about("MODIFIED", &self.view, after)),
            // An object that leaves the selector is shown as it last matched.
            (Some(before), None) => Some(Line::about("DELETED", &self.view, &before.with_revision(revision))),
        }
    }
}

/// One event, as it is sent.
struct Line {
    text: Bytes,
    is_error: bool,
}

impl Line {
    /// The type comes first, as it does from a real server. Otherwise a client has to decode the object twice.
    fn new(type_: &str, object: &[u8]) -> Self {
        let text = [br#"{"type":""#, type_.as_bytes(), br#"","object":"#, object, b"}\n"].concat();
        Self { text: text.into(), is_error: type_ == "ERROR" }
    }

    fn about(type_: &str, view: &View, object: &Object) -> Self {
        Self::new(type_, &view.text(object))
    }

    fn error(error: &ApiError) -> Self {
        Self::new("ERROR", error.to_status().to_string().as_bytes())
    }
}

fn bookmark(view: &View, revision: u64, annotations: Value) -> Line {
    let mut metadata = json!({ "resourceVersion": revision.to_string() });
    metadata.set("annotations", annotations);
    Line::new("BOOKMARK", view.envelope("", metadata).to_string().as_bytes())
}

fn body(events: impl futures::Stream<Item = Result<Line, Revoked>> + Send + 'static) -> Body {
    let frames = events.map(|event| Ok::<_, BoxError>(Frame::data(event?.text)));
    StreamBody::new(frames).boxed_unsync()
}
