//! The agent's commands for this kind of pod.

use std::process::ExitCode;

/// The file names that stand for a command.
pub(super) const ALIASES: &[(&str, &str)] = &[];

#[derive(clap::Subcommand)]
pub(super) enum Command {}

pub(super) async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {}
}
