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

/// Collects all that is wrong with a spec, so that one look tells the user everything.
#[derive(Default)]
pub struct Mistakes(Vec<Invalid>);

impl Mistakes {
    /// Notes a mistake in `field` unless the rule `holds`.
    pub fn require(&mut self, holds: bool, field: impl Into<String>, remedy: impl Into<String>) {
        if !holds {
            self.0.push(Invalid::new(field, remedy));
        }
    }

    /// Requires a list of at most `limit` entries.
    pub fn at_most(&mut self, length: usize, limit: usize, field: &str) {
        self.require(length <= limit, field, format!("may have at most {limit} entries"));
    }

    /// Requires a name that a Service may have.
    pub fn service_name(&mut self, name: &str, field: impl Into<String>) {
        let remedy = "give a name of up to 63 lower-case letters, digits or inner dashes, starting with a letter";
        self.require(crate::names::is_service_name(name), field, remedy);
    }

    /// The mistakes, or `checked` if there are none.
    pub fn or<T>(self, checked: T) -> Result<T, Vec<Invalid>> {
        if self.0.is_empty() { Ok(checked) } else { Err(self.0) }
    }
}

/// Decodes the value found at `root`, naming the field that does not fit.
pub(crate) fn decode<T: DeserializeOwned>(root: &str, value: &Value) -> Result<T, Invalid> {
    // Keeping track of the path doubles the cost, so it is left to a second try.
    T::deserialize(value).or_else(|_| serde_path_to_error::deserialize(value)).map_err(|error| {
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
