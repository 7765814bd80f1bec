//! The life of an operator process: its command line, logging, leadership and shutdown.

mod admin;
pub(crate) mod client;
mod installed;
mod leader;
mod render;

use std::{
    io::{self, IsTerminal, Write},
    net::SocketAddr,
    path::PathBuf,
    pin::pin,
    process::ExitCode,
    sync::Arc,
};

use anyhow::Context;
use clap::{CommandFactory, FromArgMatches};
use quorate_core::terminated;
use tracing_subscriber::EnvFilter;

pub(crate) use admin::Health;
use leader::Candidate;
pub use leader::Takeover;
pub use render::{Rendering, ServedKind, neighbours_of_kind};

use crate::{Clock, Runtime, manifest};

/// One operator, as [`main`] sees it.
pub trait Operator {
    /// The name of its binary.
    const BINARY: &'static str;
    /// The name of its field manager and of its Lease.
    const MANAGER: &'static str;
    /// How soon a standby takes over.
    const TAKEOVER: Takeover = Takeover::Usual;
    /// Its own flags.
    type Settings: clap::Args;

    /// The kinds of resource that it serves.
    fn kinds() -> Vec<ServedKind<Self::Settings>>;

    /// Runs against real engines until dropped.
    fn run(runtime: Runtime, settings: Self::Settings) -> impl Future<Output = ()>;
}

#[derive(clap::Parser)]
#[command(version, about = "A Quorate operator")]
enum Command<S: clap::Args> {
    /// Run against the current cluster
    Run {
        #[command(flatten)]
        flags: RunFlags,
        #[command(flatten)]
        settings: S,
    },
    /// Print the CustomResourceDefinitions
    Crd,
    /// Check the manifests in a file with no cluster, and print the objects that would first be created for them
    Render {
        /// The manifest file, or - for standard input
        #[arg(short = 'f', long = "filename", value_name = "FILE")]
        file: PathBuf,
        #[command(flatten)]
        settings: S,
    },
}

#[derive(clap::Args)]
struct RunFlags {
    /// Watch only this namespace [default: all]
    #[arg(long, env = "QUORATE_NAMESPACE")]
    namespace: Option<String>,
    /// Elect a leader through a Lease in this namespace [default: no election]
    #[arg(long, env = "QUORATE_LEASE_NAMESPACE")]
    lease_namespace: Option<String>,
    /// Where to serve /healthz, /readyz and /metrics [default: port 8080 of every IPv4 and IPv6 address]
    #[arg(long, env = "QUORATE_ADMIN_ADDRESS")]
    admin_address: Option<SocketAddr>,
    /// How to write log lines
    #[arg(long, env = "QUORATE_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// What to log: a level, or directives such as "info,quorate_common=debug"
    #[arg(long, env = "QUORATE_LOG", default_value = "info")]
    log_filter: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

/// Parses the command line and runs the command. Each operator's `main` only calls this.
pub fn main<O: Operator>() -> ExitCode {
    let matches = Command::<O::Settings>::command().name(O::BINARY).get_matches();
    let outcome = match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) {
        Command::Run { flags, settings } => run::<O>(flags, settings),
        Command::Crd => crds(&O::kinds()).and_then(print),
        Command::Render { file, settings } => render::file(&O::kinds(), &file, &settings),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error:#}", O::BINARY);
            ExitCode::FAILURE
        }
    }
}

fn crds<S>(kinds: &[ServedKind<S>]) -> anyhow::Result<String> {
    let documents: Result<Vec<_>, _> = kinds.iter().map(|kind| manifest::to_yaml(&(kind.crd)())).collect();
    Ok(documents?.join("---\n"))
}

fn print(text: String) -> anyhow::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("could not write to standard output"),
    }
}

fn run<O: Operator>(flags: RunFlags, settings: O::Settings) -> anyhow::Result<()> {
    let filter =
        EnvFilter::try_new(&flags.log_filter).context("--log-filter is not a level or a list of directives")?;
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr);
    match flags.log_format {
        LogFormat::Text => logs.with_ansi(io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().init(),
    }

    // Reconciles only wait on the network, and every further thread costs resident memory.
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut stop = pin!(terminated()?);
        let health = Arc::<Health>::default();
        let connect = async || {
            let client = kube::Client::try_default().await.context("found no cluster; set KUBECONFIG")?;
            anyhow::Ok(client::counted(client, health.clone()))
        };
        let candidate = match flags.lease_namespace.filter(|namespace| !namespace.is_empty()) {
            // The election has its own client, or each retry might pick another dead connection from the shared pool.
            Some(namespace) => {
                let leases = kube::Api::namespaced(connect().await?, &namespace);
                Some(Candidate::new(leases, O::MANAGER, identity(), O::TAKEOVER))
            }
            None => None,
        };
        let (client, namespace) = (connect().await?, flags.namespace.filter(|namespace| !namespace.is_empty()));
        admin::serve(flags.admin_address, health.clone()).await?;
        // This comes before the election, so that during an upgrade the previous release keeps running meanwhile.
        let kinds = O::kinds().iter().map(|served| served.kind).collect();
        tokio::select! {
            () = installed::wait_for_crds(&client, namespace.as_deref(), kinds) => {}
            () = &mut stop => return Ok(()),
        }

        let mut runtime =
            Runtime::new(client::for_work(client, candidate.as_ref().map(Candidate::term)), Clock::system());
        runtime.namespace = namespace;
        runtime.health = health.clone();

        // The operator is safe to interrupt at any write, so shutdown just drops this future.
        let work = async {
            tracing::info!(version = env!("CARGO_PKG_VERSION"), namespace = runtime.namespace, "starting");
            health.set_ready(false);
            O::run(runtime, settings).await;
        };
        if let Some(candidate) = candidate {
            return candidate.lead(&health, work, stop).await;
        }
        tokio::select! {
            () = work => {}
            () = stop => {}
        }
        Ok(())
    })
}

/// Returns the identity for leader election: the pod's name, and a suffix that is unique to this process.
fn identity() -> String {
    let host = std::env::var("HOSTNAME").unwrap_or_default();
    format!("{host}_{}-{}", std::process::id(), jiff::Timestamp::now().as_microsecond())
}
