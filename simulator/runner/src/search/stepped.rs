//! A search of a scenario: its own steps, with bursts of drawn faults between them.
//!
//! The faults may rightly change what the scenario's expectations are about, such as which pod leads. So an expectation
//! that is not met is no failure. The later steps count on it, however, and are then left out.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use itertools::Itertools;
use quorate_common::manifest;
use serde_json::Value;

use super::{
    Coverage, Source,
    episodes::Schedule,
    faults::Targets,
    script::{Line, Origin, Script},
    soak::PATIENCE,
};
use crate::{
    operators::main_kinds,
    play::{self, Cause, Outcome},
    scenario::{self, Action, Scenario},
    timeline::items,
};

pub(crate) struct Stepped {
    file: [PathBuf; 1],
    flags: Value,
    steps: Vec<Line>,
    /// The indexes of the steps that give the operators something to do.
    busy_steps: Vec<usize>,
    /// Heals the scenario's own faults, and gives the operators time to break a rule.
    healing: Vec<Line>,
    /// Those expectations of a good end that the scenario meets without drawn faults.
    ending: Vec<Line>,
    targets: Targets,
}

impl Stepped {
    /// None if no operator writes in the scenario.
    pub(crate) fn new(scenario: &Scenario) -> anyhow::Result<Option<Self>> {
        let (path, clean) = (&scenario.path, play::play(scenario, None)?);
        if let Some(failure) = clean.failure {
            bail!("the scenario fails with no fault at all: {failure}");
        }
        let [file]: [Value; 1] =
            manifest::documents(&scenario::read(path)?)?.try_into().ok().context("it has changed")?;
        let steps = items(&file["steps"]).iter().enumerate().map(|(index, step)| line(index, step, path));
        let actions = || scenario.steps.iter().map(|step| &step.action);
        let is_passive = |it: &Action| matches!(it, Action::Say(_) | Action::Wait(_) | Action::Expect { .. });
        let faults = actions().filter_map(|action| match action {
            Action::Inject { fault, .. } if !fault.is_momentary() => Some(fault.to_string()),
            _ => None,
        });
        let healing = faults.unique().map(|fault| Line::frame(format!("heal: {fault}")).optional());
        let mut search = Self {
            file: [path.clone()],
            flags: file["flags"].clone(),
            steps: steps.collect::<anyhow::Result<_>>()?,
            busy_steps: actions().positions(|action| !is_passive(action)).collect(),
            healing: healing.chain([Line::frame("wait: 2m")]).collect(),
            ending: Vec::new(),
            targets: Targets::of(&clean),
        };
        if search.targets.operators.is_empty() {
            return Ok(None);
        }
        search.ending = search.ending_that_holds(&clean)?;
        Ok(Some(search))
    }

    fn ending_that_holds(&self, clean: &Outcome) -> anyhow::Result<Vec<Line>> {
        let resources = clean.journal.iter().filter(|change| main_kinds().any(|(kind, _)| kind == change.kind));
        let subjects = resources
            .map(|it| format!("{}/{}, namespace: {}", it.kind, it.name, it.namespace.as_deref().unwrap_or_default()));
        let checks = subjects.unique().map(|subject| format!("expect: {subject}, is: Ready"));
        let checks: Vec<_> = checks.chain(["expect: quiet, for: 2m".to_owned()]).collect();
        let before = [&self.steps[..], &self.healing].concat();
        let tried = before.iter().cloned().chain(checks.iter().map(|check| Line::frame(check).optional()));
        let taken = self.script(0, tried.collect()).play()?.taken;
        let holding = checks.iter().zip(before.len()..).filter(|(_, index)| taken.contains(index));
        Ok(holding.map(|(check, _)| Line::frame(format!("{check}, within: {PATIENCE}"))).collect())
    }

    fn script(&self, seed: u64, lines: Vec<Line>) -> Script {
        let name = self.file[0].file_stem().unwrap_or_default().to_string_lossy().into();
        Script { name, seed, flags: self.flags.clone(), lines, is_cut_short: false }
    }

    fn draw(&self, seed: u64) -> Vec<Line> {
        let mut schedule = Schedule::new(seed);
        let bursts: Vec<_> =
            (0..schedule.random.u8(1..=3)).filter_map(|_| schedule.random.choice(&self.busy_steps)).collect();
        for (index, step) in self.steps.iter().enumerate() {
            schedule.lines.push(step.clone());
            if bursts.contains(&&index) {
                for _ in 0..schedule.random.u8(2..=4) {
                    schedule.go_on();
                    let fault = self.targets.draw(&mut schedule.random);
                    schedule.begin(fault);
                }
                schedule.go_on();
                schedule.end_all();
            }
        }
        schedule.lines
    }
}

fn line(index: usize, step: &Value, scenario: &Path) -> anyhow::Result<Line> {
    let folder = scenario.parent().unwrap_or(scenario);
    let file = step["apply"].as_str().map(|file| folder.join(file).canonicalize()).transpose()?;
    let keys = step
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "optional" && (*key != "apply" || file.is_none()));
    let keys = keys.map(|(key, value)| format!("{key}: {value}")).join(", ");
    Ok(Line { origin: Origin::Scenario(index), file, keys, is_optional: step["optional"] == true })
}

impl Source for Stepped {
    fn play(&self, seed: u64) -> anyhow::Result<(Script, Outcome)> {
        let steps = self.draw(seed);
        let mut script = self.script(seed, [&steps[..], &self.healing, &self.ending].concat());
        let mut outcome = script.play()?;
        while let Some(Cause::Step(index)) = outcome.cause
            && matches!(script.lines[index].origin, Origin::Scenario(_))
        {
            script = Script { is_cut_short: true, ..self.script(seed, [&steps[..index], &self.healing].concat()) };
            outcome = script.play()?;
        }
        Ok((script, outcome))
    }

    fn command(&self) -> (&'static str, &[PathBuf]) {
        ("explore", &self.file)
    }

    fn goals(&self) -> Coverage {
        Coverage::new(self.targets.topics(), &self.targets.operators)
    }
}
