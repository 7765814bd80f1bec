//! The tests on kind, one module for each value of `ONLY`, and `mysql` for what two of them share.
//! Run them with `make e2e`.

mod mysql;
mod ndb;
mod pxc;
mod rsm;
mod svc_merger;
