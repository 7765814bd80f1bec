//! The agent of a database pod. Proxy pods also use two of its commands: the init container and PMM's pre-run step.
//!
//! `supervisor` finds the node's position, waits for a primary peer or a bootstrap order, runs a server, and starts
//! over when that ends. It publishes its state through `api`. Its decisions are in `peers`, `progress` and `volume`.

/// Writes one line to the container's log, with a prefix that distinguishes it from the server's lines.
macro_rules! log {
    ($($arguments:tt)*) => {
        eprintln!("{:.0} [pxc-agent] {}", jiff::Timestamp::now(), format_args!($($arguments)*))
    };
}

mod api;
mod backup;
mod files;
mod first_objects;
mod grastate;
mod heartbeats;
mod install;
mod job;
mod monitor;
mod option_check;
mod options;
mod peers;
mod pmm;
mod pod;
mod ports;
mod probe;
mod progress;
mod server;
mod space;
mod supervisor;
mod trial;
mod volume;

use std::{path::Path, process::ExitCode};

use crate::layout;

/// Pairs of a file name and the command that the agent runs when it is called by that name.
pub(super) const ALIASES: &[(&str, &str)] = &[("pxc-init-entrypoint.sh", "install"), (install::PRERUN, "pmm-prerun")];

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Run a database node, as process 1 of its container
    Node(pod::Pod),
    /// Succeed if this pod's node is in the primary component with all the data
    NodeReady,
    /// Succeed if this pod's agent answers
    NodeAlive,
    /// Copy this program into the init container's volume
    Install,
    /// Take, stage, serve or delete a backup, or archive logs, as the variable QUORATE_TASK says
    Job,
    /// Register this pod's service with PMM
    PmmPrerun(pmm::Service),
}

pub(super) async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Node(pod) => supervisor::run(pod).await?,
        Command::NodeReady => probe::ready().await?,
        Command::NodeAlive => probe::alive().await?,
        Command::Install => install::install(&std::env::current_exe()?, Path::new(layout::DATA))?,
        Command::Job => return Ok(quorate_backup::job::run(&job::Galera::default()).await),
        Command::PmmPrerun(service) => service.register_or_log().await,
    }
    Ok(ExitCode::SUCCESS)
}
