//! `ndb-agent` provides each container's command, probe and hook, so that the image needs no shell.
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
mod job;
mod key;
mod launch;
mod management;
mod name;
mod network;
mod pod;
mod record;
mod server;
mod stop;
#[cfg(test)]
mod tests;
mod volume;
mod waiter;

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    path::Path,
    process::{self, ExitCode, Stdio},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use clap::Parser;
use itertools::Itertools;
use quorate_agent::{Main, until_terminated};

pub(crate) use job::Topology;
pub(crate) use key::check_encryption_password;
use network::PodNetwork;
use pod::Pod;

use crate::{
    engine::{Member, NodeType},
    layout::{self, env},
};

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
    /// Tell whoever connects how full the data volume is
    Report,
    /// Copy this program into the pod of a Job
    Copy,
    /// Do the task of a Backup's or a Restore's Job
    Job,
}

/// Runs `ndb-agent` with the arguments of this process.
pub fn main() -> ExitCode {
    let command = Command::parse();
    let writes_termination_message = !matches!(command, Command::Probe | Command::Stop | Command::Report);
    // Only `run` may succeed after a signal. The success of any other command would claim that its work is done.
    let may_end_early = matches!(command, Command::Run { .. });
    Main { name: "ndb-agent", writes_termination_message, awaits_blocking_tasks: false }.run(async {
        // A Job reports a signal as its task's failure.
        if matches!(command, Command::Job) {
            return Ok(quorate_backup::job::run(&job::Ndb::new()?).await);
        }
        match until_terminated(execute(command)).await? {
            Some(outcome) => outcome?,
            None => ensure!(may_end_early, "a signal ended it before it was done"),
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn execute(command: Command) -> anyhow::Result<()> {
    if matches!(command, Command::Copy) {
        return quorate_agent::files::install(&std::env::current_exe()?, Path::new(layout::AGENT));
    }
    let text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    let member = Member::from_env(&std::env::vars_os().filter_map(text).collect()).map_err(anyhow::Error::msg)?;
    let pod = Pod::new(&member)?;
    let network = || PodNetwork::new(&pod);
    match (command, member.node_type()) {
        (Command::Install, _) => install(&std::env::current_exe()?, Path::new(layout::AGENT), &pod.work, &member),
        (Command::Initialise { command }, NodeType::Server) => server::initialise(&network()?, &pod, command).await,
        (Command::Run { command }, NodeType::Management) => {
            exec(&management::prepare(&network()?, &pod, command).await?, Stdio::inherit()).await
        }
        (Command::Run { command }, NodeType::Data) => {
            let program = data::prepare(&network()?, &pod, command).await?;
            volume::start_reporting();
            exec(&program.command, program.input()?).await
        }
        (Command::Run { command }, NodeType::Server) => {
            let command = server::prepare(&network()?, &pod, command).await?;
            volume::start_reporting();
            exec(&command, Stdio::inherit()).await
        }
        (Command::Probe, NodeType::Server) => server::probe(&pod).await,
        (Command::Probe, NodeType::Management) => management::probe(&network()?, &member).await,
        (Command::Probe, NodeType::Data) => data::probe(&network()?, &pod).await,
        (Command::Stop, NodeType::Data) => stop::stop(&network()?, &pod).await,
        (Command::Report, NodeType::Data | NodeType::Server) => volume::report(&pod).await,
        (_, node_type) => bail!("this command is not for a {node_type} pod"),
    }
}

/// Copies the agent into the pod, because the NDB image does not have it. This is the first init container.
fn install(program: &Path, target: &Path, work: &Path, member: &Member) -> anyhow::Result<()> {
    quorate_agent::files::install(program, target)?;
    files::write(&work.join("nodeId.val"), &member.ids().iter().join(","))
}

/// Replaces this process with `command`, and returns only if that fails.
async fn exec(command: &[OsString], input: Stdio) -> anyhow::Result<()> {
    // Let the runtime handle a signal that arrived during a blocking write. The exec would otherwise lose it.
    tokio::time::sleep(Duration::from_millis(1)).await;
    let (program, options) = command.split_first().context("no program follows `--`")?;
    log!("starting {}", command.join(" ".as_ref()).display());
    let error = process::Command::new(program).args(options).env_remove(env::READER_PASSWORD).stdin(input).exec();
    bail!("could not start {}: {error}; check that spec.image has it", program.display())
}
