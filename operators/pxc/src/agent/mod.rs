//! `pxc-agent` replaces the shell scripts of the original operator.
//!
//! Pod templates call those scripts by path. The images link each path to this program, which picks its command from
//! the name that it was called by.

mod node;
mod proxy;

use std::{ffi::OsString, path::Path, process::ExitCode};

use anyhow::{Context, ensure};
use clap::Parser;
use quorate_agent::Main;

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

/// Runs `pxc-agent` with the arguments of this process.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let called = arguments.first().and_then(|path| Path::new(path).file_name()?.to_str()).unwrap_or_default();
    let alias = node::ALIASES.iter().chain(proxy::ALIASES).find(|(file, _)| *file == called);
    if let Some((_, command)) = alias {
        arguments.insert(1, command.into());
    }
    let command = Command::parse_from(arguments);
    let writes_termination_message =
        matches!(command, Command::Node(node::Command::Node(_)) | Command::Proxy(proxy::Command::Supervise { .. }));
    let awaits_blocking_tasks = !matches!(command, Command::Node(node::Command::Job));
    Main { name: "pxc-agent", writes_termination_message, awaits_blocking_tasks }.run(async {
        match command {
            Command::Node(command) => node::run(command).await,
            Command::Proxy(command) => proxy::run(command).await,
        }
    })
}

/// Reads an account's password. It is not cached, because the kubelet replaces the file when the password is rotated.
fn mounted_password(account: Account) -> anyhow::Result<Password> {
    let path = Path::new(layout::USERS).join(account.name());
    std::fs::read_to_string(&path).map(Password::new).with_context(|| format!("could not read {}", path.display()))
}

/// Reads every account's password.
fn mounted_passwords() -> anyhow::Result<Vec<(Account, Password)>> {
    let read = |&account: &Account| {
        let password = mounted_password(account)?;
        ensure!(!password.expose().is_empty(), "key {} of the users Secret is empty; set it", account.name());
        Ok((account, password))
    };
    Account::ALL.iter().map(read).collect()
}

/// Reads the token that signs orders and admits transfers.
fn mounted_token() -> anyhow::Result<Password> {
    let path = Path::new(layout::AGENT_SECRET).join(layout::TOKEN);
    std::fs::read_to_string(&path).map(Password::new).with_context(|| format!("could not read {}", path.display()))
}

/// Reads the key with which the operator signs its password challenges.
fn mounted_challenge_key() -> Option<Password> {
    std::fs::read_to_string(Path::new(layout::USERS).join(layout::CHALLENGE_KEY)).map(Password::new).ok()
}
