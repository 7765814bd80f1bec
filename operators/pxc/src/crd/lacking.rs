//! The spec sections for features that this operator does not support. It reads only enough of them to validate them
//! and to report that they are unsupported.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::open;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[schemars(transform = open)]
pub(crate) struct Unread {}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = open)]
pub(crate) struct Switch {
    /// Whether it is asked for.
    pub enabled: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = open)]
pub(crate) struct UpgradeOptions {
    /// Anything but disabled or never is reported in the status.
    pub apply: String,
}
