//! A search of a scenario: its own steps, with bursts of drawn faults between them.
//!
//! The faults may rightly change what the scenario's expectations are about, such as which pod leads. So an expectation
//! that is not met is no failure. The later steps count on it, however, and are then left out. The resources must
//! recover all the same.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use itertools::Itertools;
use parking_lot::Mutex;
use quorate_common::manifest;
use quorate_simulator::Verb;
use serde_json::Value;

use super::{
    Coverage, Source,
    episodes::Schedule,
    faults::Targets,
    resource::Resource,
    script::{Line, Origin, Script},
    soak::PATIENCE,
};
use crate::{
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
    /// The resources that the scenario makes.
    resources: Vec<Resource>,
    /// What [`Self::ending`] has found so far.
    endings: Mutex<BTreeMap<usize, Vec<Line>>>,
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
        let objects = clean.journal.iter().filter(|change| change.verb == Verb::Created).flat_map(|it| &it.after);
        let resources = objects.filter_map(|object| Resource::new(object, &[])).unique_by(Resource::subject);
        let search = Self {
            file: [path.clone()],
            flags: file["flags"].clone(),
            steps: steps.collect::<anyhow::Result<_>>()?,
            busy_steps: actions().positions(|action| !is_passive(action)).collect(),
            healing: healing.chain([Line::frame("wait: 2m")]).collect(),
            resources: resources.collect(),
            endings: Mutex::default(),
            targets: Targets::of(&clean),
        };
        Ok((!search.targets.operators.is_empty()).then_some(search))
    }

    /// Returns the expectations of a good end that are met after so many of the scenario's steps, with no drawn faults.
    fn ending(&self, steps: usize) -> anyhow::Result<Vec<Line>> {
        if let Some(known) = self.endings.lock().get(&steps) {
            return Ok(known.clone());
        }
        let ready = self.resources.iter().map(|it| (it.remedies(), format!("expect: {}, is: Ready", it.subject())));
        let checks: Vec<_> = ready.chain([(Vec::new(), "expect: quiet, for: 2m".to_owned())]).collect();
        let before = [&self.steps[..steps], &self.healing].concat();
        let tried = before.iter().cloned().chain(checks.iter().map(|(_, check)| Line::frame(check).optional()));
        let taken = self.script(0, tried.collect()).play()?.taken;
        let mut ending = Vec::new();
        for ((remedies, check), _) in checks.iter().zip(before.len()..).filter(|(_, index)| taken.contains(index)) {
            ending.extend(remedies.iter().map(|remedy| Line::frame(remedy).optional()));
            ending.push(Line::frame(format!("{check}, within: {PATIENCE}")));
        }
        self.endings.lock().insert(steps, ending.clone());
        Ok(ending)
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
        let mut script = self.script(seed, [&steps[..], &self.healing, &self.ending(self.steps.len())?].concat());
        let mut outcome = script.play()?;
        while let Some(Cause::Step(index)) = outcome.cause
            && let Origin::Scenario(step) = script.lines[index].origin
        {
            let lines = [&steps[..index], &self.healing, &self.ending(step)?].concat();
            script = Script { is_cut_short: true, ..self.script(seed, lines) };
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
