//! The NdbCluster operator, as the chart installs it, running real management nodes, data nodes and servers.

mod changes;
pub(crate) mod database;
mod defaults;
mod deletion;
mod hardened;
mod life;
mod passwords;
mod roll;
pub(crate) mod tables;
mod timing;
mod validation;
