//! A value of an object as a rule sees it.

use std::{collections::HashMap, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::core::cel::cel::{
    Value,
    objects::{Key, Map, OptionalValue},
};
use serde_json::Value as Json;

use super::{evaluate::library, reach::Reach};
use crate::api::custom::{Schema, formats, schema::ListType};

/// Converts values, and remembers the lists among them whose order means nothing.
#[derive(Default)]
pub(super) struct Values {
    unordered: Vec<Arc<Vec<Value>>>,
}

impl Values {
    pub(super) fn convert(&mut self, json: &Json, schema: Option<&Schema>, reach: &Reach) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(it) => Value::Bool(*it),
            Json::Number(number) => match number.as_i64() {
                Some(whole) if schema.is_none_or(|it| it.type_.as_deref() != Some("number")) => Value::Int(whole),
                _ => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => {
                let formatted = schema.and_then(|it| formatted(it.format.as_deref()?, text));
                formatted.unwrap_or_else(|| text.as_str().into())
            }
            Json::Array(items) => {
                let of_items = schema.and_then(|it| it.items.as_deref());
                let list = Arc::new(Vec::from_iter(items.iter().map(|item| self.convert(item, of_items, reach))));
                if schema.is_some_and(|it| !matches!(it.list_type, ListType::Atomic)) {
                    self.unordered.push(list.clone());
                }
                Value::List(list)
            }
            // To a rule, a field that is null is absent.
            Json::Object(fields) => {
                map(fields.iter().filter(|(_, field)| !field.is_null()).filter_map(|(name, field)| {
                    let value = self.convert(field, schema.and_then(|it| it.field(name)), reach.field(name)?);
                    Some((Key::from(name.as_str()), value))
                }))
            }
        }
    }

    pub(super) fn are_equal(&self, left: &Value, right: &Value) -> bool {
        match (left, right, as_optional(left).zip(as_optional(right))) {
            (Value::List(left), Value::List(right), _) if left.len() != right.len() => false,
            (Value::List(left), Value::List(right), _) if self.unordered.iter().any(|it| Arc::ptr_eq(it, left)) => {
                right.iter().all(|item| left.iter().any(|other| self.are_equal(other, item)))
            }
            (Value::List(left), Value::List(right), _) => {
                left.iter().zip(right.iter()).all(|(a, b)| self.are_equal(a, b))
            }
            (Value::Map(left), Value::Map(right), _) => {
                let has_equal =
                    |(key, value)| right.map.get::<Key>(key).is_some_and(|other| self.are_equal(value, other));
                left.map.len() == right.map.len() && left.map.iter().all(has_equal)
            }
            (.., Some((Some(left), Some(right)))) => self.are_equal(left, right),
            _ => left == right,
        }
    }
}

fn formatted(format: &str, text: &str) -> Option<Value> {
    match format {
        "byte" => Some(Value::Bytes(BASE64_STANDARD.decode(text).ok()?.into())),
        "date" => library("timestamp", &[format!("{text}T00:00:00Z").into()]).ok(),
        "date-time" => library("timestamp", &[text.into()]).ok(),
        "duration" => {
            let (length, is_negative) = formats::duration(text)?;
            library("duration", &[format!("{}{}ns", if is_negative { "-" } else { "" }, length.as_nanos()).into()]).ok()
        }
        _ => None,
    }
}

pub(super) fn map(entries: impl IntoIterator<Item = (Key, Value)>) -> Value {
    Value::Map(Map { map: Arc::new(HashMap::from_iter(entries)) })
}

pub(super) fn optional(value: Option<Value>) -> Value {
    Value::Opaque(Arc::new(value.map_or_else(OptionalValue::none, OptionalValue::of)))
}

/// What an optional value holds. None for any other value.
pub(super) fn as_optional(value: &Value) -> Option<Option<&Value>> {
    let Value::Opaque(opaque) = value else { return None };
    opaque.downcast_ref::<OptionalValue>().map(OptionalValue::value)
}

pub(super) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "bool",
        Value::Bytes(_) => "bytes",
        Value::Duration(_) => "duration",
        Value::Float(_) => "double",
        Value::Int(_) => "int",
        Value::List(_) => "list",
        Value::Map(_) => "map",
        Value::Null => "null_type",
        Value::String(_) => "string",
        Value::Timestamp(_) => "timestamp",
        Value::UInt(_) => "uint",
        Value::Function(..) | Value::Opaque(_) => "dyn",
    }
}
