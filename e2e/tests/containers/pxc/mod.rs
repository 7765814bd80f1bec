//! Our HAProxy image against real database containers, and the node's agent with a real server, each run as its pod
//! would run it.
//!
//! `e2e/run` builds the images.
//!
//! Among other things, the tests check that a proxy refuses a node with a certificate from another CA, that commits are
//! flushed to disk, that MyISAM and Aria tables are refused, and that bad options leave the volume untouched.

mod client;
mod database;
mod failover;
mod lifecycle;
mod mariadb;
mod mysql;
mod node;
mod pod;
mod routing;
mod settings;
mod verification;
mod volumes;
