//! How large and how deep a request may be.

/// How many maps and lists may lie inside one another. With `managedFields` and a list around it, an object this deep
/// stays within the 128 levels that a Rust client can parse.
pub(crate) const MAX_DEPTH: usize = 100;
