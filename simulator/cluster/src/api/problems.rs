//! The faults that validation finds in an object, gathered into one 422 reply.

use std::fmt::Display;

use http::StatusCode;
use kube::core::{ApiResource, GroupVersionKind};
use serde::Serialize;
use serde_json::{Value, json};

use super::{ApiError, Result, json::JsonExt};

#[derive(Debug, Default)]
pub(crate) struct Problems(Vec<Cause>);

#[derive(Clone, Debug, Serialize)]
struct Cause {
    reason: &'static str,
    message: String,
    field: String,
}

impl Problems {
    fn add(&mut self, field: impl Display, reason: &'static str, summary: impl Display, detail: impl Display) {
        let detail = detail.to_string();
        let message = if detail.is_empty() { summary.to_string() } else { format!("{summary}: {detail}") };
        self.0.push(Cause { reason, message, field: field.to_string() });
    }

    pub(crate) fn include(&mut self, others: &Self) {
        self.0.extend(others.0.iter().cloned());
    }

    pub(crate) fn required(&mut self, field: impl Display, detail: impl Display) {
        self.add(field, "FieldValueRequired", "Required value", detail);
    }

    pub(crate) fn invalid(&mut self, field: impl Display, value: impl Serialize, detail: impl Display) {
        self.add(field, "FieldValueInvalid", format_args!("Invalid value: {}", show(value)), detail);
    }

    pub(crate) fn wrong_type(&mut self, field: impl Display, value: impl Serialize, detail: impl Display) {
        self.add(field, "FieldValueTypeInvalid", format_args!("Invalid value: {}", show(value)), detail);
    }

    pub(crate) fn forbidden(&mut self, field: impl Display, detail: impl Display) {
        self.add(field, "FieldValueForbidden", "Forbidden", detail);
    }

    pub(crate) fn duplicate(&mut self, field: impl Display, value: impl Serialize) {
        self.add(field, "FieldValueDuplicate", "Duplicate value", show(value));
    }

    pub(crate) fn not_found(&mut self, field: impl Display, value: impl Serialize) {
        self.add(field, "FieldValueNotFound", "Not found", show(value));
    }

    pub(crate) fn too_long(&mut self, field: impl Display, limit: usize) {
        self.add(field, "FieldValueTooLong", "Too long", format_args!("may not be more than {limit} bytes"));
    }

    pub(crate) fn too_many(&mut self, field: impl Display, count: usize, limit: usize) {
        let detail = format!("must have at most {limit} items");
        self.add(field, "FieldValueTooMany", format_args!("Too many: {count}"), detail);
    }

    /// Requires `value` to be among `supported`.
    pub(crate) fn one_of<T: Serialize + PartialEq>(&mut self, field: impl Display, value: T, supported: &[T]) {
        if !supported.contains(&value) {
            let supported = supported.iter().map(show).collect::<Vec<_>>().join(", ");
            let summary = format!("Unsupported value: {}", show(value));
            self.add(field, "FieldValueNotSupported", summary, format_args!("supported values: {supported}"));
        }
    }

    pub(crate) fn not_negative(&mut self, field: impl Display, value: Option<impl Into<i64>>) {
        if let Some(value) = value.map(Into::into).filter(|value| *value < 0) {
            self.invalid(field, value, "must be greater than or equal to 0");
        }
    }

    pub(crate) fn port(&mut self, field: impl Display, port: i32) {
        if !(1..=65535).contains(&port) {
            self.invalid(field, port, "must be between 1 and 65535, inclusive");
        }
    }

    pub(crate) fn immutable(&mut self, field: impl Display, new: &Value, old: &Value) {
        if new != old {
            self.invalid(field, new, "field is immutable");
        }
    }

    /// Whether a value is missing, or not of the type or size that CEL rules may count on.
    pub(crate) fn blocks_rules(&self) -> bool {
        self.0
            .iter()
            .any(|cause| !matches!(cause.reason, "FieldValueInvalid" | "FieldValueDuplicate" | "FieldValueForbidden"))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For faults in a request's options. `kind` is their type, such as `ListOptions`.
    pub(crate) fn into_options_result(self, kind: &str) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.into_result(&ApiResource::from_gvk(&GroupVersionKind::gvk("meta.k8s.io", "v1", kind)), "")
    }

    pub(crate) fn into_result(self, resource: &ApiResource, name: &str) -> Result<()> {
        let listed: Vec<_> = self.0.iter().map(|cause| format!("{}: {}", cause.field, cause.message)).collect();
        let listed = match listed.as_slice() {
            [] => return Ok(()),
            [one] => one.clone(),
            several => format!("[{}]", several.join(", ")),
        };
        let ApiResource { group, kind, .. } = resource;
        let dot = if group.is_empty() { "" } else { "." };
        let message = format!("{kind}{dot}{group} {name:?} is invalid: {listed}");
        let mut details = json!({ "name": name, "kind": kind, "causes": self.0 });
        details.set("group", (!group.is_empty()).then_some(group.as_str()));
        Err(ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "Invalid", message).with_details(details))
    }
}

fn show(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default()
}
