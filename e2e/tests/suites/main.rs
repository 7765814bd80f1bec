//! The tests on kind, one module for each value of `ONLY`. Run them with `make e2e`.

mod pxc;
mod rsm;
mod svc_merger;
