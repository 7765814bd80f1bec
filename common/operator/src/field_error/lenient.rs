//! A part of a spec whose mistakes must not make the rest unreadable.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use serde_json::Value;

use super::{FieldError, decode};

/// A `T`, or why it could not be decoded. An earlier CRD may have accepted a value that the current one refuses.
#[derive(Clone, Debug, PartialEq)]
pub struct Lenient<T>(Result<Box<T>, FieldError>);

impl<T> Lenient<T> {
    /// Returns the value, if it could be decoded.
    pub fn ok(&self) -> Option<&T> {
        self.0.as_deref().ok()
    }

    /// Returns the value, or the error of the field whose path is `field`.
    pub fn at(&self, field: &str) -> Result<&T, Vec<FieldError>> {
        self.0.as_deref().map_err(|error| vec![FieldError::new(format!("{field}{}", error.field), &error.remedy)])
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(decode("", &Value::deserialize(deserializer)?)))
    }
}

impl<T: Serialize> Serialize for Lenient<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.ok().serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Lenient<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}
