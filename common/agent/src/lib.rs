//! What the agents in Quorate's database pods share: `main`, child processes, DNS lookups, TLS, and files on volumes.

pub mod children;
pub mod dns;
pub mod files;
pub mod log_file;
mod process;
pub mod tls;

pub use process::{Main, until_terminated, write_termination_message};
