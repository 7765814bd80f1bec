//! Field ownership and server-side apply.
//!
//! A [`Shape`] says how a value divides into fields. A `FieldSet` names some of them, and [`Managers`] holds one set
//! for each writer of an object, which clients see as `metadata.managedFields`.

mod managers;
mod merge;
mod set;
mod shape;

pub(crate) use managers::{Managers, Writer};
pub(crate) use merge::check_keys;
pub(crate) use shape::{ListKey, Shape};
