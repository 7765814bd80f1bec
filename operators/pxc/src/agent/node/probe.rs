//! The kubelet's probes. They ask the agent, which keeps a session open, so that they cost the server nothing.

use std::{net::Ipv4Addr, time::Duration};

use anyhow::{Context, ensure};

use crate::engine::{Engines, Network, NodeState};

const DEFAULT_TIMEOUT_SECONDS: u64 = 10;

pub(super) async fn ready() -> anyhow::Result<()> {
    let state = state("READINESS_CHECK_TIMEOUT").await?;
    ensure!(state.is_primary(), "the node is not serving in a primary component: {state:?}");
    Ok(())
}

/// A server without quorum or without an answer is the agent's to stop, which spares the container a back-off.
pub(super) async fn alive() -> anyhow::Result<()> {
    state("LIVENESS_CHECK_TIMEOUT").await.map(drop)
}

async fn state(timeout_variable: &str) -> anyhow::Result<NodeState> {
    let seconds = std::env::var(timeout_variable).ok().and_then(|text| text.parse().ok());
    let timeout = Duration::from_secs(seconds.filter(|seconds| *seconds > 0).unwrap_or(DEFAULT_TIMEOUT_SECONDS));
    let report = tokio::time::timeout(timeout, Network.report(Ipv4Addr::LOCALHOST.into())).await;
    Ok(report.ok().flatten().context("the agent does not answer")?.state)
}
