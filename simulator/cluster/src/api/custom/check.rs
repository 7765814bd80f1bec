//! Validating a value against a schema, in the real server's words.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    Schema, formats,
    schema::{Additional, ListType},
};
use crate::api::{
    json::{JsonExt, join},
    metadata,
    names::Syntax,
    problems::Problems,
};

impl Schema {
    /// A value that equals its `old` one passes, so that a stricter schema does not freeze existing objects.
    pub(crate) fn check(&self, path: &str, value: &Value, old: Option<&Value>, problems: &mut Problems) {
        let is_allowed_null = value.is_null() && self.nullable;
        if old == Some(value) || !(is_allowed_null || self.check_type(path, value, problems)) {
            return;
        }
        if !self.allowed.is_empty() {
            problems.one_of(path, value.clone(), &self.allowed);
        }
        let faults = match value {
            Value::Number(number) => self.number_faults(number.as_f64().unwrap_or_default(), number.as_i64()),
            Value::String(text) => self.text_faults(path, text, problems),
            Value::Array(items) => self.list_faults(path, items, old, problems),
            Value::Object(fields) => self.object_faults(path, fields, old, problems),
            Value::Null | Value::Bool(_) => Vec::new(),
        };
        for fault in faults {
            let shown = if value.is_object() || value.is_array() { type_name(value).into() } else { value.clone() };
            problems.invalid(path, shown, format_args!("{path} in body {fault}"));
        }
        if self.is_resource {
            check_resource(path, value, problems);
        }
        if !is_allowed_null {
            self.check_combinations(path, value, problems);
        }
    }

    fn check_type(&self, path: &str, value: &Value, problems: &mut Problems) -> bool {
        let actual = type_name(value);
        let expected = match self.type_.as_deref() {
            _ if self.int_or_string && !matches!(actual, "integer" | "string") => "integer,string",
            Some("number") if actual == "integer" => return true,
            Some(expected) if expected != actual && !self.int_or_string => expected,
            _ => return true,
        };
        problems.wrong_type(path, actual, format_args!("{path} in body must be of type {expected}: {actual:?}"));
        false
    }

    fn number_faults(&self, number: f64, whole: Option<i64>) -> Vec<String> {
        let or_equal = |exclusive| if exclusive { "" } else { "or equal to " };
        let too_low =
            self.minimum.filter(|minimum| number < *minimum || (self.exclusive_minimum && number == *minimum));
        let too_high =
            self.maximum.filter(|maximum| number > *maximum || (self.exclusive_maximum && number == *maximum));
        // The real server checks a whole number against the step without its fraction.
        let is_multiple = |step: f64| match (whole, number / step) {
            _ if step <= 0.0 => false,
            (Some(whole), _) => whole.checked_rem(step as i64) == Some(0),
            (None, times) => (times - times.round()).abs() <= times.abs() * 1e-9,
        };
        let faults = [
            too_low.map(|minimum| format!("should be greater than {}{minimum}", or_equal(self.exclusive_minimum))),
            too_high.map(|maximum| format!("should be less than {}{maximum}", or_equal(self.exclusive_maximum))),
            self.multiple_of.filter(|step| !is_multiple(*step)).map(|step| format!("should be a multiple of {step}")),
        ];
        faults.into_iter().flatten().collect()
    }

    fn text_faults(&self, path: &str, text: &str, problems: &mut Problems) -> Vec<String> {
        let length = text.chars().count();
        if let Some(limit) = self.max_length.filter(|limit| length > *limit) {
            problems.too_long(path, limit);
        }
        if let Some(format) = self.format.as_deref().filter(|format| !formats::fits(format, text)) {
            problems.wrong_type(path, text, format_args!("{path} in body must be of type {format}: {text:?}"));
        }
        let faults = [
            self.min_length
                .filter(|least| length < *least)
                .map(|least| format!("should be at least {least} chars long")),
            self.pattern
                .as_ref()
                .filter(|pattern| !pattern.regex.is_match(text))
                .map(|pattern| format!("should match '{}'", pattern.source)),
        ];
        faults.into_iter().flatten().collect()
    }

