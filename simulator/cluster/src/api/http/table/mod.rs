//! The Table form, in which the server chooses the columns that `kubectl get` prints.

mod age;
mod built_in;
mod json_path;
mod pod;

use jiff::Timestamp;
use serde_json::{Value, json};

use self::json_path::JsonPath;
use super::request::Request;
use crate::{
    api::{ApiError, Kind, Result, Store, json::JsonExt},
    clock::Clock,
};

pub(super) struct Table {
    columns: Vec<Column>,
    pub(super) attachment: Attachment,
    clock: Clock,
}

/// How much of its object a row carries.
#[derive(Clone, Copy)]
pub(super) enum Attachment {
    None,
    Metadata,
    Object,
}

struct Column {
    name: String,
    type_: String,
    format: String,
    description: String,
    /// Only `-o wide` shows a column whose priority is above 0.
    priority: i64,
    source: Source,
}

enum Source {
    Computed(fn(&Row) -> String),
    /// `None` for a path that cannot be read, which leaves the column blank.
    Path(Option<JsonPath>),
}

/// What a cell is computed from.
struct Row<'a> {
    object: &'a Value,
    now: Timestamp,
}

impl Table {
    pub(super) fn new(request: &Request, kind: &Kind, store: &Store) -> Result<Self> {
        let attachment = match request.option("includeObject") {
            "None" => Attachment::None,
            "" | "Metadata" => Attachment::Metadata,
            "Object" => Attachment::Object,
            other => {
                let message = format!("invalid includeObject: {other:?}; use None, Metadata or Object");
                return Err(ApiError::bad_request(message));
            }
        };
        let columns = match store.definition(kind) {
            Some(definition) => match definition.version()["additionalPrinterColumns"].items() {
                [] => vec![Column::name(), Column::age()],
                declared => [Column::name()].into_iter().chain(declared.iter().map(Column::declared)).collect(),
            },
            None => built_in::columns(&kind.id),
        };
        Ok(Self { columns, attachment, clock: store.clock })
    }

    pub(super) fn cells(&self, object: &Value) -> Value {
        let row = Row { object, now: self.clock.now() };
        self.columns.iter().map(|column| column.cell(&row)).collect()
    }

    pub(super) fn holding(&self, metadata: Value, rows: Value) -> Value {
        let definitions = self.columns.iter().map(|Column { name, type_, format, description, priority, .. }| {
            json!({ "name": name, "type": type_, "format": format, "description": description, "priority": priority })
        });
        let mut table = json!({ "apiVersion": "meta.k8s.io/v1", "kind": "Table" });
        table.set("metadata", metadata);
        table.set("columnDefinitions", definitions.collect::<Value>());
        table.set("rows", rows);
        table
    }
}

impl Column {
    fn new(name: &str, cell: fn(&Row) -> String) -> Self {
        Self {
            name: name.to_owned(),
            type_: "string".to_owned(),
            format: String::new(),
            description: String::new(),
            priority: 0,
            source: Source::Computed(cell),
        }
    }

    fn wide(name: &str, cell: fn(&Row) -> String) -> Self {
        Self { priority: 1, ..Self::new(name, cell) }
    }

    /// The format tells kubectl where to put the kind, when it lists several.
    fn name() -> Self {
        Self { format: "name".to_owned(), ..Self::new("Name", |row| row.text("/metadata/name")) }
    }

    fn age() -> Self {
        Self::new("Age", |row| row.age(row.at("/metadata/creationTimestamp")))
    }

    /// One of a CRD's `additionalPrinterColumns`.
    fn declared(column: &Value) -> Self {
        let text = |field: &str| column[field].text().to_owned();
        Self {
            name: text("name"),
            type_: text("type"),
            format: text("format"),
            description: text("description"),
            priority: column["priority"].as_i64().unwrap_or(0),
            source: Source::Path(JsonPath::parse(column["jsonPath"].text())),
        }
    }

    fn cell(&self, row: &Row) -> Value {
        let value = match &self.source {
            Source::Computed(cell) => return cell(row).into(),
            Source::Path(path) => path.as_ref().and_then(|path| path.first(row.object)).unwrap_or(&Value::Null),
        };
        match (self.type_.as_str(), value) {
            (_, Value::Null) => Value::Null,
            ("string", _) => plain(value).into(),
            ("date", Value::String(_)) => row.age(value).into(),
            ("integer", Value::Number(number)) => number.as_i64().or(number.as_f64().map(|it| it as i64)).into(),
            ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => value.clone(),
            _ => Value::Null,
        }
    }
}

impl Row<'_> {
    fn at(&self, pointer: &str) -> &Value {
        self.object.pointer(pointer).unwrap_or(&Value::Null)
    }

    fn text(&self, pointer: &str) -> String {
        plain(self.at(pointer))
    }

    fn or(&self, pointer: &str, absent: &str) -> String {
        Some(self.text(pointer)).filter(|text| !text.is_empty()).unwrap_or_else(|| absent.to_owned())
    }

    fn count(&self, pointer: &str) -> String {
        self.or(pointer, "0")
    }

    /// What `show` makes of each item of a list, with commas between.
    fn each(&self, pointer: &str, show: impl Fn(&Value) -> String) -> String {
        self.at(pointer).items().iter().map(show).collect::<Vec<_>>().join(",")
    }

    fn is_terminating(&self) -> bool {
        self.at("/metadata/deletionTimestamp").is_string()
    }

    fn age(&self, since: &Value) -> String {
        age::between(since, self.now)
    }
}

/// A string without its quotes, nothing for null, and JSON for the rest.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn or_none(text: String) -> String {
    if text.is_empty() { "<none>".to_owned() } else { text }
}

/// Whether an object's condition of this type is true.
fn holds(row: &Row, type_: &str) -> bool {
    row.at("/status/conditions").items().iter().any(|it| it["type"] == type_ && it["status"] == "True")
}
