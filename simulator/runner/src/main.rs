//! `quorate-sim`: plays scenario files against Quorate's operators, on a simulated cluster, in virtual time.

mod accounts;
mod backups;
mod commands;
mod consensus;
mod galera;
mod machine_guard;
mod merges;
mod models;
mod ndb;
mod operators;
mod options;
mod pattern;
mod play;
mod report;
mod scenario;
mod serve;
mod timeline;

use std::{io, path::PathBuf, process::ExitCode};

use clap::Parser;
use quorate_simulator::{Mishap, Plan};

/// The exit code for a file that could not be played at all, as for a bad command line.
const MISTAKE: u8 = 2;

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
    /// Play each again for everything that could go wrong at each of the operators' writes
    Explore {
        #[command(flatten)]
        input: Input,
        /// Only these mishaps: crash, failed-write, lost-reply, watch-lag, others-lag, watch-rewind, watch-cut
        #[arg(long, value_delimiter = ',', value_name = "MISHAPS")]
        only: Vec<Mishap>,
        /// Only this plan, such as crash:12
        #[arg(long, conflicts_with = "only")]
        plan: Option<Plan>,
    },
    /// Serve the simulated cluster on loopback, in real time, for kubectl
    Serve(serve::Options),
}

#[derive(clap::Args)]
struct Input {
    /// Scenario files, or directories of them
    #[arg(required = true, value_name = "SCENARIO")]
    paths: Vec<PathBuf>,
    /// Also print the operators' logs, at a level such as "debug"
    #[arg(long, env = "QUORATE_LOG", default_value = "off")]
    log_filter: String,
    /// Write the run as an HTML page. For explore: the first run that fails, or else --plan, or else the clean run
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run { input, quiet } => commands::run(&input, quiet),
        Command::Explore { input, only, plan } => commands::explore(&input, &only, plan),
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
