//! A soak: a script of drawn edits and faults, made from nothing but a manifest.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use quorate_common::manifest;
use serde_json::{Value, json};

use super::{
    Coverage, Source,
    edits::History,
    episodes::{Episode, Schedule, pick},
    faults::Targets,
    resource::Resource,
    script::{Line, Script, Topic},
};
use crate::{operators::main_kinds, play::Outcome, scenario};

/// So that five members have a node each.
const MORE_NODES: [&str; 2] = ["addNode: node-4, zone: zone-1", "addNode: node-5, zone: zone-2"];
const VOLUMES: [&str; 2] = ["local-volumes", "zonal-volumes"];
/// Longer than every back-off, timeout and retry that the faults can have started.
pub(super) const PATIENCE: &str = "1h";

pub(crate) struct Soak {
    files: Vec<PathBuf>,
    /// The steps that apply the files.
    start: Vec<Line>,
    resources: Vec<Resource>,
    targets: Targets,
}

impl Soak {
    /// Fails unless the manifest, with no faults, gives resources that become ready.
    pub(crate) fn new(files: &[PathBuf]) -> anyhow::Result<Self> {
        let (mut objects, mut start) = (Vec::new(), Vec::from(MORE_NODES.map(Line::frame)));
        for file in files {
            objects.extend(manifest::objects(&scenario::read(file)?).with_context(|| file.display().to_string())?);
            start.push(Line { file: Some(file.canonicalize()?), ..Line::frame("") });
        }
        let resources: Vec<_> = objects.iter().filter_map(|object| Resource::new(object, &objects)).collect();
        let kinds = itertools::join(main_kinds().map(|(kind, _)| kind), ", ");
        ensure!(!resources.is_empty(), "a soak needs a manifest with one of these kinds: {kinds}");
        start.extend(resources.iter().flat_map(Resource::preparation).map(Line::frame));

        let mut soak = Self { files: files.to_owned(), start, resources, targets: Targets::default() };
        let script = soak.script(0, soak.start.iter().cloned().chain(soak.ready()).collect());
        let clean = script.play()?;
        if clean.failure.is_some() {
            bail!("the manifest fails with no fault at all: {}", script.failure(&clean));
        }
        soak.targets = Targets::of(&clean);
        Ok(soak)
    }

    fn ready(&self) -> impl Iterator<Item = Line> {
        self.resources.iter().map(|it| Line::frame(format!("expect: {}, is: Ready, within: {PATIENCE}", it.subject())))
    }

    fn script(&self, seed: u64, lines: Vec<Line>) -> Script {
        let name = self.files.last().and_then(|file| file.file_stem()).unwrap_or_default().to_string_lossy().into();
        // The default wait for a lost node would outlast most faults.
        let operators = self.resources.iter().map(|it| it.operator).filter(|operator| *operator != "svc-merger");
        let flags: serde_json::Map<_, _> =
            operators.map(|it| (it.to_owned(), json!(["--replace-after-seconds=20"]))).collect();
        Script {
            name,
            seed,
            flags: if flags.is_empty() { Value::Null } else { flags.into() },
            lines,
            is_cut_short: false,
        }
    }

    pub(super) fn draw(&self, seed: u64) -> Script {
        let (mut schedule, mut history) = (Schedule::new(seed), History::default());
        let volumes = pick(&mut schedule.random, &[None, None, Some(VOLUMES[0]), Some(VOLUMES[1])]);
        if let Some(volumes) = volumes {
            schedule.begin(Episode::new(Topic::Fault((*volumes).to_owned()), format!("inject: {volumes}")));
        }
        schedule.lines.extend(self.start.iter().cloned());
        if volumes.is_some() {
            schedule.lines.extend(self.resources.iter().filter_map(Resource::loosen_spread).map(Line::frame));
        }
        for round in 0..schedule.random.u8(6..=16) {
            let resource = pick(&mut schedule.random, &self.resources);
            // Most episodes should meet a database that works.
            if schedule.is_calm() && schedule.random.u8(..10) < if round == 0 { 9 } else { 5 } {
                schedule.begin(Episode::new(Topic::Wait, format!("expect: {}, is: Ready", resource.subject())));
            }
            let episode = match schedule.random.u8(..5) {
                0 | 1 => resource.draw(&mut schedule.random, &mut history),
                _ => self.targets.draw(&mut schedule.random),
            };
            schedule.begin(episode);
            schedule.go_on();
        }
        schedule.end_all();
        schedule.lines.extend(self.resources.iter().flat_map(Resource::remedies).map(|it| Line::frame(it).optional()));
        let rest = [format!("expect: quiet, for: 2m, within: {PATIENCE}"), "expect: fresh".to_owned()];
        let requests = self.resources.iter().flat_map(Resource::requests_end).map(Line::frame);
        let writes = self.resources.iter().filter_map(Resource::keeps_writes);
        let backups = self.resources.iter().flat_map(Resource::last_backup);
        let checks = writes.chain(history.confirmations().cloned()).map(Line::frame);
        let last = backups.chain(rest).map(Line::frame);
        let ending = requests.chain(self.ready()).chain(checks).chain(self.ready()).chain(last).chain(self.ready());
        self.script(seed, schedule.lines.into_iter().chain(ending).collect())
    }
}

impl Source for Soak {
    fn play(&self, seed: u64) -> anyhow::Result<(Script, Outcome)> {
        let script = self.draw(seed);
        script.play().map(|outcome| (script, outcome))
    }

    fn command(&self) -> (&'static str, &[PathBuf]) {
        ("soak", &self.files)
    }

    fn goals(&self) -> Coverage {
        let volumes = VOLUMES.map(|fault| Topic::Fault(fault.to_owned()));
        let edits = self.resources.iter().flat_map(Resource::topics);
        Coverage::new(self.targets.topics().chain(volumes).chain(edits), &self.targets.operators)
    }
}
