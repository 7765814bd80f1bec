//! The chart: rows of marks and lanes of spans, placed along the time axis in percent so that it fits any window.

use std::{collections::BTreeMap, time::Duration};

use maud::{Markup, html};
use quorate_simulator::Change;

use super::{
    axis::Axis,
    lanes::{self, Ending, Lane, Span, State},
};
use crate::{
    operators::operator_name,
    play::Outcome,
    timeline::{Entry, USER, Voice, begins_deletion, clock, field, items},
};

/// The classes of `style.css` for roles that do not lead.
const ROLE_CLASSES: [&str; 4] = ["role-a", "role-b", "role-c", "role-d"];
/// About the share of the axis that one letter takes.
const LETTER: f64 = 0.008;

pub(super) fn chart(outcome: &Outcome) -> Markup {
    let Outcome { journal, timeline, writers, took, .. } = outcome;
    let (pods, jobs) = (lanes::pods(journal, writers, *took), lanes::jobs(journal, *took));
    let mut writes = BTreeMap::<_, Vec<_>>::new();
    for (operator, change) in journal.iter().filter_map(|change| Some((operator_name(&change.actor)?, change))) {
        writes.entry(operator).or_default().push(change);
    }
    let spans = pods.iter().chain(&jobs).flat_map(|lane| &lane.spans).flat_map(|span| [span.from, span.to]);
    let moments = timeline.iter().map(|entry| entry.at).chain(writes.values().flatten().map(|change| change.at));
    let chart = Chart { axis: Axis::new(moments.chain(spans).chain([*took])), roles: role_classes(journal, &pods) };
    let told = |voice: Voice| timeline.iter().filter(move |entry| entry.voice == voice);

    html! {
        ol { @for heading in told(Voice::Heading) { li { (heading.text) } } }
        .chart {
            .row { span {} .track.backdrop { (chart.backdrop(told(Voice::Heading))) } }
            (row("steps", html! { @for entry in told(Voice::Of(USER.to_owned())) { (chart.mark("step", entry)) } }))
            (row("faults", html! { @for entry in told(Voice::Fault) { (chart.mark("fault", entry)) } }))
            @for (operator, changes) in &writes {
                (row(&format!("{operator} writes"), html! { @for change in changes { (chart.write(change)) } }))
            }
            @for (title, lanes) in [("Pods", &pods), ("Jobs", &jobs)] {
                @if !lanes.is_empty() { h3 { (title) } }
                @for lane in lanes { (row(&lane.name, html! { @for span in &lane.spans { (chart.span(span)) } })) }
            }
        }
        (chart.legend())
    }
}

fn row(name: &str, track: Markup) -> Markup {
    html! { .row { span title=(name) { (name) } .track { (track) } } }
}

/// A class for each role that a pod had. Those that a spec says lead share one, whatever they are called.
fn role_classes(journal: &[Change], pods: &[Lane]) -> Vec<(String, &'static str)> {
    let declared = journal.iter().flat_map(|change| items(field(&change.after, "/spec/roles")));
    let leaders: Vec<_> =
        declared.filter(|role| role["isLeader"] == true).filter_map(|it| it["name"].as_str()).collect();
    let (mut classes, mut free) = (Vec::<(String, _)>::new(), ROLE_CLASSES.into_iter().cycle());
    for span in pods.iter().flat_map(|lane| &lane.spans) {
        if let State::Pod { role: Some(role), .. } = &span.state
            && classes.iter().all(|(known, _)| known != role)
        {
            let leads = role == lanes::WRITER || leaders.iter().any(|leader| leader.eq_ignore_ascii_case(role));
            classes.push((role.clone(), if leads { "leader" } else { free.next().unwrap_or_default() }));
        }
    }
    classes
}

struct Chart {
    axis: Axis,
    roles: Vec<(String, &'static str)>,
}

impl Chart {
    fn at(&self, time: Duration) -> String {
        format!("left:{:.3}%", self.axis.share(time) * 100.0)
    }

    fn width(&self, from: Duration, to: Duration) -> f64 {
        self.axis.share(to) - self.axis.share(from)
    }

    fn between(&self, from: Duration, to: Duration) -> String {
        format!("{};width:{:.3}%", self.at(from), self.width(from, to) * 100.0)
    }

    fn backdrop<'a>(&self, headings: impl Iterator<Item = &'a Entry>) -> Markup {
        html! {
            @for (from, to) in self.axis.folds() {
                .fold style=(self.between(from, to)) { span { "+" ((to - from).as_secs()) " s" } }
            }
            @for time in self.axis.ticks() {
                .tick style=(self.at(time)) { span { (format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)) } }
            }
            @for (index, heading) in headings.enumerate() {
                .chapter style=(self.at(heading.at)) { span title=(heading.text) { (index + 1) } }
            }
        }
    }

    fn mark(&self, class: &str, Entry { at, text, .. }: &Entry) -> Markup {
        html! { i.(class) style=(self.at(*at)) title={ (clock(*at)) " " (text) } {} }
    }

    fn write(&self, change: &Change) -> Markup {
        let Change { at, kind, name, .. } = change;
        let verb = match change.before {
            None => "create",
            Some(_) if begins_deletion(change) => "delete",
            Some(_) => "update",
        };
        html! { i.write.(verb) style=(self.at(*at)) title={ (clock(*at)) " " (verb) " " (kind) " " (name) } {} }
    }

    fn span(&self, Span { from, to, state }: &Span) -> Markup {
        let (class, label, unready) = match state {
            State::Pod { role, ready } => {
                let known = self.roles.iter().find(|(name, _)| Some(name) == role.as_ref());
                let (label, class) = known.map_or(("no role", "no-role"), |(name, class)| (name.as_str(), *class));
                (class, label, !ready)
            }
            State::Job(Ending::Succeeded) => ("job", "succeeded", false),
            State::Job(Ending::Failed) => ("job-failed", "failed", false),
            State::Job(Ending::Unfinished) => ("job", "unfinished", true),
        };
        let readiness = match state {
            State::Pod { ready: true, .. } => ", Ready",
            State::Pod { ready: false, .. } => ", not Ready",
            State::Job(_) => "",
        };
        let has_room = class != "no-role" && self.width(*from, *to) > LETTER * label.len() as f64;
        html! {
            .span.(class).unready[unready] style=(self.between(*from, *to))
                title={ (clock(*from)) " to " (clock(*to)) ": " (label) (readiness) } { @if has_room { (label) } }
        }
    }

    fn legend(&self) -> Markup {
        let roles = self.roles.iter().map(|(role, class)| (format!("span {class}"), role.as_str()));
        let others = [
            ("span no-role", if self.roles.is_empty() { "Ready" } else { "no role" }),
            ("span no-role unready", "not Ready"),
            ("span job", "Job"),
            ("span job-failed", "failed Job"),
            ("write create", "create"),
            ("write update", "update"),
            ("write delete", "delete"),
        ];
        html! {
            p.legend {
                @for (class, label) in roles.chain(others.map(|(class, label)| (class.to_owned(), label))) {
                    span { i class=(class) {} (label) }
                }
                span { "Point at anything for its details." }
            }
        }
    }
}
