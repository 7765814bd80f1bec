//! The operator's side of backups, for any database engine. The operator never touches storage; its Jobs do.
//!
//! Three controllers work together, and each writes only the status of its own kind:
//!
//! - That of the cluster calls [`cluster::plan`]. It lets one Backup or Restore hold the cluster at a time, commits a
//!   Restore, and looks after schedules, retention and the collector of logs.
//! - [`Backups`] takes, verifies and deletes a backup.
//! - [`Restores`] checks and stages a restore, and has the staged copy brought into the cluster.
//!
//! An operator describes its resources and pods by implementing [`Database`].

mod backups;
pub mod cluster;
pub mod crd;
mod cron;
mod database;
mod jobs;
mod keys;
pub mod pods;
mod restores;
mod surroundings;

pub use backups::Backups;
pub use database::{ClusterView, Database, Installer, MemberVolume, Staging, Target};
pub use restores::{ONE_SOURCE, Restores};
