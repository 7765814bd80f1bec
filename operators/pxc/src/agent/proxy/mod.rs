//! The agent in an HAProxy pod, whose two containers share a directory and the network.
//!
//! In `pxc-monit`, `peer-list` follows DNS and has `add_pxc_nodes.sh` record the peers in that directory. In `haproxy`,
//! the agent is HAProxy's parent: it checks each recorded peer and updates HAProxy through the runtime API. So traffic
//! does not depend on the sidecar, and a check starts no process.

mod backends;
mod check;
mod entrypoint;
mod files;
mod global;
mod heartbeat;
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

use std::{ffi::OsString, net::IpAddr, process::ExitCode, time::Duration};

use quorate_agent::dns::{Dns, LookupIpStrategy, ResolveHosts};

/// Pairs of a file name and the command that the agent runs when it is called by that name.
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
    /// Succeeds if HAProxy has a writer to send clients to
    #[command(name = "proxy-ready")]
    Ready,
    /// Succeeds if HAProxy answers on its socket
    #[command(name = "proxy-alive")]
    Alive,
}

pub(super) async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Entrypoint { command } => entrypoint::exec(command)?,
        Command::Supervise { arguments } => return supervisor::run(arguments).await,
        Command::Check { server_address, .. } => return probes::external_check(server_address).await,
        Command::PeerList { flags } => peer_list::run(flags).await?,
        Command::SetPeers => files::set_peers(&std::io::read_to_string(std::io::stdin())?)?,
        Command::Ready => probes::ready().await?,
        Command::Alive => probes::alive().await?,
    }
    Ok(ExitCode::SUCCESS)
}

fn resolver() -> anyhow::Result<Dns> {
    Dns::new(Duration::from_secs(1), LookupIpStrategy::Ipv4thenIpv6, ResolveHosts::Auto)
}

/// Logs the errors of a repeated step, skipping an error that is the same as the previous one.
#[derive(Default)]
struct ErrorLog(Option<String>);

impl ErrorLog {
    fn note<T>(&mut self, outcome: anyhow::Result<T>) -> Option<T> {
        let error_text = outcome.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(text) = error_text.as_ref().filter(|_| error_text != self.0) {
            eprintln!("pxc-agent: {text}");
        }
        self.0 = error_text;
        outcome.ok()
    }
}
