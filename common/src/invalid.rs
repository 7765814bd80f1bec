//! A mistake in a user's manifest.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// A field that is wrong, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {remedy}")]
pub struct Invalid {
    field: String,
    remedy: String,
}

impl Invalid {
    /// `field` is a path such as `spec.roles[1].name`.
    pub fn new(field: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { field: field.into(), remedy: remedy.into() }
    }
}

/// Decodes the value found at `root`, naming the field that does not fit.
pub(crate) fn decode<T: DeserializeOwned>(root: &str, value: &Value) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let field = match error.path().to_string().as_str() {
            "." => root.to_owned(),
            path => format!("{root}.{path}"),
        };
        // serde's message quotes the value.
        if field.to_lowercase().contains("password") {
            return Invalid::new(field, "has the wrong type; a value that looks like a number needs quotes");
        }
        Invalid::new(field, error.into_inner().to_string())
    })
}
