//! The tests on kind, one module for each value of `ONLY`, which `make e2e` runs. `bench` is for `make bench`, and `fleet`
//! and `mysql` are what several share.

mod backup;
mod bench;
mod examples;
mod fleet;
mod install;
mod machines;
mod monitoring;
mod mysql;
mod ndb;
mod pxc;
mod rsm;
mod svc_merger;
mod tutorial;
mod upgrade;
