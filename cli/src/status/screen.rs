//! Lays out summaries for a person.

use std::io;

use itertools::Itertools;
use quorate_common::health::MemberState;

use super::{
    State, Summary,
    findings::{Finding, Severity},
    members::Member,
};
use crate::{
    kind::Kind,
    resource::{Backups, Dated},
    terminal::{BAD, DOUBTFUL, GOOD, HEADING, age, align, plain, styled, table},
};

/// Returns a line for each resource.
pub(super) fn lines(all: &[Summary], shows_namespaces: bool) -> io::Result<String> {
    let row = |it: &Summary| {
        [
            shows_namespaces.then(|| it.namespace.clone()),
            Some(format!("{}/{}", it.kind, it.name)),
            Some(state(it.state)),
            it.serving.clone(),
            it.leader.clone(),
            it.backups.as_ref().map(|it| it.last_success.as_ref().map_or("never".to_owned(), |it| age(it.time))),
            it.created.map(age),
            it.findings.iter().find(|it| it.severity != Severity::Note).map(|it| plain(&it.message)),
        ]
    };
    table(
        ["NAMESPACE", "NAME", "STATE", "SERVING", "LEADER", "BACKUP", "AGE", "MESSAGE"],
        &all.iter().map(row).collect_vec(),
    )
}

/// Returns the screen of one resource.
pub(super) fn one(summary: &Summary) -> io::Result<String> {
    let Summary { kind, namespace, name, .. } = summary;
    let title = format!("{} in {namespace}: {}", styled(HEADING, format!("{kind}/{name}")), state(summary.state));
    let facts = [
        ("Endpoint", summary.endpoint.clone()),
        (if *kind == Kind::Pxc { "Writer" } else { "Leader" }, summary.leader.clone()),
        ("Serving", summary.serving.clone()),
        ("Image", summary.image.clone()),
    ];
    let facts = facts.into_iter().chain(summary.backups.iter().flat_map(backups));
    let sources = summary.sources.iter().map(|it| {
        [Some(it.name.clone()), Some(it.state.clone()), it.reason.clone(), Some(it.ready_endpoints.to_string())]
    });
    let users = summary.users.iter().map(|it| [Some(plain(&it.name)), Some(it.state.clone()), it.secret_name.clone()]);
    let sections = [
        title,
        align(summary.findings.iter().flat_map(finding))?,
        align(facts.filter_map(|(label, value)| Some(vec![label.to_owned(), plain(&value?)])))?,
        members(&summary.members)?,
        table(["SOURCE", "STATE", "REASON", "ENDPOINTS"], &sources.collect_vec())?,
        table(["ACCOUNT", "STATE", "SECRET"], &users.collect_vec())?,
    ];
    Ok(sections.iter().filter(|section| !section.is_empty()).join("\n\n"))
}

fn state(state: State) -> String {
    let style = match state {
        State::Ready => GOOD,
        State::Unavailable | State::Degraded => BAD,
        State::Changing | State::Paused | State::Deleting | State::Pending => DOUBTFUL,
    };
    styled(style, format!("{state:?}"))
}

fn finding(Finding { severity, message, next }: &Finding) -> Vec<Vec<String>> {
    let style = if matches!(severity, Severity::Outage | Severity::Problem) { BAD } else { DOUBTFUL };
    let first = vec![styled(style, format!("{severity:?}")), plain(message)];
    [first].into_iter().chain(next.iter().map(|next| vec!["  next".to_owned(), plain(next)])).collect()
}

fn backups(backups: &Backups) -> [(&'static str, Option<String>); 4] {
    let dated = |it: &Dated| format!("{} ago ({})", age(it.time), it.name);
    let or_never = |backup: &Option<Dated>| backup.as_ref().map_or("never".to_owned(), dated);
    [
        ("Backed up", Some(or_never(&backups.last_success))),
        ("Verified", backups.last_success.as_ref().map(|_| or_never(&backups.last_verified))),
        ("Restorable", backups.recovery_window.as_ref().map(|it| format!("from {:.0} to {:.0}", it.from, it.to))),
        ("Held by", backups.active.as_ref().map(|it| format!("{} {}", it.kind, it.name))),
    ]
}

fn members(members: &[Member]) -> io::Result<String> {
    let row = |Member { status, restarts, position, volume_bytes, volume_used_percent }: &Member| {
        [
            Some(status.name.clone()),
            status.role.as_deref().map(plain),
            Some(styled(if status.state == MemberState::Serving { GOOD } else { BAD }, format!("{:?}", status.state))),
            Some(age(status.since.0)),
            restarts.map(|count| count.to_string()),
            position.map(|position| position.to_string()),
            volume_bytes.map(|bytes| format!("{:.1}Gi", bytes as f64 / f64::from(1 << 30))),
            volume_used_percent.map(|percent| format!("{percent}%")),
            status.node.clone(),
        ]
    };
    let headings = ["MEMBER", "ROLE", "STATE", "FOR", "RESTARTS", "POSITION", "VOLUME", "USED", "NODE"];
    table(headings, &members.iter().map(row).collect_vec())
}
