//! A string type for passwords and other secrets.

use std::fmt;

use crate::text::{NoEntropy, random_text};

/// A secret string. Its `Debug` output hides the text, so that logs and errors cannot show it by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Password(String);

impl Password {
    /// Wraps `text`, exactly as it is.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Generates a password of 32 letters and digits.
    pub fn random() -> Result<Self, NoEntropy> {
        random_text(32).map(Self)
    }

    /// Returns the secret text.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Password(…)")
    }
}
