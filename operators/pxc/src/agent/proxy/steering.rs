//! Keeps HAProxy's servers in step with the peers. Each round starts from what HAProxy reports, so a reload or a lost
//! command is put right by the next.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{sync::Notify, time::timeout};

use super::{
    Complaints,
    dns::Dns,
    files,
    monitor::Monitor,
    options::ServerOptions,
    peer::Peer,
    plan::plan,
    routing::{Node, Routes, Routing},
    runtime_api, settings,
};

const PERIOD: Duration = Duration::from_secs(1);

pub(super) async fn run(options: &ServerOptions, dns: &Dns) -> Infallible {
    let changed = Arc::new(Notify::new());
    let (mut listed, mut monitors) = (BTreeSet::new(), BTreeMap::new());
    let mut routing = Routing::default();
    let (mut about_peers, mut about_haproxy) = (Complaints::default(), Complaints::default());
    loop {
        listed = about_peers.note(files::peers()).unwrap_or(listed);
        for peer in &listed {
            let start = || Monitor::start(peer.clone(), options.cadence, dns.clone(), changed.clone());
            monitors.entry(peer.clone()).or_insert_with(start);
        }
        let _ = timeout(PERIOD, changed.notified()).await;
        let routes = routing.decide(&nodes(&monitors, &listed), settings::ok_if_donor(), Instant::now());
        about_haproxy.note(apply(&routes, options).await);
        monitors.retain(|peer, _| listed.contains(peer) || routes.keys().any(|id| id.pod == peer.pod()));
    }
}

fn nodes(monitors: &BTreeMap<Peer, Monitor>, listed: &BTreeSet<Peer>) -> Vec<Node> {
    let node = |(peer, monitor): (&Peer, &Monitor)| {
        Some(Node { peer: peer.clone(), sighting: monitor.sighting()?, is_listed: listed.contains(peer) })
    };
    monitors.iter().filter_map(node).collect()
}

/// Goes on past a step that fails, so that trouble with one server cannot keep traffic on a dead one.
async fn apply(routes: &Routes, options: &ServerOptions) -> anyhow::Result<()> {
    let mut outcome = Ok(());
    for (step, server) in plan(routes, &runtime_api::servers().await?) {
        outcome = outcome.and(runtime_api::take(step, &server, options).await);
    }
    outcome
}
