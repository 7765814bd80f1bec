//! `quorate-sim`: plays scenario files against Quorate's operators, on a simulated cluster, in virtual time.

mod consensus;
mod merges;
mod operators;
mod pattern;
mod play;
mod scenario;
mod serve;
mod timeline;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use clap::Parser;
use quorate_simulator::{Exploration, Failure, Mishap, Plan};
use tracing_subscriber::EnvFilter;

use crate::scenario::Scenario;

/// The exit code for a file that could not be played at all, as for a bad command line.
const MISTAKE: u8 = 2;

/// How many of a scenario's failed plans are listed.
const FAILURES_SHOWN: usize = 10;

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
        /// Only these mishaps: crash, failed-write, lost-reply, watch-lag, watch-rewind, watch-cut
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
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run { input, quiet } => for_each(&input, |scenario| run(scenario, quiet)),
        Command::Explore { input, only, plan } => for_each(&input, |scenario| explore(scenario, &only, plan)),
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

/// Reads every scenario, then tries each. Says whether all passed.
fn for_each(input: &Input, passes: impl Fn(&Scenario) -> anyhow::Result<bool>) -> anyhow::Result<bool> {
    let filter =
        EnvFilter::try_new(&input.log_filter).context("--log-filter is not a level or a list of directives")?;
    tracing_subscriber::fmt().with_env_filter(filter).without_time().with_writer(io::stderr).init();

    let mut scenarios = Vec::new();
    for path in &input.paths {
        let files = scenario_files(path).with_context(|| format!("could not read {}", path.display()))?;
        ensure!(!files.is_empty(), "{} holds no .yaml file", path.display());
        for file in files {
            scenarios.push(Scenario::load(&file)?);
        }
    }
    let mut failed = 0;
    for scenario in &scenarios {
        failed += usize::from(!passes(scenario)?);
    }
    writeln!(io::stdout(), "{} passed, {failed} failed", scenarios.len() - failed)?;
    Ok(failed == 0)
}

fn run(scenario: &Scenario, quiet: bool) -> anyhow::Result<bool> {
    let (mut out, outcome) = (io::stdout(), play::play(scenario, None)?);
    if !quiet || outcome.failure.is_some() {
        writeln!(out, "{}\n{}", scenario.description, outcome.timeline)?;
    }
    match &outcome.failure {
        None => writeln!(out, "ok    {} ({} of virtual time)", scenario.path.display(), timeline::clock(outcome.took))?,
        Some(failure) => writeln!(out, "FAIL  {failure}")?,
    }
    Ok(outcome.failure.is_none())
}

fn explore(scenario: &Scenario, only: &[Mishap], single: Option<Plan>) -> anyhow::Result<bool> {
    let wanted = |plan: Plan| single.is_none_or(|it| it == plan) && (only.is_empty() || only.contains(&plan.mishap));
    let Exploration { plans, failures, .. } = play::explore(scenario, wanted);
    let (mut out, path) = (io::stdout(), scenario.path.display());
    if let Some(plan) = single {
        ensure!(plans > 0 || !failures.is_empty(), "{path} has no write {}; the operators send fewer", plan.write);
    }
    if let Some(plan) = failures.first().map(|first| first.plan).or(single.map(Some)) {
        writeln!(out, "{}\n{}", scenario.description, play::play(scenario, plan)?.timeline)?;
    }
    for Failure { plan, reason, .. } in failures.iter().take(FAILURES_SHOWN) {
        match plan {
            Some(plan) => writeln!(out, "FAIL  {plan}: {reason}\n      quorate-sim explore --plan {plan} {path}")?,
            None => writeln!(out, "FAIL  the clean run: {reason}")?,
        }
    }
    match failures.len() {
        0 => writeln!(out, "ok    {path} ({plans} plans)")?,
        failed => writeln!(out, "FAIL  {path} ({failed} failures in {plans} plans)")?,
    }
    Ok(failures.is_empty())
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
