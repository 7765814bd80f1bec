//! Leader election through a Lease.

use std::time::Duration;

use anyhow::{Context, anyhow};
use kube::Client;
use kube_lease_manager::LeaseManagerBuilder;

const LEASE_SECONDS: u64 = 15;
/// The leader renews this long before the Lease would expire.
const RENEW_MARGIN_SECONDS: u64 = 10;
const RELEASE_DEADLINE: Duration = Duration::from_secs(5);

/// Runs `work` once this process holds the Lease, until `stop`. Losing the Lease is an error, so that the process
/// restarts with no leftover task.
pub(super) async fn while_leading(
    client: Client,
    namespace: &str,
    lease: &str,
    work: impl Future<Output = ()>,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let mut builder = LeaseManagerBuilder::new(client, lease)
        .with_namespace(namespace)
        .with_duration(LEASE_SECONDS)
        .with_grace(RENEW_MARGIN_SECONDS);
    if let Ok(pod) = std::env::var("HOSTNAME") {
        // The time tells apart two processes on one host.
        builder = builder.with_identity(format!("{pod}_{}", jiff::Timestamp::now().as_microsecond()));
    }
    let manager = builder.build().await.with_context(|| format!("could not open the Lease {namespace}/{lease}"))?;
    let (mut leading, renewal) = manager.watch().await;

    let lead = async {
        tracing::info!(namespace, lease, "waiting for the Lease");
        leading.wait_for(|leading| *leading).await.context("the election stopped")?;
        tokio::select! {
            () = work => Ok(()),
            _ = leading.wait_for(|leading| !leading) => Err(anyhow!("lost the Lease {namespace}/{lease}")),
        }
    };
    let outcome = tokio::select! {
        outcome = lead => outcome,
        () = stop => Ok(()),
    };

    // Closing the channel releases the Lease, so a standby need not wait for it to expire.
    drop(leading);
    if !matches!(tokio::time::timeout(RELEASE_DEADLINE, renewal).await, Ok(Ok(Ok(_)))) {
        tracing::warn!("could not release the Lease; it will expire");
    }
    outcome
}
