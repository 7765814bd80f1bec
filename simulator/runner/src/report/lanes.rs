//! The life of each pod and Job, as spans of time, from the cluster's journal.

use std::{collections::BTreeMap, time::Duration};

use quorate_simulator::Change;

use crate::timeline::{ROLE, Stint, condition, field};

/// The role of the pod that takes a database's writes, which no label shows.
pub(super) const WRITER: &str = "writer";

/// All the objects that bore one name, one after another.
pub(super) struct Lane {
    pub name: String,
    pub spans: Vec<Span>,
}

pub(super) struct Span {
    pub from: Duration,
    pub to: Duration,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum State {
    Pod {
        role: Option<String>,
        ready: bool,
    },
    /// How it ended, which colours its whole span.
    Job(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Succeeded,
    Failed,
    Unfinished,
}

/// In order of name. A Job's pods are left to the Job's lane.
pub(super) fn pods(journal: &[Change], writers: &[Stint], end: Duration) -> Vec<Lane> {
    let mut lanes = lanes(journal, "Pod", end, |Change { after, .. }, _| {
        let is_shown = after.is_some() && field(after, "/metadata/ownerReferences/0/kind") != "Job";
        is_shown.then(|| State::Pod {
            role: field(after, ROLE).as_str().map(str::to_owned),
            ready: condition(after, "Ready").is_some() && field(after, "/metadata/deletionTimestamp").is_null(),
        })
    });
    for stint in writers {
        for lane in lanes.iter_mut().filter(|lane| lane.name == lane_name(Some(&stint.namespace), &stint.pod)) {
            lane.spans = lane.spans.iter().flat_map(|span| mark_writer(span, stint)).collect();
        }
    }
    lanes.sort_by_cached_key(|lane| match lane.name.rsplit_once('-').map(|(set, ordinal)| (set, ordinal.parse())) {
        Some((set, Ok(ordinal))) => (set.to_owned(), ordinal),
        _ => (lane.name.clone(), 0_u32),
    });
    lanes
}

/// The parts of `span` before, during and after `stint`.
fn mark_writer(span: &Span, stint: &Stint) -> impl Iterator<Item = Span> + use<> {
    let [from, to] = [stint.from, stint.to].map(|time| time.clamp(span.from, span.to));
    let writing = State::Pod { role: Some(WRITER.to_owned()), ready: true };
    let parts = [(span.from, from, span.state.clone()), (from, to, writing), (to, span.to, span.state.clone())];
    parts.into_iter().filter(|(from, to, _)| from < to).map(|(from, to, state)| Span { from, to, state })
}

fn lane_name(namespace: Option<&str>, name: &str) -> String {
    match namespace {
        None | Some("default") => name.to_owned(),
        Some(namespace) => format!("{namespace}/{name}"),
    }
}

/// In the order in which they started.
pub(super) fn jobs(journal: &[Change], end: Duration) -> Vec<Lane> {
    lanes(journal, "Job", end, |Change { after, .. }, open| {
        let endings = [("Complete", Ending::Succeeded), ("Failed", Ending::Failed)];
        match endings.into_iter().find(|(type_, _)| condition(after, type_).is_some()) {
            Some((_, ending)) => {
                open.into_iter().for_each(|state| *state = State::Job(ending));
                None
            }
            None => after.as_ref().map(|_| State::Job(Ending::Unfinished)),
        }
    })
}

/// `next` gives the state that a change leads to, if it is one to draw, and may amend the state that it ends.
fn lanes(
    journal: &[Change],
    kind: &str,
    end: Duration,
    next: impl Fn(&Change, Option<&mut State>) -> Option<State>,
) -> Vec<Lane> {
    let mut lives = BTreeMap::<String, (Vec<Span>, Option<Span>)>::new();
    for change in journal.iter().filter(|change| change.kind == kind) {
        let (closed, open) = lives.entry(lane_name(change.namespace.as_deref(), &change.name)).or_default();
        let state = next(change, open.as_mut().map(|span| &mut span.state));
        if state.as_ref() != open.as_ref().map(|span| &span.state) {
            closed.extend(open.take().map(|span| Span { to: change.at, ..span }));
            *open = state.map(|state| Span { from: change.at, to: end, state });
        }
    }
    let lane =
        |(name, (closed, open)): (_, (Vec<_>, _))| Lane { name, spans: closed.into_iter().chain(open).collect() };
    let mut lanes: Vec<_> = lives.into_iter().map(lane).filter(|lane| !lane.spans.is_empty()).collect();
    lanes.sort_by_key(|lane| lane.spans.first().map(|span| span.from));
    lanes
}
