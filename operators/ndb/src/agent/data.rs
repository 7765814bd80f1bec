//! Starts a data node, and implements its startup probe.

use std::{ffi::OsString, process::Stdio, time::Duration};

use anyhow::{Context, ensure};
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
    try_join,
};

use super::{
    ids, key, launch, name,
    network::{NO_MANAGEMENT, Network, view, views},
    pod::Pod,
    record::{Found, Hash, Record},
    waiter::Waiter,
};
use crate::{
    engine::{KeyRecord, Member, NO_KEY, Password, Start, management_nodes, start},
    management::{Node, NodeState},
};

const PAUSE: Duration = Duration::from_millis(100);
/// The kubelet runs a probe every 2 s with a timeout of 2 s. The probe polls for most of that time, so that it notices
/// a start at once.
const PROBE_TIME: Duration = Duration::from_millis(1300);

/// The command line and the password for `ndbmtd`.
#[derive(Debug)]
pub(super) struct Program {
    pub command: Vec<OsString>,
    password: Option<Password>,
}

impl Program {
    pub(super) fn input(&self) -> anyhow::Result<Stdio> {
        self.password.as_ref().map_or(Ok(Stdio::null()), key::as_input).context("could not pass the password on")
    }
}

/// The password that is mounted, and its hash under the recorded salt.
#[derive(Default)]
struct Key {
    password: Option<Password>,
    hash: Option<Hash>,
}

impl Key {
    async fn refresh(&mut self, pod: &Pod, found: &Found) -> anyhow::Result<()> {
        if pod.member.key_id() == NO_KEY {
            return Ok(());
        }
        let password = key::mounted(&pod.encryption)?;
        if self.password.as_ref() != Some(&password) {
            let earlier = match found {
                Found::Sound(Record::Started { password, .. }) => password.clone(),
                _ => None,
            };
            self.password = Some(password.clone());
            self.hash = Some(spawn_blocking(move || Hash::of(&password, earlier.as_ref())).await??);
        }
        Ok(())
    }
}

/// Waits until the node may start. The caller must start it at once, because the decision to keep or discard its files
/// depends on the cluster's current status.
pub(super) async fn prepare(network: &impl Network, pod: &Pod, mut command: Vec<OsString>) -> anyhow::Result<Program> {
    let member = &pod.member;
    launch::forget(&pod.work)?;
    let found = match Record::read(&pod.data)? {
        // An unfinished start has left files, and their key was never recorded.
        Found::Nothing if pod.data.join(format!("ndb_{}_fs", member.id())).exists() => Found::Damaged,
        found => found,
    };
    let (mut key, mut waiter) = (Key::default(), Waiter::default());
    try_join!(name::await_address(network, pod), ids::await_ids(network, member), key.refresh(pod, &found))?;

    let is_initial = loop {
        key.refresh(pod, &found).await?;
        let views: Vec<_> = views(network, member).await;
        if views.is_empty() {
            waiter.blocked(NO_MANAGEMENT.to_owned())?;
        } else if views.iter().any(|nodes| is_started(member, nodes)) {
            waiter.pending("NDB has not yet noticed the end of this node's last process".to_owned());
        } else {
            match decide(member, &found, key.hash.as_ref(), &views) {
                Start::Wait(reason) => waiter.blocked(reason)?,
                start => break start == Start::Initial,
            }
        }
        sleep(PAUSE).await;
    };

    command.push(format!("--ndb-nodeid={}", member.id()).into());
    if is_initial {
        log!("discarding this node's files, which may have another key or layout, to copy the rows from its group");
        Record::Discarded.write(&pod.data)?;
        command.push("--initial".into());
    }
    command.extend(key.password.is_some().then(|| "--filesystem-password-from-stdin".into()));
    let (key_id, layout_id) = (member.key_id().to_owned(), member.layout_id().map(str::to_owned));
    launch::note(&pod.work, Record::Started { key_id, password: key.hash, layout_id })?;
    Ok(Program { command, password: key.password })
}

/// Decides how to start. One management node may not have noticed yet that a partner has stopped, so the files are
/// discarded only if every management node's status allows it.
fn decide(member: &Member, found: &Found, mounted: Option<&Hash>, views: &[Vec<Node>]) -> Start {
    let record = match found {
        Found::Nothing => KeyRecord::Absent,
        // In both cases the key is unknown. A normal start with the wrong key fails and leaves the files unchanged.
        Found::Damaged | Found::Sound(Record::Discarded) => KeyRecord::Discarded,
        Found::Sound(Record::Started { key_id, password, layout_id }) => KeyRecord::Started {
            key_id,
            has_same_password: password.as_ref() == mounted,
            layout_id: layout_id.as_deref(),
        },
    };
    let starts = views.iter().map(|status| start(member, record, status));
    starts.min_by_key(|start| *start == Start::Initial).unwrap_or_else(|| start(member, record, &[]))
}

fn is_started(member: &Member, nodes: &[Node]) -> bool {
    nodes.iter().any(|node| node.id == member.id() && node.state == NodeState::Started)
}

/// Succeeds once this container's node has started, and records its key.
pub(super) async fn probe(network: &impl Network, pod: &Pod) -> anyhow::Result<()> {
    let member = &pod.member;
    let record = launch::current(&pod.work)?.context("the data node waits to start; its log says what for")?;
    let watch = |management| {
        Box::pin(async move {
            while !view(network, management).await.is_some_and(|nodes| is_started(member, &nodes)) {
                sleep(PAUSE).await;
            }
        })
    };
    let started = futures::future::select_all((0..management_nodes(member.redundancy)).map(watch));
    ensure!(
        timeout(PROBE_TIME, started).await.is_ok(),
        "no management node says that node {} has started",
        member.id()
    );
    record.write(&pod.data)
}
