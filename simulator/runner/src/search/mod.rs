//! Seeded search. A seed becomes a [`Script`], which is the text of a scenario with faults and edits drawn into it.
//! The script is played like any other scenario. One that fails is shrunk, and saved.

mod coverage;
mod edits;
mod episodes;
mod faults;
mod resource;
mod script;
mod shrink;
mod soak;
mod stepped;
#[cfg(test)]
mod tests;

use std::{
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    num::NonZero,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::{coverage::Coverage, script::Script};
pub(crate) use self::{soak::Soak, stepped::Stepped};
use crate::{commands::print_timeline, play::Outcome, report, scenario};

/// How many seeds a soak plays if it is not told.
const DEFAULT_SEEDS: u64 = 100;
/// A fresh first seed is below this, so that it is short to type.
const FRESH_SEEDS: u64 = 1_000_000_000;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Play this seed. With --seeds or --for it is the first, which is otherwise a fresh one
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Play this many seeds, one after another
    #[arg(long, value_name = "K")]
    seeds: Option<NonZero<u64>>,
    /// Play seeds for this long in real time, such as 10m
    #[arg(long = "for", value_name = "TIME", value_parser = |text: &str| scenario::duration("--for", text))]
    time: Option<Duration>,
    /// List every seed that fails, in place of stopping at the first and shrinking it
    #[arg(long)]
    keep_going: bool,
    /// The folder for the scenario file that a failure is shrunk to [default: .]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// What turns seeds into scripts.
pub(crate) trait Source: Sync {
    /// Draws the seed's script, and plays it.
    fn play(&self, seed: u64) -> anyhow::Result<(Script, Outcome)>;

    /// The subcommand and its files, for the command that replays a seed.
    fn command(&self) -> (&'static str, &[PathBuf]);

    /// What there is to reach.
    fn goals(&self) -> Coverage;
}

/// What the threads of a search share.
struct Progress {
    /// How many seeds have been handed out.
    started: u64,
    /// How many runs could not follow their scenario to its end.
    cut_short: usize,
    coverage: Coverage,
    virtual_time: Duration,
    failures: Vec<(Script, Outcome)>,
    /// The run of a search that has only one seed.
    only: Option<(Script, Outcome)>,
}

impl Options {
    pub(crate) fn names_seeds(&self) -> bool {
        self.seed.is_some() || self.seeds.is_some() || self.time.is_some()
    }

    pub(crate) fn has_flags_of_a_search(&self) -> bool {
        self.keep_going || self.out.is_some()
    }

    /// Whether each failure is printed when it is found, and not at the end.
    fn lists_at_once(&self) -> bool {
        self.keep_going && self.count() > 1
    }

    fn count(&self) -> u64 {
        match (self.seeds, self.time, self.seed) {
            (Some(count), ..) => count.get(),
            (None, Some(_), _) => u64::MAX,
            (None, None, Some(_)) => 1,
            (None, None, None) => DEFAULT_SEEDS,
        }
    }
}

/// Returns whether every seed passed. `page` is where to write the run that is shown.
pub(crate) fn search(source: &impl Source, options: &Options, page: Option<&PathBuf>) -> anyhow::Result<bool> {
    let (first, mut out) = (options.seed.unwrap_or_else(fresh_seed), io::stdout());
    let Progress { started, cut_short, coverage, virtual_time, mut failures, only } =
        play_seeds(source, options, first)?;
    failures.sort_by_key(|(script, _)| script.seed);

    let shrunk =
        failures.first().filter(|_| !options.keep_going).map(|(script, it)| shrink::shrink(script, it)).transpose()?;
    if let Some((script, outcome)) =
        shrunk.as_ref().or(only.as_ref()).or(failures.first().filter(|_| options.count() == 1))
    {
        print_timeline(&script.description(), outcome)?;
        page.iter().try_for_each(|file| report::write(file, &script.description(), outcome))?;
    }
    write!(out, "{coverage}")?;
    for (script, outcome) in failures.iter().filter(|_| !options.lists_at_once()) {
        print_failure(source, script, outcome)?;
    }
    if let Some((script, outcome)) = shrunk {
        writeln!(out, "FAIL  shrunk to {} faults and edits: {}", script.episodes(), script.failure(&outcome))?;
        writeln!(
            out,
            "      quorate-sim run {}",
            quoted(&script.save(options.out.as_deref().unwrap_or(Path::new(".")))?)
        )?;
    }
    let cut_short = if cut_short > 0 { format!(", {cut_short} cut short") } else { String::new() };
    let (verdict, hours) = (if failures.is_empty() { "ok  " } else { "FAIL" }, virtual_time.as_secs_f64() / 3600.0);
    writeln!(
        out,
        "{verdict}  {} ({started} seeds from {first}, {} failed{cut_short}, {hours:.1} h of virtual time)",
        files(source),
        failures.len()
    )?;
    Ok(failures.is_empty())
}

/// Not from `fastrand`, which every run that this thread has played has seeded.
fn fresh_seed() -> u64 {
    RandomState::new().hash_one(()) % FRESH_SEEDS
}

fn print_failure(source: &impl Source, script: &Script, outcome: &Outcome) -> io::Result<()> {
    let (mut out, (command, _)) = (io::stdout().lock(), source.command());
    writeln!(out, "FAIL  seed {}: {}", script.seed, script.failure(outcome))?;
    writeln!(out, "      quorate-sim {command} --seed {} {}", script.seed, files(source))
}

fn files(source: &impl Source) -> String {
    itertools::join(source.command().1.iter().map(|file| quoted(file)), " ")
}

/// A path as a shell takes it.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|it| it.is_alphanumeric() || "-_./".contains(it));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn play_seeds(source: &impl Source, options: &Options, first: u64) -> anyhow::Result<Progress> {
    let began = Instant::now();
    let (coverage, failures) = (source.goals(), Vec::new());
    let progress =
        Mutex::new(Progress { started: 0, cut_short: 0, coverage, virtual_time: Duration::ZERO, failures, only: None });
    let next_seed = || {
        let mut progress = progress.lock();
        let is_late = progress.started > 0 && options.time.is_some_and(|time| began.elapsed() >= time);
        let goes_on =
            progress.started < options.count() && !is_late && (options.keep_going || progress.failures.is_empty());
        progress.started += u64::from(goes_on);
        goes_on.then(|| first.wrapping_add(progress.started - 1))
    };
    let work = || {
        while let Some(seed) = next_seed() {
            let (script, mut outcome) = source.play(seed)?;
            let mut progress = progress.lock();
            progress.coverage.add(&script, &outcome);
            progress.cut_short += usize::from(script.is_cut_short);
            progress.virtual_time += outcome.took;
            if outcome.failure.is_some() {
                // A long search may keep many, and shows none of them whole.
                if options.lists_at_once() {
                    print_failure(source, &script, &outcome)?;
                }
                if options.count() > 1 {
                    (outcome.journal, outcome.timeline) = Default::default();
                }
                progress.failures.push((script, outcome));
            } else if options.count() == 1 {
                progress.only = Some((script, outcome));
            }
        }
        anyhow::Ok(())
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    Ok(progress.into_inner())
}
