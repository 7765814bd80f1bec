//! `rsm-agent`: finds out its pod's role and tells the operator.
//!
//! The kubelet's readiness check drives it, and in a failover the operator does too. `probe` is the sidecar, `check` the exec check that calls the sidecar, and
//! `action` serves one custom command from inside the user's image, where `install` has copied it.

mod action;
mod etcd;
mod events;
mod handler;
mod redis;
mod reporter;
mod sidecar;

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;
use clap::Parser;

pub(crate) use handler::Builtin;
pub use reporter::Reporter;
pub(crate) use sidecar::{CHECK_PATH, FRESH, NEWS_PATH, REPORT_PATH};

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
    /// Copy this program to PATH
    Install { path: PathBuf },
}

/// The whole of `rsm-agent`.
pub fn main() -> ExitCode {
    let command = Command::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(run(command))).unwrap_or_else(|error| {
        eprintln!("rsm-agent: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(command: Command) -> anyhow::Result<ExitCode> {
    let stop = quorate_common::terminated()?;
    let work = async {
        match command {
            Command::Check { port } => return sidecar::check(port).await,
            Command::Probe(flags) => sidecar::serve(*flags).await?,
            Command::Action { port, command } => action::serve(port, command.join(" ")).await?,
            Command::Install { path } => install(&path)?,
        }
        Ok(ExitCode::SUCCESS)
    };
    tokio::select! {
        outcome = work => outcome,
        () = stop => Ok(ExitCode::SUCCESS),
    }
}

fn install(path: &Path) -> anyhow::Result<()> {
    // An init container can run again while the old copy executes, and a running file can only be renamed over.
    let partial = path.with_extension("partial");
    let copied = std::fs::copy(std::env::current_exe()?, &partial).and_then(|_| std::fs::rename(&partial, path));
    copied.with_context(|| format!("could not copy the agent to {}", path.display()))
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

async fn listen(address: SocketAddr) -> anyhow::Result<tokio::net::TcpListener> {
    tokio::net::TcpListener::bind(address).await.with_context(|| format!("could not listen on {address}"))
}
