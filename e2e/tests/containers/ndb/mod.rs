//! The client of the management protocol against a real `ndb_mgmd`.
//!
//! `QUORATE_E2E_NDB_IMAGE` names the image, and `e2e/ndb-image` prints one.

mod cluster;
mod protocol;
