//! `quorate-sim`: plays scenario files against Quorate's operators, on a simulated cluster, in virtual time.

mod accounts;
mod backups;
mod blind_time;
mod commands;
mod consensus;
mod galera;
mod machine_guard;
mod merges;
mod model_faults;
mod models;
mod ndb;
mod operators;
mod options;
mod pattern;
mod plain_pods;
mod play;
mod report;
mod scenario;
mod search;
mod serve;
mod timeline;

use std::{io, path::PathBuf, process::ExitCode};

use clap::Parser;
use quorate_simulator::{Mishap, Plan};

/// The exit code for a file that could not be played at all, as for a bad command line.
const MISTAKE: u8 = 2;

/// The flags that ask for a seeded search.
const SEEDED: [&str; 3] = ["seed", "seeds", "time"];

/// A run is mostly the building and dropping of small JSON values.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(version, about = "Runs Quorate's operators on an in-memory Kubernetes")]
enum Command {
    /// Play scenario files in virtual time
    Run {
        #[command(flatten)]
        input: Input,
        /// Print the timeline only of scenarios that fail
        #[arg(long, short)]
        quiet: bool,
    },
    /// Play each again for everything that could go wrong at each of the operators' writes, or with the faults of seeds
    Explore {
        #[command(flatten)]
        input: Input,
        /// Only these mishaps: crash, failed-write, lost-reply, watch-lag, others-lag, watch-rewind, watch-cut
        #[arg(long, value_delimiter = ',', value_name = "MISHAPS", conflicts_with_all = SEEDED)]
        only: Vec<Mishap>,
        /// Only this plan, such as crash:12
        #[arg(long, conflicts_with = "only", conflicts_with_all = SEEDED)]
        plan: Option<Plan>,
        #[command(flatten, next_help_heading = "Seeded search")]
        search: search::Options,
    },
    /// Play random edits and faults on the resources of a manifest, and see that they recover
    Soak {
        /// The files that make up the manifest
        #[arg(required = true, value_name = "MANIFEST")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        search: search::Options,
    },
    /// Serve the simulated cluster on loopback, in real time, for kubectl
    Serve(serve::Options),
}

#[derive(clap::Args)]
struct Input {
    /// Scenario files, or directories of them
    #[arg(required = true, value_name = "SCENARIO")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Output {
    /// Also print the operators' logs, at a level such as "debug"
    #[arg(long, env = "QUORATE_LOG", default_value = "off")]
    log_filter: String,
    /// Write the run as an HTML page. For several runs: the first that fails, or else --plan, --seed or the clean run
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run { input, quiet } => commands::run(&input, quiet),
        Command::Explore { input, search, .. } if search.names_seeds() => commands::search(&input, &search),
        Command::Explore { search, .. } if search.has_flags_of_a_search() => {
            Err(anyhow::anyhow!("--keep-going and --out are for a seeded search; add --seed, --seeds or --for"))
        }
        Command::Soak { files, output, search } => commands::soak(&files, &output, &search),
        Command::Explore { input, only, plan, .. } => commands::explore(&input, &only, plan),
        Command::Serve(options) => serve::serve(&options).map(|()| true),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("quorate-sim: {error:#}");
            ExitCode::from(MISTAKE)
        }
    }
}
