//! `quorate-sim serve`: the simulated cluster on loopback, in real time, for kubectl and for operators in other
//! processes.

mod gateway;
mod kubeconfig;

use std::{
    io::{self, IsTerminal, Write},
    net::Ipv4Addr,
    path::PathBuf,
    time::Duration,
};

use anyhow::Context;
use jiff::Timestamp;
use quorate_simulator::Cluster;
use tokio::net::TcpListener;

use self::kubeconfig::Kubeconfig;
use crate::{
    models,
    operators::{Operators, Selection},
    timeline::Timeline,
};

/// Where the cluster logs each failure that a model reports.
const FAILURES: &str = "quorate_simulator::cluster=error";

const PRINT_PERIOD: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Where to write the kubeconfig. It appears when the cluster is ready, and is removed at the end
    #[arg(long, value_name = "FILE")]
    kubeconfig: PathBuf,
    /// The operators to run, with commas between, or "none". The CRDs of all are installed either way
    #[arg(long, value_name = "NAMES", default_value_t)]
    operators: Selection,
    /// Only store objects, as envtest does: no controllers, nodes, operators or CRDs
    #[arg(long, conflicts_with = "operators")]
    api_only: bool,
    /// Also print the operators' logs, at a level such as "debug"
    #[arg(long, env = "QUORATE_LOG", default_value = "off")]
    log_filter: String,
}

/// Serves until SIGINT or SIGTERM.
pub(crate) fn serve(options: &Options) -> anyhow::Result<()> {
    let filter = crate::commands::log_filter(&options.log_filter)?;
    let logs = tracing_subscriber::fmt().with_env_filter(filter.add_directive(FAILURES.parse()?));
    logs.with_ansi(io::stderr().is_terminal()).with_writer(io::stderr).init();

    // One thread, as in a scenario: the models count on nothing happening between two of their steps.
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let stop = quorate_core::terminated()?;
        kubeconfig::make_way(&options.kubeconfig)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("could not listen on loopback")?;
        let address = listener.local_addr()?;

        let timeline = Timeline::start();
        let cluster = if options.api_only { Cluster::api_only_at } else { Cluster::start_at }(Timestamp::now());
        cluster.bound_history();
        cluster.omit_managed_fields();
        let (operators, what) = if options.api_only {
            (None, format!("only an API server at http://{address}"))
        } else {
            // Somebody is waiting, so pods take no longer than they must.
            cluster.probe_eagerly();
            let models = models::install(&cluster, &timeline, Duration::ZERO, false);
            let operators = Operators::install_selected(&cluster, &options.operators, &models).await?;
            (
                Some(operators),
                format!("a simulated cluster at http://{address} with the operators: {}", options.operators),
            )
        };

        let _kubeconfig = Kubeconfig::write(&options.kubeconfig, address)?;
        let greeting = format!("Serving {what}\nKUBECONFIG={}\n", std::path::absolute(&options.kubeconfig)?.display());
        // On a thread of its own, so that a reader who stops reading does not stop the cluster.
        std::thread::spawn(move || narrate(&greeting, &timeline));
        tokio::select! {
            outcome = gateway::serve(listener, cluster.client(), operators) => outcome.context("could not go on serving"),
            () = stop => Ok(()),
        }
    })
}

/// Prints the timeline as it grows. If standard output is closed, the entries are still taken, or they would pile up.
fn narrate(greeting: &str, timeline: &Timeline) {
    let _ = io::stdout().write_all(greeting.as_bytes());
    loop {
        std::thread::sleep(PRINT_PERIOD);
        let _ = timeline.take().iter().try_for_each(|entry| writeln!(io::stdout(), "{entry}"));
    }
}
