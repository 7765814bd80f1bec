//! What the agents need to take and restore backups. Nothing in this crate knows Kubernetes or a database engine.
//!
//! ```text
//! database pod ── transfer ──▶ Job ── chunks, then a manifest ──▶ storage
//! database pod ◀── transfer ── Job ◀── scratch volume ◀── Job ◀── storage
//! ```
//!
//! An operator describes a Job's work as a [`Task`], and reads its [`Outcome`]. In the Job, [`job::run`] does all that
//! is the same for every engine, and leaves the rest to a [`job::Engine`].

mod attempt;
mod chunks;
pub mod directory;
mod failure;
pub mod job;
mod keys;
pub mod logs;
mod manifest;
mod place;
mod storage;
mod stored;
mod task;
#[cfg(test)]
mod tests;
pub mod tool;
pub mod transfer;

pub use attempt::Attempt;
pub use chunks::Upload;
pub use failure::{Failure, OrFail, Reason};
pub use manifest::{EngineVersion, Summary};
pub use place::{Mount, Place, Service};
pub use storage::{Folder, Mounts};
pub use stored::StoredCopy;
pub use task::{Collection, Outcome, Prune, Replay, RestoredTo, Source, Task};
