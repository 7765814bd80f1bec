//! A merged Service with a backend on a frozen machine. It has no peers to ask, so it follows Kubernetes' own judgement.

use anyhow::{Context, Result, ensure};
use quorate_e2e::{Machine, Outage, alone_in_namespace, eventually, served_by};
use serde_json::json;

use crate::svc_merger::{apps, resource};

#[tokio::test]
async fn a_frozen_backend_leaves_the_merged_service_and_returns() -> Result<()> {
    alone_in_namespace("machines-merge", async |namespace| {
        apps::start(namespace).await?;
        let merge = resource::start(namespace, json!({"services": ["blue", "green"]})).await?;
        let leads_to = async |expected: &[String]| {
            eventually(&format!("the merged Service to lead to {expected:?}"), async || {
                let served = served_by(namespace, resource::WEB).await?;
                ensure!(served == expected, "it leads to {served:?}");
                Ok(())
            })
            .await
        };
        let all = apps::rolled_out(namespace, &["blue", "green"]).await?;
        leads_to(&all).await?;

        let machine = Machine::of(namespace, all.first().context("there is no backend")?).await?;
        let frozen = machine.pods().await?;
        let others: Vec<_> = all.iter().filter(|pod| !frozen.contains(pod)).cloned().collect();
        ensure!(!others.is_empty(), "{machine} has every backend");
        let still_serves = async {
            leads_to(&others).await?;
            merge.says("Available", true, "").await
        };
        machine.during(Outage::Frozen, still_serves).await?;
        leads_to(&all).await
    })
    .await
}
