//! The forms in which one stored object can be shown: whole or as metadata, and an Event in either of its two APIs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::request::Request;
use crate::api::{ApiError, Kind, Object, Result, Store, json::JsonExt, kind};

const EVENTS_GROUP: &str = "events.k8s.io";
const EVENTS_VERSION: &str = "events.k8s.io/v1";

/// The fields of an Event that `events.k8s.io` renames: its name first, then that of the core API, which is stored.
const EVENT_FIELDS: [(&str, &str); 7] = [
    ("regarding", "involvedObject"),
    ("note", "message"),
    ("reportingController", "reportingComponent"),
    ("deprecatedSource", "source"),
    ("deprecatedFirstTimestamp", "firstTimestamp"),
    ("deprecatedLastTimestamp", "lastTimestamp"),
    ("deprecatedCount", "count"),
];

pub(super) struct View {
    pub(super) kind: Arc<Kind>,
    pub(super) is_events_api: bool,
    metadata_only: bool,
}

impl View {
    pub(super) fn resolve(request: &Request, store: &Store) -> Result<Self> {
        let path = &request.path;
        let is_events_api = path.group == EVENTS_GROUP && path.plural == "events";
        let kind = store.kinds().get(&kind::id(if is_events_api { "" } else { &path.group }, &path.plural));
        let kind = kind
            .filter(|kind| kind.resource.version == path.version && (kind.namespaced || path.namespace.is_empty()))
            .ok_or_else(|| {
                ApiError::not_served(format_args!("{} {}", kind::id(&path.group, &path.plural), path.version))
            })?;
        Ok(Self { kind: kind.clone(), is_events_api, metadata_only: request.metadata_only })
    }

    /// An object that has only its type and the given metadata. `suffix` is `List` for a list.
    pub(super) fn envelope(&self, suffix: &str, metadata: Value) -> Value {
        let resource = &self.kind.resource;
        let (api_version, kind) = match (self.metadata_only, self.is_events_api) {
            (true, _) => ("meta.k8s.io/v1", "PartialObjectMetadata"),
            (false, true) => (EVENTS_VERSION, "Event"),
            (false, false) => (resource.api_version.as_str(), resource.kind.as_str()),
        };
        let mut envelope = json!({ "apiVersion": api_version, "kind": format!("{kind}{suffix}") });
        envelope.set("metadata", metadata);
        envelope
    }

    /// Whether [`show`](Self::show) returns the stored object unchanged.
    pub(super) fn is_verbatim(&self) -> bool {
        !self.metadata_only && !self.is_events_api
    }

    pub(super) fn show(&self, object: &Object) -> Value {
        if self.metadata_only {
            return self.envelope("", object.json()["metadata"].clone());
        }
        let mut json = Value::clone(object.json());
        if !self.is_verbatim() {
            rename(&mut json, EVENT_FIELDS);
            json.set("apiVersion", EVENTS_VERSION);
        }
        json
    }

    /// Turns an object or a merging patch from a request into the stored form.
    pub(super) fn to_stored(&self, mut body: Value) -> Value {
        if self.is_events_api {
            rename(&mut body, EVENT_FIELDS.map(|(shown, stored)| (stored, shown)));
            if body["apiVersion"] == EVENTS_VERSION {
                body.set("apiVersion", "v1");
            }
        }
        body
    }

    pub(super) fn stored_field_selector(&self, selector: &str) -> String {
        let renames = EVENT_FIELDS.iter().filter(|_| self.is_events_api);
        let stored = |term: &str| {
            let renamed =
                renames.clone().find_map(|(shown, stored)| Some(format!("{stored}{}", term.strip_prefix(shown)?)));
            renamed.unwrap_or_else(|| term.to_owned())
        };
        selector.split(',').map(stored).collect::<Vec<_>>().join(",")
    }
}

fn rename(object: &mut Value, names: [(&str, &str); 7]) {
    let Value::Object(fields) = object else { return };
    for (new, old) in names {
        if let Some(value) = fields.remove(old) {
            fields.insert(new.to_owned(), value);
        }
    }
}
