//! Takes faults and edits out of a script that fails, for as long as it fails in the same way.

use itertools::Itertools;

use super::script::{Line, Origin, Script};
use crate::play::{Cause, Outcome};

/// Returns a script from which no single episode can be taken, and its run.
pub(super) fn shrink(script: &Script, outcome: &Outcome) -> anyhow::Result<(Script, Outcome)> {
    let mut shrinking = Shrinking { symptom: symptom(script, outcome), best: script.clone() };
    let mut run_length = shrinking.parts().len().div_ceil(2).max(1);
    loop {
        let mut has_shrunk = false;
        // From the end, since what comes after a failure is the cheapest to lose.
        for run in shrinking.parts().rchunks(run_length) {
            has_shrunk |= shrinking.attempt(|lines| lines.retain(|line| !run.contains(&line.origin)))?;
        }
        if run_length == 1 && !has_shrunk {
            break;
        }
        run_length = run_length.div_ceil(2);
    }
    // A scenario that is kept as a test must not pass by skipping its faults.
    let taken = shrinking.best.play()?.taken;
    let last = taken.last().copied().unwrap_or(0);
    shrinking.attempt(|lines| {
        let was_skipped = |index: usize| index < last && !taken.contains(&index);
        let kept = lines.drain(..).enumerate().filter(|(index, _)| !was_skipped(*index));
        *lines = kept.map(|(index, line)| Line { is_optional: line.is_optional && index > last, ..line }).collect();
    })?;
    let outcome = shrinking.best.play()?;
    Ok((shrinking.best, outcome))
}

/// What two failures must share to count as one.
#[derive(PartialEq)]
enum Symptom {
    /// The words of the complaint, without those that name an object or have a number.
    BrokenRule(String),
    /// The keys of the step that failed.
    Step(String),
}

fn symptom(script: &Script, outcome: &Outcome) -> Option<Symptom> {
    Some(match outcome.cause? {
        Cause::Rule => Symptom::BrokenRule(
            script.failure(outcome).split(' ').filter(|it| it.chars().all(char::is_alphabetic)).join(" "),
        ),
        Cause::Step(index) => Symptom::Step(script.lines[index].keys.clone()),
    })
}

struct Shrinking {
    best: Script,
    symptom: Option<Symptom>,
}

impl Shrinking {
    /// What may be taken out. The ending counts on the scenario's own steps, but the safety rules do not.
    fn parts(&self) -> Vec<Origin> {
        let is_loose = |origin: &&Origin| match origin {
            Origin::Frame => false,
            Origin::Scenario(_) => matches!(self.symptom, Some(Symptom::BrokenRule(_))),
            Origin::Episode { .. } => true,
        };
        let origins = self.best.lines.iter().map(|line| &line.origin).filter(is_loose);
        origins.cloned().fold(Vec::new(), |mut parts, origin| {
            parts.extend((!parts.iter().contains(&origin)).then_some(origin));
            parts
        })
    }

    /// Keeps the change if the script still fails in the same way.
    fn attempt(&mut self, change: impl FnOnce(&mut Vec<Line>)) -> anyhow::Result<bool> {
        let mut candidate = self.best.clone();
        change(&mut candidate.lines);
        let still_fails = symptom(&candidate, &candidate.play()?) == self.symptom;
        if still_fails {
            self.best = candidate;
        }
        Ok(still_fails)
    }
}
