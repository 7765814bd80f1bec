//! `ndb-agent`: each container's command, probe and hook, so that the image needs no shell.
//!
//! `run` waits until its node may start, and then replaces itself with the node's program.

macro_rules! log {
    ($($arguments:tt)*) => {
        eprintln!("{:.1} [ndb-agent] {}", jiff::Timestamp::now(), format_args!($($arguments)*))
    };
}

mod data;
mod files;
mod ids;
mod install;
mod key;
mod launch;
mod management;
mod name;
mod network;
mod patience;
mod pod;
mod record;
mod server;
mod stop;
#[cfg(test)]
mod tests;

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    path::Path,
    process::{self, ExitCode, Stdio},
    time::Duration,
};

use anyhow::{anyhow, bail};
use clap::Parser;

pub(crate) use key::check_encryption_password;
use network::PodNetwork;
use pod::Pod;

use crate::{
    engine::{Member, NodeType},
    layout::{self, env},
};

/// The kubelet puts this file's text in the status of a container that has ended.
const TERMINATION_LOG: &str = "/dev/termination-log";

#[derive(Parser)]
#[command(name = "ndb-agent", version, about = "What runs in the pods of an NdbCluster")]
enum Command {
    /// Copy this program into the pod, and write down the pod's node ids
    Install,
    /// Fill a server's data directory, unless that has been done
    Initialise {
        /// The server, with the options that are the same in every pod
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Wait until the node may start, and become its program
    Run {
        /// The program, with the options that are the same in every pod
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Succeed if the node has started
    Probe,
    /// Stop a data node cleanly, if NDB can spare it
    Stop,
}

/// The whole of `ndb-agent`.
pub fn main() -> ExitCode {
    let command = Command::parse();
    let is_container = !matches!(command, Command::Probe | Command::Stop);
    let Err(error) = perform_until_terminated(command) else { return ExitCode::SUCCESS };
    eprintln!("ndb-agent: {error:#}");
    if is_container {
        // Outside a pod there is no such file, and the reason is on stderr already.
        let _ = files::overwrite(Path::new(TERMINATION_LOG), &format!("{error:#}"));
    }
    ExitCode::FAILURE
}

fn perform_until_terminated(command: Command) -> anyhow::Result<()> {
    // For any other command, success would claim that its work is done.
    let may_end_early = matches!(command, Command::Run { .. });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        // The first process of a container gets only the signals that it handles.
        let terminated = quorate_common::terminated()?;
        tokio::select! {
            biased;
            () = terminated => if may_end_early { Ok(()) } else { bail!("a signal ended it before it was done") },
            outcome = perform(command) => outcome,
        }
    });
    runtime.shutdown_background();
    outcome
}

async fn perform(command: Command) -> anyhow::Result<()> {
    let text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    let member = Member::from_env(&std::env::vars_os().filter_map(text).collect()).map_err(anyhow::Error::msg)?;
    let pod = Pod::new(&member)?;
    let network = || PodNetwork::new(&pod);
    match (command, member.node_type()) {
        (Command::Install, _) => {
            install::install(&std::env::current_exe()?, Path::new(layout::AGENT), &pod.work, &member)
        }
        (Command::Run { command }, NodeType::Management) => {
            let command = management::prepare(&network()?, &pod, command).await?;
            heed_signals().await;
            Err(exec(command))
        }
        (Command::Run { command }, NodeType::Data) => {
            let program = data::prepare(&network()?, &pod, command).await?;
            let input = program.input()?;
            heed_signals().await;
            Err(exec_with_input(program.command, input))
        }
        (Command::Initialise { command }, NodeType::Server) => server::initialise(&network()?, &pod, command).await,
        (Command::Run { command }, NodeType::Server) => {
            let command = server::prepare(&network()?, &pod, command).await?;
            heed_signals().await;
            Err(exec(command))
        }
        (Command::Probe, NodeType::Server) => server::probe(&pod).await,
        (Command::Probe, NodeType::Management) => management::probe(&network()?, &member).await,
        (Command::Probe, NodeType::Data) => data::probe(&network()?, &pod).await,
        (Command::Stop, NodeType::Data) => stop::stop(&network()?, &pod).await,
        (_, node_type) => bail!("this command is not for a {node_type} pod"),
    }
}

/// An exec would lose a signal that was caught while a file was being written.
async fn heed_signals() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}

/// Replaces this process with `command`, and returns only if that fails.
fn exec(command: Vec<OsString>) -> anyhow::Error {
    exec_with_input(command, Stdio::inherit())
}

fn exec_with_input(command: Vec<OsString>, input: Stdio) -> anyhow::Error {
    let Some((program, options)) = command.split_first() else { return anyhow!("no program follows `--`") };
    log!("starting {}", command.join(" ".as_ref()).display());
    let error = process::Command::new(program).args(options).env_remove(env::READER_PASSWORD).stdin(input).exec();
    anyhow!("could not start {}: {error}; check that spec.image has it", program.display())
}
