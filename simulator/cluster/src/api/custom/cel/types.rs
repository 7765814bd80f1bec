//! The type that a rule sees for a schema, with the largest size that the API server reckons with.

use std::fmt;

use itertools::Itertools;

use super::tree::unescape;
use crate::api::{custom::Schema, limits::MAX_BODY_BYTES};

/// The longest string that fits in a request.
const MAX_TEXT: u64 = MAX_BODY_BYTES as u64 - 2;
/// A character of `maxLength` may take this many bytes.
const BYTES_PER_CHARACTER: u64 = 4;

#[derive(Clone, Debug)]
pub(super) struct Type<'a> {
    /// CEL's name, such as `int` or `list`. In a signature, a capital letter stands for any one type.
    pub(super) name: &'static str,
    /// The types of a list's items, a map's keys and values, or an optional value.
    pub(super) parameters: Vec<Type<'a>>,
    /// The most characters, items or entries that it can have.
    pub(super) size: u64,
    fields: Fields<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Fields<'a> {
    None,
    Declared(&'a Schema),
    /// Those of the schema, and the ones that every Kubernetes object has.
    OfResource(&'a Schema),
    OfMetadata,
}

impl<'a> Type<'a> {
    pub(super) fn named(name: &'static str) -> Self {
        Self::generic(name, [])
    }

    pub(super) fn generic(name: &'static str, parameters: impl Into<Vec<Self>>) -> Self {
        Self { name, parameters: parameters.into(), size: 1, fields: Fields::None }
    }

    pub(super) fn sized(self, size: u64) -> Self {
        Self { size, ..self }
    }

    pub(super) fn parts(&self) -> usize {
        1 + self.parameters.iter().map(Self::parts).sum::<usize>()
    }

    pub(super) fn is_dynamic(&self) -> bool {
        self.name == "dyn"
    }

    pub(super) fn parameter(&self, index: usize) -> Self {
        self.parameters.get(index).cloned().unwrap_or_else(|| Self::named("dyn").sized(self.size))
    }

    /// None for a value that rules cannot see, because it may be anything.
    pub(super) fn of(schema: &'a Schema, is_resource: bool) -> Option<Self> {
        let part = |part: &'a Schema| Self::of(part, part.is_resource);
        let bound = |declared: Option<usize>, bytes_each: u64| declared.map_or(MAX_TEXT / bytes_each, |it| it as u64);
        let longest_allowed = schema.allowed.iter().filter_map(|it| Some(it.as_str()?.len() as u64)).max();
        let text_size = schema.max_length.map(|it| (it as u64).saturating_mul(BYTES_PER_CHARACTER)).or(longest_allowed);
        let text = |name| Self::named(name).sized(text_size.unwrap_or(MAX_TEXT));
        if schema.int_or_string {
            return Some(text("dyn"));
        }
        Some(match (schema.type_.as_deref()?, schema.format.as_deref(), schema.additional()) {
            ("array", ..) => {
                let item = schema.items.as_deref()?;
                Self::generic("list", [part(item)?]).sized(bound(schema.max_items, least_bytes(item) + 1))
            }
            // The API server takes a key to be empty.
            ("object", _, Some(value)) => Self::generic("map", [Self::named("string").sized(0), part(value)?])
                .sized(bound(schema.max_properties, least_bytes(value) + 6)),
            ("object", ..) => {
                let fields = if is_resource { Fields::OfResource(schema) } else { Fields::Declared(schema) };
                Self { fields, ..Self::named("object").sized(0) }
            }
            ("string", Some("byte"), _) => Self::named("bytes").sized(bound(schema.max_length, 1)),
            ("string", Some("duration"), _) => Self::named("duration"),
            ("string", Some("date" | "date-time"), _) => Self::named("timestamp"),
            ("string", ..) => text("string"),
            ("integer", ..) => Self::named("int"),
            ("number", ..) => Self::named("double"),
            _ => Self::named("bool"),
        })
    }

    /// The type of a field of an object, or of an entry of a map.
    pub(super) fn field(&self, name: &str) -> Option<Self> {
        let declared = |schema: &'a Schema| {
            let field = schema.properties.get(&unescape(name))?;
            Self::of(field, field.is_resource)
        };
        let text = || Some(Self::named("string").sized(MAX_TEXT));
        match (self.fields, name) {
            (Fields::OfResource(_), "apiVersion" | "kind") | (Fields::OfMetadata, "name" | "generateName") => text(),
            (Fields::OfResource(_), "metadata") => Some(Self { fields: Fields::OfMetadata, ..self.clone() }),
            (Fields::OfResource(schema) | Fields::Declared(schema), _) => declared(schema),
            _ => matches!(self.name, "dyn" | "map").then(|| self.parameter(1)),
        }
    }

    /// The type of a value that may be of either, or None if no such value is allowed.
    pub(super) fn join(&self, other: &Self) -> Option<Self> {
        let can_be_null =
            |it: &Self| !matches!(it.name, "bool" | "bytes" | "double" | "int" | "list" | "map" | "string" | "uint");
        let size = self.size.max(other.size);
        let is_same_object = match (self.fields, other.fields) {
            (Fields::Declared(a) | Fields::OfResource(a), Fields::Declared(b) | Fields::OfResource(b)) => {
                std::ptr::eq(a, b)
            }
            _ => true,
        };
        match (self.name, other.name) {
            ("dyn", _) => Some(other.clone().sized(size)),
            (_, "dyn") => Some(self.clone().sized(size)),
            ("null_type", _) => can_be_null(other).then(|| other.clone()),
            (_, "null_type") => can_be_null(self).then(|| self.clone()),
            _ if self.name != other.name || !is_same_object => None,
            _ => {
                let parameters = self.parameters.iter().zip(&other.parameters).map(|(ours, theirs)| ours.join(theirs));
                Some(Self { parameters: parameters.collect::<Option<_>>()?, size, ..self.clone() })
            }
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.parameters[..] {
            [] => f.write_str(self.name),
            parameters => write!(f, "{}({})", self.name, parameters.iter().join(", ")),
        }
    }
}

/// The length of the shortest JSON that fits a schema.
pub(super) fn least_bytes(schema: &Schema) -> u64 {
    match (schema.type_.as_deref(), schema.format.as_deref()) {
        (Some("boolean"), _) => 4,
        (Some("string"), Some("duration")) => 3,
        (Some("string"), Some("date")) => 12,
        (Some("string"), Some("date-time")) => 21,
        (Some("object"), _) => {
            let needed =
                schema.properties.iter().filter(|(name, it)| schema.required.contains(name) && it.default.is_none());
            2 + needed.map(|(name, field)| name.len() as u64 + least_bytes(field) + 4).sum::<u64>()
        }
        (Some("string" | "array"), _) => 2,
        _ => 1,
    }
}
