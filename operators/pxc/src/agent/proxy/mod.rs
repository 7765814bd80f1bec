//! The agent in an HAProxy pod, whose two containers share a directory and the network.
//!
//! In `pxc-monit`, `peer-list` follows DNS and has `add_pxc_nodes.sh` record the peers in that directory. In `haproxy`,
//! the agent is the parent of HAProxy: it checks each recorded peer and steers HAProxy through the runtime API. So
//! traffic never depends on the sidecar being up, and no check costs a process.

mod backends;
mod check;
mod dns;
mod entrypoint;
mod files;
mod monitor;
mod options;
mod peer;
mod peer_list;
mod plan;
mod probes;
mod routing;
mod runtime_api;
mod settings;
mod steering;
mod supervisor;

use std::{ffi::OsString, net::IpAddr, process::ExitCode};

/// The file names that stand for a command.
pub(super) const ALIASES: &[(&str, &str)] = &[
    ("peer-list", "peer-list"),
    ("add_pxc_nodes.sh", "proxy-set-peers"),
    ("check_pxc.sh", "proxy-check"),
    ("readiness-check.sh", "proxy-ready"),
    ("liveness-check.sh", "proxy-alive"),
];

const SUPERVISE: &str = "proxy-supervise";

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Sources the hook script, then runs HAProxy or any other command
    #[command(name = "proxy-entrypoint")]
    Entrypoint {
        #[arg(default_value = "haproxy", trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<OsString>,
    },
    /// Runs HAProxy, and keeps its servers in step with the nodes' health
    #[command(name = SUPERVISE, disable_help_flag = true)]
    Supervise {
        /// Further arguments for HAProxy
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Runs a program whenever the hosts in a Service's SRV records change
    PeerList {
        /// -service NAME, -on-change PROGRAM, -on-start PROGRAM, -ns NAMESPACE, -domain CLUSTER_DOMAIN
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Makes the host names on standard input HAProxy's servers
    #[command(name = "proxy-set-peers")]
    SetPeers,
    /// An external check of one node, for backends of the user's own
    #[command(name = "proxy-check")]
    Check { proxy_address: String, proxy_port: String, server_address: IpAddr, server_port: Option<String> },
    /// Succeeds if a query gets through HAProxy to the writer
    #[command(name = "proxy-ready")]
    Ready,
    /// Succeeds if HAProxy answers on its socket
    #[command(name = "proxy-alive")]
    Alive,
}

pub(super) async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Entrypoint { command } => return Err(entrypoint::exec(command)),
        Command::Supervise { arguments } => return supervisor::run(arguments).await,
        Command::Check { server_address, .. } => return probes::external_check(server_address).await,
        Command::PeerList { flags } => peer_list::run(flags).await?,
        Command::SetPeers => files::set_peers(&std::io::read_to_string(std::io::stdin())?)?,
        Command::Ready => probes::ready().await?,
        Command::Alive => probes::alive().await?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Logs the failures of a step that is repeated, each only when it is news.
#[derive(Default)]
struct Complaints(Option<String>);

impl Complaints {
    fn note<T>(&mut self, outcome: anyhow::Result<T>) -> Option<T> {
        let complaint = outcome.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(text) = complaint.as_ref().filter(|_| complaint != self.0) {
            eprintln!("pxc-agent: {text}");
        }
        self.0 = complaint;
        outcome.ok()
    }
}
