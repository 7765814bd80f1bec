//! `quorate-sim`: plays scenario files against Quorate's operators, on a simulated cluster, in virtual time.

mod consensus;
mod merges;
mod operators;
mod pattern;
mod play;
mod scenario;
mod timeline;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::scenario::Scenario;

/// The exit code for a file that could not be played at all, as for a bad command line.
const MISTAKE: u8 = 2;

#[derive(Parser)]
#[command(version, about = "Runs Quorate's operators on an in-memory Kubernetes")]
enum Command {
    /// Play scenario files in virtual time
    Run {
        /// Scenario files, or directories of them
        #[arg(required = true, value_name = "SCENARIO")]
        paths: Vec<PathBuf>,
        /// Print the timeline only of scenarios that fail
        #[arg(long, short)]
        quiet: bool,
        /// Also print the operators' logs, at a level such as "debug"
        #[arg(long, env = "QUORATE_LOG", default_value = "off")]
        log_filter: String,
    },
}

fn main() -> ExitCode {
    let Command::Run { paths, quiet, log_filter } = Command::parse();
    match run(&paths, quiet, &log_filter) {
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

/// Whether every scenario passed.
fn run(paths: &[PathBuf], quiet: bool, log_filter: &str) -> anyhow::Result<bool> {
    let filter = EnvFilter::try_new(log_filter).context("--log-filter is not a level or a list of directives")?;
    tracing_subscriber::fmt().with_env_filter(filter).without_time().with_writer(io::stderr).init();

    let mut scenarios = Vec::new();
    for path in paths {
        let files = scenario_files(path).with_context(|| format!("could not read {}", path.display()))?;
        ensure!(!files.is_empty(), "{} holds no .yaml file", path.display());
        for file in files {
            scenarios.push(Scenario::load(&file)?);
        }
    }

    let (mut out, mut failed) = (io::stdout(), 0);
    for scenario in &scenarios {
        let outcome = play::play(scenario)?;
        if !quiet || outcome.failure.is_some() {
            writeln!(out, "{}\n{}", scenario.description, outcome.timeline)?;
        }
        match outcome.failure {
            None => {
                writeln!(out, "ok    {} ({} of virtual time)", scenario.path.display(), timeline::clock(outcome.took))?
            }
            Some(failure) => {
                failed += 1;
                writeln!(out, "FAIL  {failure}")?;
            }
        }
    }
    writeln!(out, "{} passed, {failed} failed", scenarios.len() - failed)?;
    Ok(failed == 0)
}

fn scenario_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| entry.is_dir() || entry.extension().is_some_and(|it| it == "yaml" || it == "yml"));
    entries.sort();
    Ok(entries.iter().map(|entry| scenario_files(entry)).collect::<io::Result<Vec<_>>>()?.concat())
}
