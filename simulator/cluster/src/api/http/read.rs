//! Lists, in pages if asked.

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
    if !matching.is_empty() {
        problems.one_of("resourceVersionMatch", matching, &["Exact", "NotOlderThan", ""]);
    }
    problems.into_options_result("ListOptions")?;
    let exact = requested.filter(|_| matching == "Exact");
    // Every page shows the cluster as it was at the first.
    let first_page = || {
        let present = exact.is_none().then(|| store.count(&view.kind, &request.path.namespace));
        Page { revision: exact.unwrap_or(store.revision()), remaining: present, start: Key::default() }
    };
    let Page { revision, remaining, start } = match request.option("continue") {
        "" => first_page(),
        _ if requested.is_some() => {
            return Err(ApiError::bad_request("specifying resource version is not allowed when using continue"));
        }
        token => Page::parse(token).ok_or_else(|| ApiError::bad_request("continue key is not valid"))?,
    };
    let from_start = store.list_as_of(&view.kind, &request.path.namespace, revision, &start)?;
    let mut matching = from_start.filter(|object| filter.matches(&view.kind.rules.as_read(object)));
    let objects: Vec<_> = matching.by_ref().take(limit).collect();

    let mut metadata = json!({ "resourceVersion": revision.to_string() });
    if let Some(next) = matching.next() {
        let remaining = remaining.map_or_else(|| 1 + matching.count(), |before| before.saturating_sub(objects.len()));
        metadata.set("continue", format!("{revision}/{remaining}/{}/{}", next.namespace(), next.name()));
        metadata.set("remainingItemCount", (!filter.is_selective()).then_some(remaining));
    }
    Ok((metadata, objects))
}

/// What a `continue` token says.
struct Page {
    revision: u64,
    /// How many objects this page and the later ones have. It is passed on so that no page has to count them.
    remaining: Option<usize>,
    start: Key,
}

impl Page {
    fn parse(token: &str) -> Option<Self> {
        let [revision, remaining, namespace, name] = token.splitn(4, '/').collect::<Vec<_>>().try_into().ok()?;
        let (revision, remaining) = (revision.parse().ok()?, remaining.parse().ok()?);
        Some(Self { revision, remaining: Some(remaining), start: Key::new(namespace, name) })
    }
}
