//! What every Quorate operator process shares. This crate knows no operator.
//!
//! An operator implements [`Operator`] and hands it to [`main`]. Its `run` builds a [`Controller`], asks it for a
//! [`Cache`] of each kind it watches, and reconciles [`Stored`] resources by writing [`child`] objects, conditions and
//! events through a [`Writer`].

pub mod agent_image;
mod cache;
pub mod certificates;
pub mod child;
mod clock;
pub mod conditions;
mod controller;
pub mod env;
mod error;
pub mod files;
pub mod http;
mod invalid;
pub mod manifest;
mod metrics;
pub mod names;
pub mod option_file;
mod outline;
mod password;
mod polls;
mod process;
pub mod quantity;
mod references;
mod refusals;
mod runtime;
pub mod schema;
mod stored;
mod surroundings;
mod writer;

pub use cache::{Cache, Key};
pub use clock::Clock;
pub use controller::{Controller, Waker, Watchable};
pub use error::{Error, Tried};
pub use invalid::{Invalid, Mistakes};
pub use metrics::Readiness;
pub use outline::Outline;
pub use password::Password;
pub use polls::{Polls, Questions};
pub use process::{Operator, main, terminated};
pub use references::{ReadFrom, References};
pub use refusals::Refusals;
pub use runtime::Runtime;
pub use stored::{CustomResource, Stored};
pub use surroundings::Surroundings;
pub use writer::{Notice, Writer};
