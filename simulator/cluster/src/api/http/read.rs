//! Lists, in pages if asked.

use std::ops::Bound;

use serde_json::{Value, json};

use super::{request::Request, view::View};
use crate::api::{ApiError, Key, Result, Store, json::JsonExt, selector::Filter};

pub(super) fn filter(request: &Request, view: &View) -> Result<Filter> {
    let fields = view.stored_field_selector(request.option("fieldSelector"));
    Filter::parse(&view.kind, &request.path.namespace, request.option("labelSelector"), &fields)
}

/// The `resourceVersion` that a read asks for, unless it is content with any.
pub(super) fn requested_revision(request: &Request, store: &Store) -> Result<Option<u64>> {
    match request.parsed_option::<u64>("resourceVersion")?.filter(|revision| *revision != 0) {
        // The real server waits for the revision and then times out. Either way the client must list again.
        Some(revision) if revision > store.revision() => {
            Err(ApiError::expired(format!("Too large resource version: {revision}, current: {}", store.revision())))
        }
        revision => Ok(revision),
    }
}

pub(super) fn list(request: &Request, view: &View, store: &Store) -> Result<Value> {
    let filter = filter(request, view)?;
    let limit = request.parsed_option::<usize>("limit")?.filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let exact = requested_revision(request, store)?.filter(|_| request.option("resourceVersionMatch") == "Exact");
    // Every page shows the cluster as it was at the first.
    let (revision, start) = match request.option("continue") {
        "" => (exact.unwrap_or(store.revision()), Bound::Unbounded),
        token => parse_token(token).ok_or_else(|| ApiError::bad_request("continue key is not valid"))?,
    };
    let snapshot = store.snapshot(&view.kind, revision)?;
    let mut matching =
        snapshot.range((start, Bound::Unbounded)).map(|(_, object)| object).filter(|object| filter.matches(object));
    let items: Value = matching.by_ref().take(limit).map(|object| view.show(object)).collect();

    let mut metadata = json!({ "resourceVersion": revision.to_string() });
    metadata.set("continue", matching.next().map(|next| format!("{revision}/{}/{}", next.namespace(), next.name())));
    let mut list = view.envelope("List", metadata);
    list.set("items", items);
    Ok(list)
}

fn parse_token(token: &str) -> Option<(u64, Bound<Key>)> {
    let (revision, key) = token.split_once('/')?;
    let (namespace, name) = key.split_once('/')?;
    Some((revision.parse().ok()?, Bound::Included(Key::new(namespace, name))))
}
