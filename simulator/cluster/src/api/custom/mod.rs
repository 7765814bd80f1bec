//! Custom resources: the definitions that add kinds to the server, and the schemas that govern their objects.

mod cel;
mod check;
mod definition;
mod schema;

pub(super) use definition::{Definition, definition_kind};
pub(super) use schema::Schema;
