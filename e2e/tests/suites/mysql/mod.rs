//! A client of the MySQL protocol, for the suites of pxc and ndb.

pub(crate) mod accounts;
mod client;
pub(crate) mod options;
mod sql;

pub(crate) use client::{Client, Seen};
pub(crate) use sql::{ACCESS_DENIED, COMMAND_DENIED, Login};
