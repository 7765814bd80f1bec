//! Edits of a MySQL option file, for pxc and ndb.
//!
//! ```text
//! edited file ─▶ decide ─▶ request ─▶ background task ─▶ the running servers
//!                  ▲                                            │
//!                  └───── applied, needs a restart, refused ────┘
//! ```
//!
//! The pods get the edited file only after the servers have answered. Their template changes only for a restart.

mod names;
mod options;
mod record;
pub mod sql;
mod task;

pub use options::{Change, Options, Request, Rules};
pub use record::{Decision, Hold, Record, decide};
pub use task::{Answer, Server, Tasks, Verdict};
