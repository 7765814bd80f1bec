//! A CRD's structural schema, and what it does to an object besides validating it: pruning, defaults, list merging.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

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
    default: Option<Value>,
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

    properties: BTreeMap<String, Schema>,
    additional_properties: Option<Additional>,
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
    preserves_unknown: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    is_resource: bool,
    #[serde(rename = "x-kubernetes-list-type")]
    pub(super) list_type: ListType,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub(super) list_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-map-type")]
    map_type: Option<String>,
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
enum Additional {
    Allowed(bool),
    Schema(Box<Schema>),
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(pub(super) Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl Schema {
    fn additional(&self) -> Option<&Schema> {
        match &self.additional_properties {
            Some(Additional::Schema(schema)) => Some(schema),
            _ => None,
        }
    }

    pub(super) fn field(&self, name: &str) -> Option<&Schema> {
        self.properties.get(name).or(self.additional())
    }

    /// Drops from a whole object the fields that are not declared, and nulls where none is allowed.
    pub(crate) fn prune_object(&self, object: &mut Value) {
        self.prune(object, true);
    }

    fn prune(&self, value: &mut Value, is_resource: bool) {
        let keeps_unknown =
            self.preserves_unknown || matches!(self.additional_properties, Some(Additional::Allowed(true)));
        match (value, &self.items) {
            (Value::Object(fields), _) => fields.retain(|name, value| match self.field(name) {
                _ if is_resource && RESERVED.contains(&name.as_str()) => true,
                Some(schema) => {
                    schema.prune(value, schema.is_resource);
                    schema.nullable || !value.is_null()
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

    pub(super) fn shape(&self) -> Shape {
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

    /// Checks the schema itself, as the server does when a CRD is written.
    pub(super) fn check_structure(&self, path: &str, problems: &mut Problems) {
        match self.type_.as_deref() {
            None if self.int_or_string || self.preserves_unknown => {}
            None => problems.required(format_args!("{path}.type"), "must not be empty for specified object fields"),
            Some("array") if self.items.is_none() => {
                problems.required(format_args!("{path}.items"), "must be specified")
            }
            Some(name) => {
                problems.one_of(
                    format_args!("{path}.type"),
                    name,
                    &["array", "boolean", "integer", "number", "object", "string"],
                );
            }
        }
        if let Some(default) = &self.default {
            self.check(&format!("{path}.default"), default, None, problems);
        }
        for key in &self.list_keys {
            let has_default = |item: &Schema| item.field(key).is_some_and(|field| field.default.is_some());
            if !self.items.as_ref().is_some_and(|item| item.required.contains(key) || has_default(item)) {
                let detail = "this property is in x-kubernetes-list-map-keys, so it must have a default \
                              or be a required property";
                problems.required(format_args!("{path}.items.properties[{key}].default"), detail);
            }
        }
        for (name, schema) in &self.properties {
            schema.check_structure(&format!("{path}.properties[{name}]"), problems);
        }
        for (field, schema) in [("items", self.items.as_deref()), ("additionalProperties", self.additional())] {
            if let Some(schema) = schema {
                schema.check_structure(&format!("{path}.{field}"), problems);
            }
        }
    }
}
