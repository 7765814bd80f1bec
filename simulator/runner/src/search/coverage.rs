//! What a search has reached, and what it never did.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use clap::ValueEnum;
use itertools::Itertools;

use super::{
    edits::{BAD_IMAGE, IMAGE_FAULTS},
    faults::mishap_topic,
    script::{Origin, Script, Topic},
};
use crate::{
    operators::{is_request, main_kinds},
    play::Outcome,
    scenario::{Fault, VERBS},
    timeline::{field, items},
};

/// The manual has the one list of the conditions' reasons.
const MANUAL: &str = include_str!("../../../../docs/conditions.md");
const OPERATORS: [&str; 4] = ["rsm", "svc-merger", "pxc", "ndb"];

/// In how many runs each thing has happened.
pub(crate) struct Coverage {
    topics: BTreeMap<Topic, usize>,
    /// The faults that only a scenario injects.
    not_drawn: Vec<Fault>,
    /// By the verb.
    steps: BTreeMap<&'static str, usize>,
    reasons: BTreeMap<String, usize>,
}

impl Coverage {
    pub(super) fn new(topics: impl Iterator<Item = Topic>, operators: &BTreeSet<String>) -> Self {
        let reasons = operators.iter().flat_map(|operator| documented_reasons(operator));
        let topics = Vec::from_iter(topics);
        let is_drawn = |fault: &Fault| {
            let is_part_of_edit = IMAGE_FAULTS.contains(fault) && topics.contains(&Topic::Edit(BAD_IMAGE));
            is_part_of_edit || topics.contains(&Topic::Fault(fault.to_string()))
        };
        Self {
            not_drawn: Fault::value_variants().iter().copied().filter(|fault| !is_drawn(fault)).collect(),
            topics: topics.into_iter().map(|topic| (topic, 0)).collect(),
            steps: VERBS.map(|verb| (verb, 0)).into(),
            reasons: reasons.map(|reason| (reason.to_owned(), 0)).collect(),
        }
    }

    pub(super) fn add(&mut self, script: &Script, outcome: &Outcome) {
        // An episode counts if its first step was taken, and had an effect. A mishap counts once it has struck.
        let is_first =
            |index: usize| script.lines.iter().position(|it| it.origin == script.lines[index].origin) == Some(index);
        let begun = outcome.taken.iter().filter(|index| is_first(**index) && !outcome.idle.contains(index));
        let begun = begun.map(|index| &script.lines[*index].origin);
        let awaited: Vec<_> = quorate_simulator::Mishap::ALL.iter().copied().map(mishap_topic).collect();
        let topics = begun.filter_map(|origin| match origin {
            Origin::Episode { topic, .. } if !awaited.contains(topic) => Some(topic.clone()),
            _ => None,
        });
        count(&mut self.topics, topics.chain(outcome.struck.iter().copied().map(mishap_topic)));

        count(&mut self.steps, outcome.verbs.iter().copied());

        let statuses = outcome
            .journal
            .iter()
            .filter(|change| is_request(&change.kind) || main_kinds().any(|(kind, _)| kind == change.kind));
        let parts =
            statuses.flat_map(|it| ["/status/conditions", "/status/members"].map(|list| items(field(&it.after, list))));
        let reasons = parts.flatten().filter_map(|part| part["reason"].as_str().or(part["problem"]["reason"].as_str()));
        count(&mut self.reasons, reasons.unique().map(str::to_owned));
    }
}

fn count<T: Ord>(counts: &mut BTreeMap<T, usize>, seen: impl IntoIterator<Item = T>) {
    for key in BTreeSet::from_iter(seen) {
        *counts.entry(key).or_default() += 1;
    }
}

/// The words in the manual's columns of reasons, in the operator's own section and in those of no operator.
fn documented_reasons(operator: &str) -> Vec<&'static str> {
    let (mut reasons, mut applies, mut column) = (Vec::new(), true, None);
    for line in MANUAL.lines() {
        let mut cells = line.split('|').map(str::trim);
        if let Some(title) = line.strip_prefix("## ") {
            applies = title == operator || !OPERATORS.contains(&title);
        } else if !line.starts_with('|') {
            column = None;
        } else if let Some(cell) = column.and_then(|column| cells.nth(column)) {
            // A reason that only some operators give names them in brackets.
            let is_ours = !cell.contains('(') || cell.contains(operator);
            reasons.extend(
                cell.split('`')
                    .skip(1)
                    .step_by(2)
                    .filter(|word| applies && is_ours && word.starts_with(char::is_uppercase)),
            );
        } else {
            column = cells.position(|heading| heading == "Reason" || heading == "Other reasons");
        }
    }
    reasons
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut faults, mut edits) = (Vec::new(), Vec::new());
        for (topic, runs) in &self.topics {
            match topic {
                Topic::Fault(name) => faults.push((name.as_str(), *runs)),
                Topic::Edit(name) => edits.push((*name, *runs)),
                Topic::Wait => {}
            }
        }
        let steps = self.steps.iter().map(|(verb, runs)| (*verb, *runs)).collect();
        let reasons = self.reasons.iter().map(|(reason, runs)| (reason.as_str(), *runs)).collect();
        for (title, counts) in [("Faults", faults), ("Edits", edits), ("Steps", steps), ("Reasons", reasons)] {
            let reached =
                counts.iter().filter(|(_, runs)| *runs > 0).map(|(name, runs)| format!("{name} ({runs})")).join(", ");
            let never = counts.iter().filter(|(_, runs)| *runs == 0).map(|(name, _)| name).join(", ");
            for (verdict, names) in
                [("reached", reached), ("never reached", never)].into_iter().filter(|it| !it.1.is_empty())
            {
                writeln!(formatter, "{title} {verdict}: {names}")?;
            }
        }
        writeln!(formatter, "Faults that this search does not draw: {}", self.not_drawn.iter().join(", "))
    }
}
