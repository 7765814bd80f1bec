//! `rsm-agent` finds out its pod's role and reports it to the operator.
//!
//! Each readiness check triggers a role probe, and during a failover the operator triggers more. `probe` runs the
//! sidecar, and `check` is the exec probe that calls it. `action` serves one custom command from inside the user's
//! image, where `install` has copied the agent. `job` runs there too, for a backup or a restore.

mod action;
mod etcd;
mod events;
mod handler;
mod hold;
mod job;
mod redis;
mod reporter;
mod sidecar;

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Context;
use clap::Parser;
use quorate_agent::{Main, files::install, until_terminated};

pub(crate) use handler::Builtin;
pub use hold::Hold;
pub(crate) use job::{Commands, DATA_DIRECTORY, TARGET_HOST};
pub use reporter::Reporter;
pub(crate) use sidecar::{CHECK_PATH, FRESH, NEWS_PATH, RELEASE, REPORT_PATH};

#[derive(Parser)]
#[command(name = "rsm-agent", version, about = "The role probe of a ReplicatedStateMachine's pods")]
enum Command {
    /// Probe the engine's role on each readiness check, and report changes
    Probe(Box<sidecar::Flags>),
    /// Ask the sidecar for one probe; print the report and fail if the role changed
    Check {
        /// The sidecar's check port
        #[arg(long)]
        port: u16,
    },
    /// Run one shell command whenever the sidecar asks
    Action {
        /// The loopback port to listen on
        #[arg(long)]
        port: u16,
        /// The command's words, which are joined with spaces
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// Do the task of a Backup's or a Restore's Job
    Job,
    /// Copy this program to PATH
    Install { path: PathBuf },
}

/// Runs `rsm-agent` with the arguments of this process.
pub fn main() -> ExitCode {
    let command = Command::parse();
    Main {
        name: "rsm-agent",
        writes_termination_message: false,
        awaits_blocking_tasks: !matches!(command, Command::Job),
    }
    .run(async {
        match command {
            // It reports a signal as its task's failure.
            Command::Job => execute(command).await,
            _ => until_terminated(execute(command)).await?.unwrap_or(Ok(ExitCode::SUCCESS)),
        }
    })
}

async fn execute(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Check { port } => return sidecar::check(port).await,
        Command::Job => return Ok(quorate_backup::job::run(&job::Actions::new()?).await),
        Command::Probe(flags) => sidecar::serve(*flags).await?,
        Command::Action { port, command } => action::serve(port, command.join(" ")).await?,
        Command::Install { path } => install(&std::env::current_exe()?, &path)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

async fn listen(address: SocketAddr) -> anyhow::Result<tokio::net::TcpListener> {
    tokio::net::TcpListener::bind(address).await.with_context(|| format!("could not listen on {address}"))
}
