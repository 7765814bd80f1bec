//! The pod's readiness and liveness probes, and HAProxy's external check.

use std::{net::IpAddr, process::ExitCode};

use anyhow::{Context, ensure};
use futures::future::join_all;
use tokio::time::timeout;

use super::{backends::Backend, check, files, plan::State, resolver, runtime_api, settings};
use crate::engine::{Health, usable};

/// Asks HAProxy whether it has a writer, which the agent enables only while that answers queries. A query through
/// HAProxy would wait behind the clients once those have reached `maxconn`.
pub(super) async fn ready() -> anyhow::Result<()> {
    let servers = timeout(settings::probe_timeout("READINESS_CHECK_TIMEOUT"), runtime_api::servers()).await;
    let servers = servers.context("HAProxy gave no answer in time")??;
    let has_writer = servers.iter().any(|(id, server)| id.backend == Backend::Writer && server.state == State::Ready);
    ensure!(has_writer, "no database node can take writes");
    Ok(())
}

/// Checks only HAProxy, because restarting HAProxy cannot fix the database.
pub(super) async fn alive() -> anyhow::Result<()> {
    let reply = runtime_api::ask("show info", settings::probe_timeout("LIVENESS_CHECK_TIMEOUT")).await?;
    ensure!(reply.contains("Uptime"), "HAProxy has no worker: {reply}");
    Ok(())
}

pub(super) async fn external_check(address: IpAddr) -> anyhow::Result<ExitCode> {
    let status = check::status(address, settings::connection_timeout()).await;
    let health = status.as_ref().map_or(Health::Down, |status| status.health());
    let mut nodes = vec![(u32::MAX, health)];
    if health == Health::Donor {
        nodes.extend(health_of_peers().await?);
    }
    let is_usable = usable(&nodes, settings::ok_if_donor()).contains(&u32::MAX);
    if settings::is_verbose() {
        let verdict = if is_usable { "usable" } else { "not usable" };
        let reason = status.map_or_else(|failure| failure.to_string(), |_| format!("{health:?}"));
        eprintln!("pxc-agent: {address} is {verdict}: {reason}");
    }
    Ok(if is_usable { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn health_of_peers() -> anyhow::Result<Vec<(u32, Health)>> {
    let dns = &resolver()?;
    let checks = files::peers()?.into_iter().map(|peer| async move {
        let status = check::status(dns.address(peer.host()).await?, std::time::Duration::from_secs(1)).await;
        Some((peer.ordinal, status.ok()?.health()))
    });
    Ok(join_all(checks).await.into_iter().flatten().collect())
}
