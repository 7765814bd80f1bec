//! The operators' memory with no resource, and whether objects that are none of their business move it.

use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::PostParams;
use quorate_e2e::{Cluster, ControlPlane, Namespace, alone_in_namespace, memory};
use serde_json::{from_value, json};
use tokio::time::sleep;

use super::{Spread, met, rounds};

const IDLE_TARGET: f64 = 12.0;
/// Of each kind.
const UNRELATED: usize = 5000;
/// A tenth of what they hold.
const UNMOVED_WITHIN: f64 = 1.0;
const SETTLING: Duration = Duration::from_secs(5);

#[tokio::test]
#[ignore = "run by make bench"]
async fn idle_operators_are_small_and_stay_so() -> Result<()> {
    alone_in_namespace("bench-memory", async |namespace| {
        let cluster = namespace.cluster();
        let control_plane = ControlPlane::of(cluster).await?;
        let (idle, manager_before) = (after_starts(cluster).await?, control_plane.controller_manager_memory().await?);
        create_unrelated(namespace).await?;
        let (watched, manager) = (resident(cluster).await?, control_plane.controller_manager_memory().await?);
        let listed = after_starts(cluster).await?;

        println!("\nMiB idle; after seeing {UNRELATED} Secrets and as many ConfigMaps made; when started among them");
        let mut targets = Vec::new();
        for (index, operator) in cluster.operators().iter().enumerate() {
            let (name, idle, watched, listed) = (operator.name, idle[index], watched[index], listed[index]);
            println!("{name:>10}: {idle}; {watched:.1}; {listed}");
            targets.push((idle.median <= IDLE_TARGET, format!("{name} at most {IDLE_TARGET} MiB")));
            targets.push((watched.max(listed.median) - idle.median <= UNMOVED_WITHIN, format!("{name} unmoved")));
        }
        println!("kube-controller-manager: {:.1}; {:.1}", manager_before.now, manager.now);
        namespace.vanish().await?;
        met(targets)
    })
    .await
}

/// For each operator, over several new processes.
async fn after_starts(cluster: &Cluster) -> Result<Vec<Spread>> {
    let (operators, mut readings) = (cluster.operators(), Vec::new());
    for _ in 0..rounds()? {
        try_join_all(operators.iter().map(|operator| operator.replace_pods())).await?;
        readings.push(resident(cluster).await?);
    }
    (0..operators.len()).map(|index| Spread::of(readings.iter().map(|reading| reading[index]))).collect()
}

async fn resident(cluster: &Cluster) -> Result<Vec<f64>> {
    sleep(SETTLING).await;
    try_join_all(cluster.operators().map(async |it| anyhow::Ok(memory(&it.leader().await?, "operator").await?.now)))
        .await
}

async fn create_unrelated(namespace: &Namespace) -> Result<()> {
    let (secrets, maps, params) = (namespace.api::<Secret>(), namespace.api::<ConfigMap>(), PostParams::default());
    let create = async |index| {
        let (metadata, data) = (json!({"name": format!("unrelated-{index}")}), json!({"text": "x".repeat(1024)}));
        secrets.create(&params, &from_value(json!({"metadata": metadata, "stringData": data}))?).await?;
        maps.create(&params, &from_value(json!({"metadata": metadata, "data": data}))?).await?;
        anyhow::Ok(())
    };
    stream::iter(0..UNRELATED).map(create).buffer_unordered(8).try_collect().await
}
