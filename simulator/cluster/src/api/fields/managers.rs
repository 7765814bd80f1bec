//! Who owns which fields of an object, and how updates and applies change that.

use std::sync::Arc;

use http::StatusCode;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Shape,
    merge::{merge, prune},
    set::{Difference, FieldSet},
};
use crate::api::{ApiError, Part, Result, json::JsonExt};

pub(crate) struct Writer<'a> {
    pub(crate) manager: &'a str,
    pub(crate) part: Part,
    pub(crate) time: Time,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Managers(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    id: Id,
    time: Option<Time>,
    /// Shared between the versions of an object, most of which leave it alone.
    fields: Arc<FieldSet>,
}

/// One name is several managers if it writes in several ways.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Id {
    manager: String,
    operation: Operation,
    part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Operation {
    Apply,
    Update,
}

impl Writer<'_> {
    fn id(&self, operation: Operation) -> Id {
        Id { manager: self.manager.to_owned(), operation, part: self.part }
    }
}

impl Managers {
    /// The `managedFields` of a request, if they are meant to replace the stored ones. An empty list clears them,
    /// as does a list of one empty entry.
    pub(crate) fn from_request(sent: &Value) -> Option<Self> {
        match sent.as_array()?.as_slice() {
            [only] if *only == json!({}) => Some(Self::default()),
            entries => entries.iter().map(Entry::from_json).collect::<Option<_>>().map(Self),
        }
    }

    /// The `managedFields` of an object, unless it has none.
    pub(crate) fn entries<'a>(&'a self, api_version: &'a str) -> Option<Vec<impl Serialize + 'a>> {
        (!self.0.is_empty()).then(|| self.0.iter().map(|entry| entry.shown(api_version)).collect())
    }

    /// Equality apart from the times, which alone do not make a write worth storing.
    pub(crate) fn same_ownership(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().all(|entry| other.fields_of(&entry.id) == Some(&entry.fields))
    }

    /// An update takes over every field that it changes, without asking.
    pub(crate) fn record_update(&mut self, writer: &Writer, old: &Value, new: &Value, shape: &Shape) {
        let Difference { changed, removed } = Difference::between(old, new, shape);
        let mut fields = changed.ownable();
        self.release(&removed);
        self.release(&fields);
        if !fields.is_empty() {
            let id = writer.id(Operation::Update);
            fields.add(self.fields_of(&id).unwrap_or(&FieldSet::default()));
            self.assign(id, fields, writer);
        }
    }

    /// Returns `live` with the writer's new intent in place of its last one.
    pub(crate) fn apply(
        &mut self,
        writer: &Writer,
        live: &Value,
        intent: &Value,
        shape: &Shape,
        force: bool,
    ) -> Result<Value> {
        let id = writer.id(Operation::Apply);
        let applied = FieldSet::applied(intent, shape);
        let mut merged = merge(live, intent, shape);
        if let Some(before) = self.fields_of(&id) {
            let mut wanted = applied.clone();
            self.others(&id).for_each(|other| wanted.add(&other.fields));
            prune(&mut merged, shape, before, &wanted);
        }
        let Difference { changed, removed } = Difference::between(live, &merged, shape);
        if !force {
            self.check_conflicts(&id, &changed, live["apiVersion"].text())?;
        }
        self.release(&removed);
        self.release(&changed);
        self.assign(id, applied.ownable(), writer);
        Ok(merged)
    }

    fn fields_of(&self, id: &Id) -> Option<&FieldSet> {
        self.0.iter().find(|entry| entry.id == *id).map(|entry| entry.fields.as_ref())
    }

    fn others(&self, id: &Id) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.id != *id)
    }

    fn release(&mut self, fields: &FieldSet) {
        for entry in self.0.iter_mut().filter(|entry| entry.fields.overlaps(fields)) {
            Arc::make_mut(&mut entry.fields).subtract(fields);
        }
        self.0.retain(|entry| !entry.fields.is_empty());
    }

    fn assign(&mut self, id: Id, fields: FieldSet, writer: &Writer) {
        self.0.retain(|entry| entry.id != id);
        if !fields.is_empty() {
            self.0.push(Entry { id, time: Some(writer.time.clone()), fields: Arc::new(fields) });
        }
        self.0.sort_by_key(|entry| (entry.id.operation, entry.time.clone(), entry.id.manager.clone()));
    }

    fn check_conflicts(&self, id: &Id, changed: &FieldSet, api_version: &str) -> Result<()> {
        let (mut causes, mut lines) = (Vec::new(), Vec::new());
        for other in self.others(id) {
            let (owner, paths) = (other.id.describe(api_version), other.fields.shared_paths(changed));
            lines.extend((!paths.is_empty()).then(|| format!("conflicts with {owner}:")));
            for path in paths {
                lines.push(format!("- {path}"));
                let message = format!("conflict with {owner}");
                causes.push(json!({ "reason": "FieldManagerConflict", "message": message, "field": path }));
            }
        }
        let message = match causes.as_slice() {
            [] => return Ok(()),
            [only] => format!("Apply failed with 1 conflict: {}: {}", only["message"].text(), only["field"].text()),
            _ => format!("Apply failed with {} conflicts: {}", causes.len(), lines.join("\n")),
        };
        Err(ApiError::new(StatusCode::CONFLICT, "Conflict", message).with_details(json!({ "causes": causes })))
    }
}

impl Id {
    fn describe(&self, api_version: &str) -> String {
        let part = self.part.subresource().map(|name| format!(" with subresource {name:?}")).unwrap_or_default();
        match self.operation {
            Operation::Apply => format!("{:?}{part}", self.manager),
            Operation::Update => format!("{:?}{part} using {api_version}", self.manager),
        }
    }
}

impl Entry {
    fn shown<'a>(&'a self, api_version: &'a str) -> impl Serialize + 'a {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Shown<'a> {
            api_version: &'a str,
            fields_type: &'a str,
            fields_v1: &'a FieldSet,
            manager: &'a str,
            operation: Operation,
            #[serde(skip_serializing_if = "Option::is_none")]
            subresource: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            time: Option<&'a Time>,
        }

        let Id { manager, operation, part } = &self.id;
        Shown {
            api_version,
            fields_type: "FieldsV1",
            fields_v1: &self.fields,
            manager,
            operation: *operation,
            subresource: part.subresource(),
            time: self.time.as_ref(),
        }
    }

    fn from_json(json: &Value) -> Option<Self> {
        let id = Id {
            manager: json["manager"].text().to_owned(),
            operation: Operation::deserialize(&json["operation"]).ok()?,
            part: [Part::Status, Part::Scale]
                .into_iter()
                .find(|part| part.subresource() == json["subresource"].as_str())
                .unwrap_or(Part::Main),
        };
        let fields = FieldSet { member: false, ..FieldSet::from_json(&json["fieldsV1"]) };
        Some(Self { id, time: Time::deserialize(&json["time"]).ok(), fields: Arc::new(fields) })
    }
}
