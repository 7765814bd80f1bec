//! Lists, in pages if asked.

use std::ops::Bound;

use http::StatusCode;
use serde_json::{Value, json};

use super::{
    request::{Operation, Request},
    view::View,
};
use crate::api::{ApiError, Key, Object, Result, Store, json::JsonExt, problems::Problems, selector::Filter};

pub(super) fn filter(request: &Request, view: &View) -> Result<Filter> {
    let fields = view.stored_field_selector(request.option("fieldSelector"));
    Filter::parse(&view.kind, &request.path.namespace, request.option("labelSelector"), &fields)
}

/// The `resourceVersion` that a read asks for, unless it is content with any.
pub(super) fn requested_revision(request: &Request, store: &Store) -> Result<Option<u64>> {
    match request.parsed_option::<u64>("resourceVersion")?.filter(|revision| *revision != 0) {
        Some(revision) if revision > store.revision() => {
            let message = format!("Too large resource version: {revision}, current: {}", store.revision());
            // A real watch waits for the revision. One that comes from an earlier simulator would wait for ever.
            if request.operation == Operation::Watch {
                return Err(ApiError::expired(message));
            }
            let cause = json!({ "reason": "ResourceVersionTooLarge", "message": "Too large resource version" });
            let timeout = ApiError::new(StatusCode::GATEWAY_TIMEOUT, "Timeout", format!("Timeout: {message}"));
            Err(timeout.with_details(json!({ "causes": [cause], "retryAfterSeconds": 1 })))
        }
        revision => Ok(revision),
    }
}

/// The metadata of the list, and its objects.
pub(super) fn list(request: &Request, view: &View, store: &Store) -> Result<(Value, Vec<Object>)> {
    let filter = filter(request, view)?;
    let limit = request.parsed_option::<usize>("limit")?.filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let (requested, matching) = (requested_revision(request, store)?, request.option("resourceVersionMatch"));
    let mut problems = Problems::default();
    if !matching.is_empty() && request.option("resourceVersion").is_empty() {
        problems
            .forbidden("resourceVersionMatch", "resourceVersionMatch is forbidden unless resourceVersion is provided");
    }
    problems.into_options_result("ListOptions")?;
    let exact = requested.filter(|_| matching == "Exact");
    // Every page shows the cluster as it was at the first.
    let (revision, start) = match request.option("continue") {
        "" => (exact.unwrap_or(store.revision()), Bound::Unbounded),
        _ if requested.is_some() => {
            return Err(ApiError::bad_request("specifying resource version is not allowed when using continue"));
        }
        token => parse_token(token).ok_or_else(|| ApiError::bad_request("continue key is not valid"))?,
    };
    let snapshot = store.snapshot(&view.kind, revision)?;
    let mut matching =
        snapshot.range((start, Bound::Unbounded)).map(|(_, object)| object).filter(|object| filter.matches(object));
    let objects = matching.by_ref().take(limit).cloned().collect();

    let mut metadata = json!({ "resourceVersion": revision.to_string() });
    if let Some(next) = matching.next() {
        metadata.set("continue", format!("{revision}/{}/{}", next.namespace(), next.name()));
        metadata.set("remainingItemCount", (!filter.is_selective()).then(|| 1 + matching.count()));
    }
    Ok((metadata, objects))
}

fn parse_token(token: &str) -> Option<(u64, Bound<Key>)> {
    let (revision, key) = token.split_once('/')?;
    let (namespace, name) = key.split_once('/')?;
    Some((revision.parse().ok()?, Bound::Included(Key::new(namespace, name))))
}
