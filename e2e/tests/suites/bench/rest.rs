//! What the operators write about databases that are settled.

use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use quorate_e2e::{alone_in_namespace, memory};
use tokio::time::sleep;

use super::met;
use crate::fleet::{Fleet, writes};

/// Longer than the slowest periodic look at a settled resource, which is pxc's.
const PERIOD: Duration = Duration::from_secs(310);

#[tokio::test]
#[ignore = "run by make bench"]
async fn settled_databases_cause_no_write() -> Result<()> {
    alone_in_namespace("bench-rest", async |namespace| {
        let (fleet, operators) = (Fleet::apply(namespace).await?, namespace.cluster().operators());
        fleet.ready().await?;
        // A new process remembers nothing, and its counts start at zero.
        let leaders = try_join_all(operators.iter().map(|operator| operator.replace_pods())).await?;
        fleet.ready().await?;
        sleep(PERIOD).await;

        println!("\nwith one settled resource, from a start until {PERIOD:?} after it:");
        let mut targets = Vec::new();
        for (operator, leader) in operators.into_iter().zip(leaders) {
            let reconciles = operator.metrics().await?.sum("quorate_reconciles_total", &[])?;
            let (writes, resident) = (writes(operator).await?, memory(&leader, "operator").await?.now);
            println!("{:>10}: {writes} writes in {reconciles} reconciles, {resident:.1} MiB", operator.name);
            targets.push((writes == 0, format!("no write by {}", operator.name)));
        }
        namespace.vanish().await?;
        met(targets)
    })
    .await
}
