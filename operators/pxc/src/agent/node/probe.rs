//! The readiness and liveness probes. They ask the agent, which keeps a session open, so they add no load to the
//! server.

use std::{net::Ipv4Addr, time::Duration};

use anyhow::{Context, ensure};

use crate::engine::{Engines, Network, NodeState};

const DEFAULT_TIMEOUT_SECONDS: u64 = 10;

pub(super) async fn ready() -> anyhow::Result<()> {
    let state = state("READINESS_CHECK_TIMEOUT").await?;
    ensure!(state.is_primary(), "the node is not serving in a primary component: {state:?}");
    Ok(())
}

/// Checks only that the agent answers. The agent itself restarts a server that hangs or has no quorum, which avoids the
/// kubelet's restart back-off.
pub(super) async fn alive() -> anyhow::Result<()> {
    state("LIVENESS_CHECK_TIMEOUT").await.map(drop)
}

async fn state(timeout_variable: &str) -> anyhow::Result<NodeState> {
    let seconds = std::env::var(timeout_variable).ok().and_then(|text| text.parse().ok());
    let timeout = Duration::from_secs(seconds.filter(|seconds| *seconds > 0).unwrap_or(DEFAULT_TIMEOUT_SECONDS));
    let report = tokio::time::timeout(timeout, Network.report(Ipv4Addr::LOCALHOST.into())).await;
    Ok(report.ok().flatten().context("the agent does not answer")?.state)
}
