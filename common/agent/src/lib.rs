//! What the agents in Quorate's database pods share: `main`, DNS lookups, and files on volumes.

pub mod dns;
pub mod files;
mod process;

pub use process::{Main, until_terminated};
