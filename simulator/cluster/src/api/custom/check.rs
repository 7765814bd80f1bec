//! Validating a value against a schema, in the real server's words.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::{Schema, schema::ListType};
use crate::api::{json::join, problems::Problems};

impl Schema {
    /// A value that equals its `old` one passes, so that a stricter schema does not freeze existing objects.
    pub(super) fn check(&self, path: &str, value: &Value, old: Option<&Value>, problems: &mut Problems) {
        if old == Some(value) || (value.is_null() && self.nullable) || !self.check_type(path, value, problems) {
            return;
        }
        if !self.allowed.is_empty() {
            problems.one_of(path, value.clone(), &self.allowed);
        }
        let faults = match value {
            Value::Number(number) => self.number_faults(number.as_f64().unwrap_or_default()),
            Value::String(text) => self.text_faults(path, text, problems),
            Value::Array(items) => self.list_faults(path, items, problems),
            Value::Object(fields) => self.object_faults(path, fields, old, problems),
            Value::Null | Value::Bool(_) => Vec::new(),
        };
        for fault in faults {
            let shown = if value.is_object() || value.is_array() { type_name(value).into() } else { value.clone() };
            problems.invalid(path, shown, format_args!("{path} in body {fault}"));
        }
        self.check_combinations(path, value, problems);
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

    fn number_faults(&self, number: f64) -> Vec<String> {
        let or_equal = |exclusive| if exclusive { "" } else { "or equal to " };
        let too_low =
            self.minimum.filter(|minimum| number < *minimum || (self.exclusive_minimum && number == *minimum));
        let too_high =
            self.maximum.filter(|maximum| number > *maximum || (self.exclusive_maximum && number == *maximum));
        let overflows =
            self.format.as_deref() == Some("int32") && !(f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&number);
        let faults = [
            too_low.map(|minimum| format!("should be greater than {}{minimum}", or_equal(self.exclusive_minimum))),
            too_high.map(|maximum| format!("should be less than {}{maximum}", or_equal(self.exclusive_maximum))),
            self.multiple_of
                .filter(|step| (number / step).fract() != 0.0)
                .map(|step| format!("should be a multiple of {step}")),
            overflows.then(|| "must be of type integer with format int32".to_owned()),
        ];
        faults.into_iter().flatten().collect()
    }

    fn text_faults(&self, path: &str, text: &str, problems: &mut Problems) -> Vec<String> {
        let length = text.chars().count();
        if let Some(limit) = self.max_length.filter(|limit| length > *limit) {
            problems.too_long(path, limit);
        }
        if self.format.as_deref() == Some("date-time") && text.parse::<jiff::Timestamp>().is_err() {
            problems.wrong_type(path, text, format_args!("{path} in body must be of type date-time: {text:?}"));
        }
        let faults = [
            self.min_length
                .filter(|least| length < *least)
                .map(|least| format!("should be at least {least} chars long")),
            self.pattern
                .as_ref()
                .filter(|pattern| !pattern.0.is_match(text))
                .map(|pattern| format!("should match '{}'", pattern.0)),
        ];
        faults.into_iter().flatten().collect()
    }

    fn list_faults(&self, path: &str, items: &[Value], problems: &mut Problems) -> Vec<String> {
        if let Some(limit) = self.max_items.filter(|limit| items.len() > *limit) {
            problems.too_many(path, items.len(), limit);
        }
        let mut seen = BTreeSet::new();
        for (index, item) in items.iter().enumerate() {
            let path = format!("{path}[{index}]");
            if let Some(schema) = &self.items {
                schema.check(&path, item, None, problems);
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

pub(super) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
