//! `pxc-agent`: one program in place of the original's shell scripts.
//!
//! The pods' templates call those scripts by path, so the images link each path to this program, which goes by the
//! name that it was called with.

mod node;
mod proxy;

use std::{ffi::OsString, path::Path, process::ExitCode};

use anyhow::Context;
use clap::Parser;

use crate::{
    engine::{Account, Password},
    layout,
};

#[derive(Parser)]
#[command(name = "pxc-agent", version, about = "What runs in the pods of a PerconaXtraDBCluster")]
enum Command {
    #[command(flatten)]
    Node(node::Command),
    #[command(flatten)]
    Proxy(proxy::Command),
}

/// The whole of `pxc-agent`.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let called = arguments.first().and_then(|path| Path::new(path).file_name()?.to_str()).unwrap_or_default();
    let alias = node::ALIASES.iter().chain(proxy::ALIASES).find(|(file, _)| *file == called);
    if let Some((_, command)) = alias {
        arguments.insert(1, command.into());
    }
    let run = async {
        match Command::parse_from(arguments) {
            Command::Node(command) => node::run(command).await,
            Command::Proxy(command) => proxy::run(command).await,
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(run)).unwrap_or_else(|error| {
        eprintln!("pxc-agent: {error:#}");
        ExitCode::FAILURE
    })
}

/// Read afresh for each use, since the kubelet replaces the file when the password is rotated.
fn mounted_password(account: Account) -> anyhow::Result<Password> {
    let path = Path::new(layout::USERS).join(account.name());
    std::fs::read_to_string(&path).map(Password::new).with_context(|| format!("could not read {}", path.display()))
}

/// The key that signs the operator's questions about passwords.
fn mounted_challenge_key() -> Option<Password> {
    std::fs::read_to_string(Path::new(layout::USERS).join(layout::CHALLENGE_KEY)).map(Password::new).ok()
}
