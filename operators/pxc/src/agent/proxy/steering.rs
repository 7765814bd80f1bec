//! Keeps HAProxy's servers in sync with the peers. Each round starts from what HAProxy reports, so the next round
//! repairs the effect of a reload or a lost command.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use quorate_agent::dns::Dns;
use tokio::{sync::Notify, time::timeout};

use super::{
    ErrorLog, files,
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
    let (mut peer_errors, mut haproxy_errors) = (ErrorLog::default(), ErrorLog::default());
    loop {
        listed = peer_errors.note(files::peers()).unwrap_or(listed);
        for peer in &listed {
            let start = || Monitor::start(peer.clone(), options.cadence, dns.clone(), changed.clone());
            monitors.entry(peer.clone()).or_insert_with(start);
        }
        let _ = timeout(PERIOD, changed.notified()).await;
        let node = |(peer, monitor): (&Peer, &Monitor)| {
            Some(Node { peer: peer.clone(), peer_health: monitor.peer_health()?, is_listed: listed.contains(peer) })
        };
        let nodes: Vec<_> = monitors.iter().filter_map(node).collect();
        let routes = routing.decide(&nodes, settings::ok_if_donor(), Instant::now());
        haproxy_errors.note(apply(&routes, options).await);
        monitors.retain(|peer, _| listed.contains(peer) || routes.keys().any(|id| id.pod == peer.pod()));
    }
}

/// Applies the routes. It continues after a failed step, so that one server's error cannot keep traffic on a dead one.
async fn apply(routes: &Routes, options: &ServerOptions) -> anyhow::Result<()> {
    let mut outcome = Ok(());
    for (step, server) in plan(routes, &runtime_api::servers().await?) {
        outcome = outcome.and(runtime_api::execute(step, &server, options).await);
    }
    outcome
}
