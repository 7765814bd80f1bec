//! `run`, `explore` and `soak`: finding the files, and telling how each went. They return whether all passed.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use quorate_simulator::{Exploration, Failure, Mishap, Plan};
use tracing_subscriber::EnvFilter;

use crate::{
    Input, Output,
    play::{self, Outcome},
    report,
    scenario::{Action, Scenario},
    search::{self, Soak, Stepped},
    timeline::clock,
};

/// How many of a scenario's failed plans are listed.
const FAILURES_SHOWN: usize = 10;
const NO_WRITES: &str = "no operator writes";

pub(crate) fn run(input: &Input, quiet: bool) -> anyhow::Result<bool> {
    for_each(input, |scenario| {
        let (mut out, outcome) = (io::stdout(), play::play(scenario, None)?);
        if !quiet || outcome.failure.is_some() {
            print_timeline(&scenario.description, &outcome)?;
        }
        input.output.report.iter().try_for_each(|file| report::write(file, &scenario.description, &outcome))?;
        match &outcome.failure {
            None => writeln!(out, "ok    {} ({} of virtual time)", scenario.path.display(), clock(outcome.took))?,
            Some(failure) => writeln!(out, "FAIL  {failure}")?,
        }
        Ok(outcome.failure.is_none())
    })
}

pub(crate) fn explore(input: &Input, only: &[Mishap], single: Option<Plan>) -> anyhow::Result<bool> {
    if let Some(mishap) =
        only.iter().copied().chain(single.map(|plan| plan.mishap)).find(|it| !Mishap::SWEPT.contains(it))
    {
        anyhow::bail!("only a seed or a scenario's `mishap` step can bring about {mishap}; try --seeds 100");
    }
    let wanted = |plan: Plan| single.is_none_or(|it| it == plan) && (only.is_empty() || only.contains(&plan.mishap));
    for_each(input, |scenario| {
        let (mut out, path) = (io::stdout(), scenario.path.display());
        // A `mishap` step counts the writes, so under a plan it would strike at another request than its author meant.
        if scenario.steps.iter().any(|step| matches!(step.action, Action::Mishap(_))) {
            return pass_over(input, scenario, "it has a `mishap` step");
        }
        let Some(Exploration { plans, failures, .. }) = play::explore(scenario, wanted) else {
            return pass_over(input, scenario, NO_WRITES);
        };
        let first = failures.first();
        if let Some(plan) = single {
            ensure!(plans > 0 || first.is_some(), "{path} has no write {}; the operators send fewer", plan.write);
        }
        let is_told = first.is_some() || single.is_some();
        if is_told || input.output.report.is_some() {
            let mut outcome = play::play(scenario, first.map_or(single, |failure| failure.plan))?;
            // Only the explorer knows that a run ended unlike the clean one.
            outcome.failure = first.map(|failure| failure.reason.clone());
            if is_told {
                print_timeline(&scenario.description, &outcome)?;
            }
            input.output.report.iter().try_for_each(|file| report::write(file, &scenario.description, &outcome))?;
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
    })
}

pub(crate) fn search(input: &Input, options: &search::Options) -> anyhow::Result<bool> {
    for_each(input, |scenario| match Stepped::new(scenario)? {
        Some(source) => search::search(&source, options, input.output.report.as_ref()),
        None => pass_over(input, scenario, NO_WRITES),
    })
}

pub(crate) fn soak(files: &[PathBuf], output: &Output, options: &search::Options) -> anyhow::Result<bool> {
    start_logging(output)?;
    search::search(&Soak::new(files)?, options, output.report.as_ref())
}

/// A scenario that has no plan is a mistake only if it was named by itself.
fn pass_over(input: &Input, scenario: &Scenario, why: &str) -> anyhow::Result<bool> {
    let path = scenario.path.display();
    ensure!(input.paths != [scenario.path.clone()], "{path}: {why}, so there is no plan");
    writeln!(io::stdout(), "ok    {path} ({why}, so there is no plan)")?;
    Ok(true)
}

pub(crate) fn log_filter(text: &str) -> anyhow::Result<EnvFilter> {
    EnvFilter::try_new(text).context("--log-filter is not a level or a list of directives")
}

fn start_logging(output: &Output) -> anyhow::Result<()> {
    let filter = log_filter(&output.log_filter)?;
    tracing_subscriber::fmt().with_env_filter(filter).without_time().with_writer(io::stderr).init();
    Ok(())
}

pub(crate) fn print_timeline(description: &str, outcome: &Outcome) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{description}")?;
    outcome.timeline.iter().try_for_each(|entry| writeln!(out, "{entry}"))?;
    writeln!(out)
}

/// Reads every scenario before it tries any, so that a mistake in the last costs no time.
fn for_each(input: &Input, passes: impl Fn(&Scenario) -> anyhow::Result<bool>) -> anyhow::Result<bool> {
    start_logging(&input.output)?;
    let mut scenarios = Vec::new();
    for path in &input.paths {
        let files = quorate_common::manifest::files(path, &["yaml", "yml"])
            .with_context(|| format!("could not read {}", path.display()))?;
        ensure!(!files.is_empty(), "{} holds no .yaml file", path.display());
        for file in files {
            scenarios.push(Scenario::load(&file)?);
        }
    }
    let count = scenarios.len();
    ensure!(
        input.output.report.is_none() || count == 1,
        "--report shows one run, but {count} scenarios were given; name one"
    );
    let mut failed = 0;
    for scenario in &scenarios {
        failed += usize::from(!passes(scenario)?);
    }
    writeln!(io::stdout(), "{} passed, {failed} failed", count - failed)?;
    Ok(failed == 0)
}
