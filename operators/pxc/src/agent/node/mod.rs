//! The agent of a database pod, and the two steps that both kinds of pod share: the init step and PMM's pre-run step.
//!
//! `supervisor` takes the node from finding its position, through waiting, to running a server, and round again. It
//! publishes its state through `api`. What it decides is in `peers`, `progress` and `volume`.

/// One line in the container's log, where it stands among the server's own.
macro_rules! log {
    ($($arguments:tt)*) => {
        eprintln!("{:.0} [pxc-agent] {}", jiff::Timestamp::now(), format_args!($($arguments)*))
    };
}

mod api;
mod files;
mod grastate;
mod install;
mod monitor;
mod option_check;
mod options;
mod peers;
mod pmm;
mod pod;
mod ports;
mod probe;
mod process;
mod progress;
mod server;
mod supervisor;
mod volume;

use std::{path::Path, process::ExitCode};

use crate::layout;

/// Where the kubelet looks for the reason that a container ended.
const TERMINATION_LOG: &str = "/dev/termination-log";

/// The file names that stand for a command.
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
    /// Register this pod's service with PMM
    PmmPrerun(pmm::Service),
}

pub(super) async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Node(pod) => supervisor::run(pod).await.inspect_err(|error| {
            // Outside Kubernetes there is no such file, and the log has the same text.
            let _ = std::fs::write(TERMINATION_LOG, format!("{error:#}"));
        })?,
        Command::NodeReady => probe::ready().await?,
        Command::NodeAlive => probe::alive().await?,
        Command::Install => install::install(&std::env::current_exe()?, Path::new(layout::DATA))?,
        Command::PmmPrerun(service) => service.register_or_log().await,
    }
    Ok(ExitCode::SUCCESS)
}