    fn list_faults(&self, path: &str, items: &[Value], old: Option<&Value>, problems: &mut Problems) -> Vec<String> {
        if let Some(limit) = self.max_items.filter(|limit| items.len() > *limit) {
            problems.too_many(path, items.len(), limit);
        }
        let mut seen = BTreeSet::new();
        for (index, item) in items.iter().enumerate() {
            let path = format!("{path}[{index}]");
            if let Some(schema) = &self.items {
                schema.check(&path, item, self.earlier_item(item, old), problems);
            }
            let identity = match self.list_type {
                ListType::Atomic => continue,
                ListType::Set => item.clone(),
                ListType::Map => self.list_keys.iter().map(|key| (key, item[key].clone())).collect(),
            };
            if !seen.insert(identity.to_string()) {
                problems.duplicate(path, identity);
            }
        }
        Vec::from_iter(
            self.min_items
                .filter(|least| items.len() < *least)
                .map(|least| format!("should have at least {least} items")),
        )
    }

    fn object_faults(
        &self,
        path: &str,
        fields: &Map<String, Value>,
        old: Option<&Value>,
        problems: &mut Problems,
    ) -> Vec<String> {
        if let Some(limit) = self.max_properties.filter(|limit| fields.len() > *limit) {
            problems.too_many(path, fields.len(), limit);
        }
        for name in self.required.iter().filter(|name| !fields.contains_key(*name)) {
            problems.required(join(path, name), "");
        }
        for (name, value) in fields {
            if let Some(schema) = self.field(name) {
                schema.check(&join(path, name), value, old.and_then(|old| old.get(name)), problems);
            } else if matches!(self.additional_properties, Some(Additional::Allowed(false))) {
                problems.invalid(path, name, format_args!("{path}.{name} in body is a forbidden property"));
            }
        }
        let too_few = self.min_properties.filter(|least| fields.len() < *least);
        Vec::from_iter(too_few.map(|least| format!("should have at least {least} properties")))
    }

    fn check_combinations(&self, path: &str, value: &Value, problems: &mut Problems) {
        let accepts = |schema: &&Schema| {
            let mut found = Problems::default();
            schema.check(path, value, None, &mut found);
            found.is_empty()
        };
        for schema in &self.all_of {
            schema.check(path, value, None, problems);
        }
        let broken = [
            (
                !self.any_of.is_empty() && self.any_of.iter().filter(accepts).count() == 0,
                "must validate at least one schema (anyOf)",
            ),
            (
                !self.one_of.is_empty() && self.one_of.iter().filter(accepts).count() != 1,
                "must validate one and only one schema (oneOf)",
            ),
            (self.not.as_deref().filter(accepts).is_some(), "must not validate the schema (not)"),
        ];
        for (_, rule) in broken.into_iter().filter(|(broken, _)| *broken) {
            problems.invalid(path, "", format_args!("{path:?} {rule}"));
        }
    }
}

/// Checks the fields that every Kubernetes object has, in one that is embedded in another.
fn check_resource(path: &str, object: &Value, problems: &mut Problems) {
    let [api_version, kind] = ["apiVersion", "kind"].map(|field| object[field].text());
    if api_version.is_empty() || api_version.matches('/').count() > 1 {
        problems.invalid(join(path, "apiVersion"), api_version, "must be a version, or a group and a version");
    }
    Syntax::ServiceName.check(join(path, "kind"), &kind.to_lowercase(), problems);
    let path = join(path, "metadata");
    match Option::<ObjectMeta>::deserialize(&object["metadata"]).map(Option::unwrap_or_default) {
        Ok(meta) => {
            Syntax::PathSegment.check(join(&path, "name"), meta.name.as_deref().unwrap_or_default(), problems);
            metadata::validate_labels_and_annotations(&path, &meta, problems);
        }
        Err(error) => problems.invalid(path, &object["metadata"], error),
    }
}

pub(super) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
