//! Custom resources: the definitions that add kinds to the server, and the schemas that govern their objects.

mod cel;
mod check;
mod compiled;
mod decode;
mod definition;
mod formats;
mod objects;
mod pattern;
mod schema;
mod structure;
mod validation;

pub(super) use decode::decode_definition;
pub(super) use definition::{Definition, definition_kind};
pub(super) use schema::Schema;
