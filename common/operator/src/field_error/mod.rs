//! Validation errors in a user's manifest.

mod formats;
mod lenient;

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use lenient::Lenient;

/// An invalid field, and how to fix it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {remedy}")]
pub struct FieldError {
    field: String,
    remedy: String,
}

impl FieldError {
    /// Creates an error for `field`, which is a path such as `spec.roles[1].name`.
    pub fn new(field: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { field: field.into(), remedy: remedy.into() }
    }
}

/// Collects all errors in a spec, so that the user sees them at once.
#[derive(Default)]
pub struct FieldErrors(Vec<FieldError>);

impl FieldErrors {
    /// Records an error for `field` unless `holds` is true.
    pub fn require(&mut self, holds: bool, field: impl Into<String>, remedy: impl Into<String>) {
        if !holds {
            self.0.push(FieldError::new(field, remedy));
        }
    }

    /// Returns the value of `result`. If it is an error, records that for `field` and returns the default.
    pub fn unless_failed<T: Default>(&mut self, result: Result<T, impl Display>, field: &str) -> T {
        result.inspect_err(|error| self.require(false, field, error.to_string())).unwrap_or_default()
    }

    /// Requires a list of at most `limit` entries.
    pub fn at_most(&mut self, length: usize, limit: usize, field: &str) {
        self.require(length <= limit, field, format!("may have at most {limit} entries"));
    }

    /// Requires a valid Service name.
    pub fn service_name(&mut self, name: &str, field: impl Into<String>) {
        let remedy = "give a name of up to 63 lower-case letters, digits or inner dashes, starting with a letter";
        self.require(crate::names::is_service_name(name), field, remedy);
    }

    /// Returns the errors, or `checked` if there are none.
    pub fn or<T>(self, checked: T) -> Result<T, Vec<FieldError>> {
        if self.0.is_empty() { Ok(checked) } else { Err(self.0) }
    }
}

/// Decodes `value`, whose path is `root`. An error names the field that could not be decoded.
pub(crate) fn decode<T: DeserializeOwned>(root: &str, value: &Value) -> Result<T, FieldError> {
    // Tracking the path doubles the cost of decoding, so it is done only after a first attempt has failed.
    T::deserialize(value).or_else(|_| serde_path_to_error::deserialize(value)).map_err(|error| {
        let field = match error.path().to_string().as_str() {
            "." => root.to_owned(),
            path if path.starts_with('[') => format!("{root}{path}"),
            path => format!("{root}.{path}"),
        };
        // serde's message quotes the value, which would reveal a password.
        if field.to_lowercase().contains("password") {
            return FieldError::new(field, "has the wrong type; a value that looks like a number needs quotes");
        }
        FieldError::new(field, error.into_inner().to_string())
    })
}
