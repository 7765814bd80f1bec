//! The forms in which one stored object can be shown: whole, as metadata or as a table, and an Event in either of its
//! two APIs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    request::{Form, Operation, Request},
    table::{Attachment, Table},
};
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
    layout: Layout,
}

enum Layout {
    Whole,
    Metadata,
    /// Each object is a table of one row.
    Table(Table),
    /// Each object is a row, for [`View::finish_list`] to gather.
    Rows(Table),
}

impl View {
    pub(super) fn resolve(request: &Request, store: &Store) -> Result<Self> {
        let path = &request.path;
        let is_events_api = path.group == EVENTS_GROUP && path.plural == "events";
        let id = kind::id(if is_events_api { "" } else { &path.group }, &path.plural);
        let kind = store
            .kinds()
            .version(&id, &path.version)
            .filter(|kind| kind.namespaced || path.namespace.is_empty())
            .ok_or_else(|| {
                ApiError::not_served(format_args!("{} {}", kind::id(&path.group, &path.plural), path.version))
            })?;
        let layout = match request.form {
            Form::Whole => Layout::Whole,
            Form::Metadata => Layout::Metadata,
            Form::Table if request.operation == Operation::List => Layout::Rows(Table::new(request, kind, store)?),
            Form::Table => Layout::Table(Table::new(request, kind, store)?),
        };
        Ok(Self { kind: kind.clone(), is_events_api, layout })
    }

    /// An object that has only its type and the given metadata. `suffix` is `List` for a list.
    pub(super) fn envelope(&self, suffix: &str, metadata: Value) -> Value {
        let resource = &self.kind.resource;
        match &self.layout {
            Layout::Table(table) | Layout::Rows(table) => table.holding(metadata, json!([])),
            Layout::Metadata => partial(suffix, metadata),
            Layout::Whole if self.is_events_api => typed(EVENTS_VERSION, "Event", suffix, metadata),
            Layout::Whole => typed(&resource.api_version, &resource.kind, suffix, metadata),
        }
    }

    /// Whether [`show`](Self::show) returns the object unchanged.
    pub(super) fn is_verbatim(&self) -> bool {
        matches!(self.layout, Layout::Whole) && !self.is_events_api
    }

    pub(super) fn show(&self, stored: &Object) -> Value {
        let object = &self.kind.rules.as_read(stored);
        match &self.layout {
            _ if self.is_verbatim() => Value::clone(object.json()),
            Layout::Whole => self.whole(object),
            Layout::Metadata => partial("", object.json()["metadata"].clone()),
            Layout::Rows(table) => self.row(table, object),
            Layout::Table(table) => {
                let metadata = json!({ "resourceVersion": object.resource_version() });
                table.holding(metadata, vec![self.row(table, object)].into())
            }
        }
    }

    /// Gives its last touch to an envelope whose `items` are shown objects.
    pub(super) fn finish_list(&self, mut list: Value) -> Value {
        if matches!(self.layout, Layout::Rows(_)) {
            let rows = list.unset("items");
            list.set("rows", rows);
        }
        list
    }

    fn whole(&self, object: &Object) -> Value {
        let mut json = Value::clone(object.json());
        if self.is_events_api {
            rename(&mut json, EVENT_FIELDS);
            json.set("apiVersion", EVENTS_VERSION);
        }
        json
    }

    fn row(&self, table: &Table, object: &Object) -> Value {
        let attached = match table.attachment {
            Attachment::None => Value::Null,
            Attachment::Metadata => partial("", object.json()["metadata"].clone()),
            Attachment::Object => self.whole(object),
        };
        let mut row = json!({ "cells": table.cells(object.body()) });
        row.set("object", attached);
        row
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

fn typed(api_version: &str, kind: &str, suffix: &str, metadata: Value) -> Value {
    let mut envelope = json!({ "apiVersion": api_version, "kind": format!("{kind}{suffix}") });
    envelope.set("metadata", metadata);
    envelope
}

fn partial(suffix: &str, metadata: Value) -> Value {
    typed("meta.k8s.io/v1", "PartialObjectMetadata", suffix, metadata)
}

fn rename(object: &mut Value, names: [(&str, &str); 7]) {
    let Value::Object(fields) = object else { return };
    for (new, old) in names {
        if let Some(value) = fields.remove(old) {
            fields.insert(new.to_owned(), value);
        }
    }
}
