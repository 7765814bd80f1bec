//! Watches: the journal of one kind, seen through a selector and streamed as lines of JSON.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use serde_json::{Value, json};
use tokio::{
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    time::{Instant, sleep_until},
};
use tower::BoxError;

use super::{Body, Revoked, Session, read, request::Request, view::View};
use crate::{
    api::{Object, Record, Result, Store, json::JsonExt, selector::Filter},
    clock::{self, Clock},
};

/// Longer than a reply takes, so a writer's own cache is briefly stale.
const LATENCY: Duration = Duration::from_millis(5);
const DEFAULT_TIMEOUT_SECONDS: u32 = 1800;

struct Watch {
    view: View,
    filter: Filter,
    session: Arc<Session>,
    clock: Clock,
    records: UnboundedReceiver<Arc<Record>>,
    /// The revision up to which the client has been told everything.
    position: u64,
    deadline: Instant,
    wants_bookmarks: bool,
}

pub(super) fn watch(request: &Request, view: View, session: &Arc<Session>, store: &mut Store) -> Result<Body> {
    let filter = read::filter(request, &view)?;
    let timeout = request.parsed_option("timeoutSeconds")?.filter(|timeout| *timeout > 0);
    let streams_list = request.option("sendInitialEvents") == "true";
    let resumed = read::requested_revision(request, store)?.filter(|_| !streams_list);
    let position = resumed.unwrap_or(store.revision());
    let missed = match store.history(&view.kind, position) {
        Ok(missed) => missed,
        // The real server has sent its headers by the time that it finds out.
        Err(expired) => return Ok(body(stream::iter([Ok(event("ERROR", expired.to_status()))]))),
    };

    let mut opening = Vec::new();
    if resumed.is_none() {
        let present = store.list(&view.kind, "").filter(|object| filter.matches(object));
        opening.extend(present.map(|object| event("ADDED", view.show(object))));
    }
    if streams_list {
        opening.push(bookmark(&view, position, json!({ "k8s.io/initial-events-end": "true" })));
    }

    let (sender, records) = unbounded_channel();
    let kind = view.kind.id.clone();
    let forward = move |record: &Arc<Record>| {
        if record.kind.id == kind { sender.send(record.clone()).is_ok() } else { !sender.is_closed() }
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
        records,
        position,
        deadline: Instant::now() + clock::seconds(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
        wants_bookmarks: request.option("allowWatchBookmarks") == "true",
    };
    let later = stream::unfold(Some(watch), |watch| async { watch?.advance().await });
    Ok(body(stream::iter(opening).map(Ok).chain(later)))
}

impl Watch {
    /// The stream's next item, and the watch if it goes on.
    async fn advance(mut self) -> Option<(Result<Value, Revoked>, Option<Self>)> {
        let session = self.session.clone();
        let next = tokio::select! {
            biased;
            () = session.revoked() => return Some((Err(Revoked), None)),
            next = self.next_event() => next,
        };
        match next {
            Some(event) => Some((Ok(event), Some(self))),
            None => self.wants_bookmarks.then(|| (Ok(bookmark(&self.view, self.position, Value::Null)), None)),
        }
    }

    /// `None` at the deadline.
    async fn next_event(&mut self) -> Option<Value> {
        loop {
            let record = tokio::select! {
                biased;
                () = sleep_until(self.deadline) => return None,
                record = self.records.recv() => record?,
            };
            self.position = record.revision;
            if let Some((kind, object)) = self.classify(&record) {
                self.until_due(&record).await;
                return Some(event(kind, self.view.show(&object)));
            }
        }
    }

    /// Follows the session's delay as it changes, so that lifting it releases the events that it held.
    async fn until_due(&self, record: &Record) {
        loop {
            let delay = self.session.state.read(|state| state.watch_delay);
            tokio::select! {
                biased;
                () = sleep_until(self.clock.after_start((record.at + LATENCY).saturating_add(delay))) => return,
                () = self.session.state.until(|state| state.watch_delay != delay) => {}
            }
        }
    }

    fn classify(&self, record: &Record) -> Option<(&'static str, Object)> {
        let before = record.before.as_ref().filter(|object| self.filter.matches(object));
        match (before, record.after().filter(|object| self.filter.matches(object))) {
            (None, None) => None,
            (None, Some(after)) => Some(("ADDED", after.clone())),
            (Some(_), Some(after)) => Some(("MODIFIED", after.clone())),
            // An object that leaves the selector is shown as it last matched.
            (Some(before), None) => Some(("DELETED", before.with_revision(record.revision))),
        }
    }
}

fn event(kind: &str, object: Value) -> Value {
    let mut event = json!({ "type": kind });
    event.set("object", object);
    event
}

fn bookmark(view: &View, revision: u64, annotations: Value) -> Value {
    let mut metadata = json!({ "resourceVersion": revision.to_string() });
    metadata.set("annotations", annotations);
    event("BOOKMARK", view.envelope("", metadata))
}

fn body(events: impl futures::Stream<Item = Result<Value, Revoked>> + Send + 'static) -> Body {
    let frames = events.map(|event| Ok::<_, BoxError>(Frame::data(Bytes::from(format!("{}\n", event?)))));
    StreamBody::new(frames).boxed_unsync()
}
