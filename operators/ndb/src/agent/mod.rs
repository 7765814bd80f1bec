//! `ndb-agent`: each container's command, probe and hook, so that the image needs no shell.
//!
//! `run` waits until its node may start, and then replaces itself with the node's program.

macro_rules! log {
    ($($arguments:tt)*) => {
        eprintln!("{:.1} [ndb-agent] {}", jiff::Timestamp::now(), format_args!($($arguments)*))
    };
}

mod files;
mod ids;
mod install;
mod name;
mod network;
mod patience;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    net::IpAddr,
    os::unix::process::CommandExt,
    path::Path,
    process::{self, ExitCode, Stdio},
};

use anyhow::{Context, anyhow};
use clap::Parser;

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
}

/// The whole of `ndb-agent`.
pub fn main() -> ExitCode {
    let command = Command::parse();
    let is_container = true;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(perform(command)));
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("ndb-agent: {error:#}");
    if is_container {
        // Outside a pod there is no such file, and the reason is on stderr already.
        let _ = files::overwrite(Path::new(TERMINATION_LOG), &format!("{error:#}"));
    }
    ExitCode::FAILURE
}

async fn perform(command: Command) -> anyhow::Result<()> {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let member = Member::from_env(&variables.collect()).map_err(anyhow::Error::msg)?;
    match command {
        Command::Install => {
            install::install(&std::env::current_exe()?, Path::new(layout::AGENT), Path::new(layout::WORK), &member)
        }
    }
}

fn pod_ip() -> anyhow::Result<IpAddr> {
    let text = std::env::var(env::POD_IP).with_context(|| format!("{} is not set", env::POD_IP))?;
    text.parse().with_context(|| format!("{} cannot be {text:?}", env::POD_IP))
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
