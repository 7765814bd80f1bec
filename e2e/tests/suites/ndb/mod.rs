//! The NdbCluster operator, as the chart installs it, running real management nodes, data nodes and servers.
//!
//! The tests load `operators/ndb/examples/cluster.yaml`, which has two management nodes, two data nodes with PVCs, and
//! two servers. They replace its image with the one that `e2e/ndb-image` names. A test that starts a cluster runs
//! alone.

mod accounts;
pub(crate) mod changes;
pub(crate) mod database;
mod defaults;
mod deletion;
mod hardened;
mod life;
mod one_server;
mod passwords;
mod roll;
mod servers;
pub(crate) mod tables;
mod validation;
