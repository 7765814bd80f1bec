//! `logs`, whose lines `report` takes too.

use anyhow::{Result, bail};
use futures::future::join_all;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{ListParams, LogParams},
};

use crate::{
    arguments::Logs,
    resource::Resource,
    session::{Session, explain},
    terminal,
};

/// The lines of several containers in the order of time, and why the logs of others could not be read.
#[derive(Default)]
pub(crate) struct Merged {
    pub lines: Vec<String>,
    pub gaps: Vec<String>,
}

pub(crate) async fn show(session: &Session, options: &Logs) -> Result<()> {
    let Merged { lines, gaps } = read(session, &session.find(&options.name).await?, options.since).await?;
    if lines.is_empty() && !gaps.is_empty() {
        bail!("no log could be read: {}", gaps[0]);
    }
    gaps.iter().for_each(|gap| eprintln!("warning: {gap}"));
    Ok(lines.iter().try_for_each(|line| terminal::print(&terminal::plain(line)))?)
}

pub(crate) async fn read(session: &Session, resource: &Resource, since: SignedDuration) -> Result<Merged> {
    let (members, mut merged) = (session.pods(resource).await?, Merged::default());
    let operators =
        Api::<Pod>::all(session.client.clone()).list(&ListParams::default().labels(&resource.kind.operator())).await;
    let operators = operators.map(|list| list.items).unwrap_or_else(|error| {
        merged.gaps.push(format!("the operator's pods: {}", explain(&error.into())));
        Vec::new()
    });
    // In both of its formats, the operator quotes the namespace and the name on each line about a resource.
    let words = [&session.namespace, &resource.name].map(|word| format!("\"{word}\""));
    let pods = members.iter().map(|pod| (pod, &words[..0])).chain(operators.iter().map(|pod| (pod, &words[..])));
    let logs = pods.flat_map(|(pod, words)| runs(pod).map(move |run| read_one(session, pod, run, since, words)));
    let (lines, gaps): (Vec<_>, Vec<_>) = join_all(logs).await.into_iter().partition_result();
    merged.gaps.extend(gaps);
    let lines = lines.into_iter().flatten().sorted_by_key(|(time, _)| *time);
    merged.lines = lines.map(|(time, line)| format!("{time:.3} {line}")).collect();
    Ok(merged)
}

/// Returns each container that has run, and whether the run is the one before its last restart.
fn runs(pod: &Pod) -> impl Iterator<Item = (&str, bool)> {
    let statuses =
        pod.status.iter().flat_map(|it| it.init_container_statuses.iter().chain(&it.container_statuses)).flatten();
    statuses.flat_map(|status| {
        let has_current = status.state.as_ref().is_some_and(|state| state.waiting.is_none());
        let has_previous = status.last_state.as_ref().is_some_and(|state| state.terminated.is_some());
        [has_previous.then_some((&*status.name, true)), has_current.then_some((&*status.name, false))]
            .into_iter()
            .flatten()
    })
}

/// Returns the lines that have all of `words`.
async fn read_one(
    session: &Session,
    pod: &Pod,
    (container, previous): (&str, bool),
    since: SignedDuration,
    words: &[String],
) -> Result<Vec<(Timestamp, String)>, String> {
    let (api, name) =
        (Api::<Pod>::namespaced(session.client.clone(), &pod.namespace().unwrap_or_default()), pod.name_any());
    let (container, since_seconds) = (container.to_owned(), Some(since.as_secs().abs().max(1)));
    let params = LogParams {
        container: Some(container.clone()),
        previous,
        since_seconds,
        timestamps: true,
        ..LogParams::default()
    };
    let read = async {
        let mut bytes = Vec::new();
        futures::AsyncReadExt::read_to_end(&mut Box::pin(api.log_stream(&name, &params).await?), &mut bytes).await?;
        anyhow::Ok(bytes)
    };
    let log = read.await.map_err(|error| format!("{name}/{container}: {}", explain(&error)))?;
    let line = |line: &str| {
        let (time, text) = line.split_once(' ').filter(|(_, text)| words.iter().all(|word| text.contains(word)))?;
        Some((time.parse().ok()?, format!("{name}/{container} {text}")))
    };
    Ok(String::from_utf8_lossy(&log).lines().filter_map(line).collect())
}
