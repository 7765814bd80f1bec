//! What every Quorate operator process shares. This crate knows no operator.
//!
//! An operator implements [`Operator`] and hands it to [`main`]. Its `run` adds a [`reconcile::Reconciler`] for each kind
//! of resource to a [`Manager`]. A reconciler reads [`Stored`] resources and the [`Cache`]s that it has asked for, and
//! plans which [`child`] objects to write. The driver in [`reconcile`] does the rest.

pub mod agent_image;
mod cache;
pub mod certificates;
pub mod child;
pub mod conditions;
mod error;
mod field_error;
pub mod health;
pub mod hosting;
pub mod machines;
mod manager;
mod metrics;
pub mod names;
mod partial;
pub mod parts;
mod polls;
mod process;
pub mod quantity;
pub mod reconcile;
pub mod replacement;
mod runtime;
pub mod schema;
mod stored;
pub mod workload;
mod writer;

pub use cache::{Cache, Key, ReadFrom, References, SelectorCache};
pub use error::{Error, ResultExt};
pub use field_error::{FieldError, FieldErrors, Lenient};
pub use manager::{Controller, Manager, Waker, Watchable};
pub use metrics::{Readiness, Reading};
pub use partial::Partial;
pub use polls::{Polls, Questions};
pub use process::{Operator, Rendering, ServedKind, Takeover, main, neighbours_of_kind};
pub use quorate_manifest as manifest;
pub use runtime::{Clock, Runtime};
pub use stored::{CustomResource, Stored};
pub use writer::{NewEvent, Writer};
