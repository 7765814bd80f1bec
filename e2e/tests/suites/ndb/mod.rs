//! The NdbCluster operator, as the chart installs it, running real management nodes, data nodes and servers.

mod changes;
pub(crate) mod database;
mod hardened;
mod life;
mod passwords;
mod roll;
mod tables;
mod timing;
mod validation;
