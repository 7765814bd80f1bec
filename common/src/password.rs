//! A text that must not be shown.

use std::fmt;

use ring::rand::{SystemRandom, generate};

/// A secret text, which logs and errors cannot show by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Password(String);

impl Password {
    /// Wraps `text`, exactly as it is.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// 128 random bits as hexadecimal digits, which need no quoting anywhere. None if the system has no random numbers.
    pub fn random() -> Option<Self> {
        let bytes: [u8; 16] = generate(&SystemRandom::new()).ok()?.expose();
        Some(Self(format!("{:032x}", u128::from_be_bytes(bytes))))
    }

    /// The text.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Password(…)")
    }
}
