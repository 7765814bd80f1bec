//! A scenario that a seed has made, as text that remembers where each step came from.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::Context;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    play::{self, Outcome},
    scenario::Scenario,
};

#[derive(Clone)]
pub(crate) struct Script {
    /// What it was made from, for the name of its file.
    pub(super) name: String,
    pub(super) seed: u64,
    pub(super) flags: Value,
    pub(super) lines: Vec<Line>,
    /// Whether the end of its scenario was left out, because the faults led the run elsewhere.
    pub(super) is_cut_short: bool,
}

/// One step.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Line {
    pub(super) origin: Origin,
    /// The file that it applies, as an absolute path.
    pub(super) file: Option<PathBuf>,
    /// Its other keys, in YAML's flow style without the braces.
    pub(super) keys: String,
    pub(super) is_optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Origin {
    /// It sets the stage, or judges the end.
    Frame,
    /// It is the step with this index in the scenario that is searched.
    Scenario(usize),
    /// It was drawn. The steps of one episode, such as a fault and its healing, stand or fall together.
    Episode { number: usize, topic: Topic },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Fault(String),
    Edit(&'static str),
    Wait,
}

impl Line {
    pub(super) fn frame(keys: impl Into<String>) -> Self {
        Self { origin: Origin::Frame, file: None, keys: keys.into(), is_optional: false }
    }

    pub(super) fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// `folder` is the one that the file's path is to be relative to.
    fn text(&self, folder: Option<&Path>) -> String {
        let relative =
            |file: &PathBuf| folder.and_then(|it| pathdiff::diff_paths(file, it)).unwrap_or_else(|| file.clone());
        let apply = self.file.as_ref().map(|file| format!("apply: {}", json!(relative(file).to_string_lossy())));
        let keys = [apply.as_deref(), Some(&self.keys), self.is_optional.then_some("optional: true")];
        format!("{{{}}}", keys.into_iter().flatten().filter(|keys| !keys.is_empty()).join(", "))
    }
}

impl Script {
    pub(super) fn description(&self) -> String {
        format!("Seed {} of {}.", self.seed, self.name)
    }

    fn text(&self, folder: Option<&Path>) -> String {
        let flags = if self.flags.is_null() { String::new() } else { format!("flags: {}\n", self.flags) };
        let steps = self.lines.iter().map(|line| format!("  - {}\n", line.text(folder))).join("");
        format!("description: {}\n{flags}seed: {}\nsteps:\n{steps}", json!(self.description()), self.seed)
    }

    pub(super) fn play(&self) -> anyhow::Result<Outcome> {
        play::play(&Scenario { is_drawn: true, ..Scenario::parse(Path::new(""), &self.text(None))? }, None)
    }

    /// Why it has failed, without the place in a file that does not exist.
    pub(super) fn failure<'a>(&self, outcome: &'a Outcome) -> &'a str {
        outcome.failure.as_deref().and_then(|failure| failure.split_once(' ')).unwrap_or_default().1
    }

    /// How many faults and edits it has.
    pub(super) fn episodes(&self) -> usize {
        let numbers = self.lines.iter().filter_map(|line| match &line.origin {
            Origin::Episode { number, topic } if *topic != Topic::Wait => Some(number),
            _ => None,
        });
        numbers.unique().count()
    }

    /// Writes it into `folder`, and returns the file. No file with other content is replaced.
    pub(super) fn save(&self, folder: &Path) -> anyhow::Result<PathBuf> {
        let write = || {
            fs::create_dir_all(folder)?;
            let text = self.text(Some(&folder.canonicalize()?));
            let mut file = folder.join(format!("{}-seed-{}.yaml", self.name, self.seed));
            while fs::read(&file).is_ok_and(|found| found != text.as_bytes()) {
                file.set_extension("again.yaml");
            }
            fs::write(&file, text)?;
            io::Result::Ok(file)
        };
        write().with_context(|| format!("could not save the shrunk scenario in {}", folder.display()))
    }
}
