//! MySQL connections, quoting, password hashes and option files, for the pxc and ndb operators and their agents.

pub mod connection;
pub mod hash;
pub mod option_file;
pub mod quote;
