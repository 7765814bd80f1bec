//! Real kubectl against `quorate-sim serve`. Run it with `make e2e ONLY=conformance`.
//!
//! It needs kubectl on the `PATH`, and the directory of the built binaries in `QUORATE_BIN`.

#![expect(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's helpers fail it by panicking")]

mod apply;
mod built_in;
mod custom;
mod operators;
mod session;
