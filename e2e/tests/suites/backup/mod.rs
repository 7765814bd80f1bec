//! Backups and restores of each engine, in SeaweedFS's S3 server, while a client writes.

mod galera;
mod ndb;
mod postgres;
pub(crate) mod requests;
mod rsm;
pub(crate) mod storage;
