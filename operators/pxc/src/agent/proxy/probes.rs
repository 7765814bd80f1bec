//! The pod's readiness and liveness probes, and HAProxy's external check.

use std::{
    net::{IpAddr, Ipv4Addr},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use futures::future::join_all;
use tokio::time::timeout;

use super::{check, files, resolver, runtime_api, settings};
use crate::engine::{Health, usable};

pub(super) async fn ready() -> anyhow::Result<()> {
    let query = async {
        let mut session = check::log_in(Ipv4Addr::LOCALHOST.into()).await?;
        let outcome = session.execute("SELECT 1").await;
        session.close().await;
        anyhow::Ok(outcome?)
    };
    let outcome = timeout(settings::probe_timeout("READINESS_CHECK_TIMEOUT"), query).await;
    outcome.context("the writer gave no answer in time")?.context("no query gets through to a writer")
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
