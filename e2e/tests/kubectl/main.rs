//! Real kubectl, and other clients, against `quorate-sim serve`. Run it with `make e2e ONLY=conformance`.
//!
//! It needs kubectl, helm, python3 and node on the `PATH`, the directory of the built binaries in `QUORATE_BIN`, and
//! that of the client libraries, which `e2e/client-libraries` installs, in `QUORATE_CLIENTS`.

#![expect(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's helpers fail it by panicking")]

mod apply;
mod built_in;
mod clients;
mod custom;
mod operators;
mod session;
