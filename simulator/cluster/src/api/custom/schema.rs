//! A CRD's structural schema, and what it does to an object besides validating it: pruning, defaults, list merging.

use std::{collections::BTreeMap, sync::OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::{cel, pattern::Pattern};
use crate::api::{
    fields::{ListKey, Shape},
    problems::Problems,
};

/// The fields at the root of an object that are the server's business, whatever the schema says.
const RESERVED: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Schema {
    #[serde(rename = "type")]
    pub(super) type_: Option<String>,
    pub(super) format: Option<String>,
    pub(super) nullable: bool,
    pub(super) default: Option<Value>,
    #[serde(rename = "enum")]
    pub(super) allowed: Vec<Value>,

    pub(super) minimum: Option<f64>,
    pub(super) maximum: Option<f64>,
    pub(super) exclusive_minimum: bool,
    pub(super) exclusive_maximum: bool,
    pub(super) multiple_of: Option<f64>,
    pub(super) min_length: Option<usize>,
    pub(super) max_length: Option<usize>,
    pub(super) pattern: Option<Pattern>,

    pub(super) items: Option<Box<Schema>>,
    pub(super) min_items: Option<usize>,
    pub(super) max_items: Option<usize>,

    pub(super) properties: BTreeMap<String, Schema>,
    pub(super) additional_properties: Option<Additional>,
    pub(super) required: Vec<String>,
    pub(super) min_properties: Option<usize>,
    pub(super) max_properties: Option<usize>,

    pub(super) all_of: Vec<Schema>,
    pub(super) any_of: Vec<Schema>,
    pub(super) one_of: Vec<Schema>,
    pub(super) not: Option<Box<Schema>>,

    #[serde(rename = "x-kubernetes-int-or-string")]
    pub(super) int_or_string: bool,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub(super) preserves_unknown: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    pub(super) is_resource: bool,
    #[serde(rename = "x-kubernetes-list-type")]
    pub(super) list_type: ListType,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub(super) list_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-map-type")]
    map_type: Option<String>,
    #[serde(rename = "x-kubernetes-validations")]
    pub(super) rules: Vec<cel::Rule>,
    #[serde(skip)]
    has_rules: OnceLock<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ListType {
    #[default]
    Atomic,
    Set,
    Map,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Additional {
    Allowed(bool),
    Schema(Box<Schema>),
}

impl Schema {
    pub(super) fn additional(&self) -> Option<&Schema> {
        match &self.additional_properties {
            Some(Additional::Schema(schema)) => Some(schema),
            _ => None,
        }
    }

    pub(super) fn field(&self, name: &str) -> Option<&Schema> {
        self.properties.get(name).or(self.additional())
    }

    /// The schemas of the value's parts, each with its step in a path.
    pub(super) fn parts(&self) -> impl Iterator<Item = (String, &Schema)> {
        let others = [("items", self.items.as_deref()), ("additionalProperties", self.additional())];
        let others = others.into_iter().filter_map(|(step, schema)| Some((step.to_owned(), schema?)));
        self.properties.iter().map(|(name, schema)| (format!("properties[{name}]"), schema)).chain(others)
    }

    /// Whether this schema or one below it has a CEL rule.
    pub(super) fn has_rules(&self) -> bool {
        *self.has_rules.get_or_init(|| !self.rules.is_empty() || self.parts().any(|(_, part)| part.has_rules()))
    }

    /// The item of `old` that `item` is a later version of. Only the keys of a list can tell.
    pub(super) fn earlier_item<'a>(&self, item: &Value, old: Option<&'a Value>) -> Option<&'a Value> {
        let items = old?.as_array().filter(|_| !self.list_keys.is_empty())?;
        items.iter().find(|old| self.list_keys.iter().all(|key| old[key] == item[key]))
    }

    /// The schema of the field that a path such as `.spec.size` or `.labels['a.b']` leads to.
    pub(super) fn at(&self, path: &str) -> Option<&Schema> {
        let (name, rest) = match path.strip_prefix("['") {
            _ if path.is_empty() => return Some(self),
            Some(quoted) => quoted.split_once("']")?,
            None => path.strip_prefix('.').map(|rest| rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())))?,
        };
        self.field(name)?.at(rest)
    }

    /// Drops from a whole object the fields that are not declared, and nulls where none is allowed.
    pub(crate) fn prune_object(&self, object: &mut Value) {
        self.prune(object, true);
    }

    fn prune(&self, value: &mut Value, is_resource: bool) {
        let keeps_unknown =
            self.preserves_unknown || matches!(self.additional_properties, Some(Additional::Allowed(_)));
        match (value, &self.items) {
            (Value::Object(fields), _) => fields.retain(|name, value| match self.field(name) {
                _ if is_resource && RESERVED.contains(&name.as_str()) => true,
                Some(schema) => {
                    schema.prune(value, schema.is_resource);
                    // A null that has a default is replaced by it later.
                    schema.nullable || !value.is_null() || schema.default.is_some()
                }
                None => keeps_unknown,
            }),
            (Value::Array(items), Some(schema)) => {
                items.iter_mut().for_each(|item| schema.prune(item, schema.is_resource))
            }
            _ => {}
        }
    }

    pub(super) fn fill_defaults(&self, value: &mut Value) {
        if let Some(default) = self.default.as_ref().filter(|_| value.is_null() && !self.nullable) {
            value.clone_from(default);
        }
        match (value, &self.items) {
            (Value::Object(fields), _) => {
                for (name, default) in
                    self.properties.iter().filter_map(|(name, schema)| Some((name, schema.default.as_ref()?)))
                {
                    fields.entry(name).or_insert_with(|| default.clone());
                }
                for (name, value) in fields {
                    if let Some(schema) = self.field(name) {
                        schema.fill_defaults(value);
                    }
                }
            }
            (Value::Array(items), Some(schema)) => items.iter_mut().for_each(|item| schema.fill_defaults(item)),
            _ => {}
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        match (&self.items, &self.list_type) {
            (Some(_), ListType::Atomic) => Shape::Atomic,
            (Some(_), ListType::Set) => Shape::Set,
            (Some(item), ListType::Map) => {
                let key = |field: &String| ListKey {
                    field: field.clone(),
                    default: item.field(field).and_then(|schema| schema.default.clone()),
                };
                Shape::Keyed { keys: self.list_keys.iter().map(key).collect(), item: Box::new(item.shape()) }
            }
            (None, _) if self.map_type.as_deref() == Some("atomic") => Shape::Atomic,
            (None, _) => Shape::Fields {
                named: self.properties.iter().map(|(name, schema)| (name.clone(), schema.shape())).collect(),
                others: Box::new(self.additional().map_or(Shape::Deduced, Self::shape)),
            },
        }
    }

    /// Checks that each default is a value that an object could hold, as the server does when a CRD is written.
    pub(super) fn check_defaults(&self, path: &str, problems: &mut Problems) {
        if let Some(default) = &self.default {
            let (path, mut pruned) = (format!("{path}.default"), default.clone());
            self.prune(&mut pruned, self.is_resource);
            if pruned != *default {
                problems.invalid(&path, default, "must not have unknown fields");
            }
            self.check(&path, default, None, problems);
            if problems.is_empty() {
                cel::check_value(self, &path, default, None, problems);
            }
        }
        for (step, part) in self.parts() {
            part.check_defaults(&format!("{path}.{step}"), problems);
        }
    }
}
