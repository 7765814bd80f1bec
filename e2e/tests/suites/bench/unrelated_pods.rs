//! svc-merger's memory among pods that no merge concerns. It caches a part of each, since any pod may become a source's.

use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Patch, PatchParams, PostParams};
use quorate_e2e::{Namespace, alone_in_namespace, eventually, memory};
use serde_json::{from_value, json};
use tokio::time::sleep;

use super::met;

const PODS: u16 = 10_000;
const TARGET_MEBIBYTES: f64 = 10.0;
const SETTLING: Duration = Duration::from_secs(10);

#[tokio::test]
#[ignore = "run by make bench"]
async fn svc_merger_stays_small_among_other_pods() -> Result<()> {
    alone_in_namespace("bench-unrelated-pods", async |namespace| {
        let operator = namespace.cluster().operator("svc-merger");
        let resident = async |leader: &Pod| {
            sleep(SETTLING).await;
            anyhow::Ok(memory(leader, "operator").await?.now)
        };
        let leader = operator.replace_pods().await?;
        let alone = resident(&leader).await?;
        eventually("the ServiceAccount", async || namespace.kubectl(&["get", "serviceaccount/default"]).await).await?;
        stream::iter(0..PODS).map(|index| create(namespace, index)).buffer_unordered(8).try_collect::<()>().await?;
        let watched = resident(&leader).await?;
        let listed = resident(&operator.replace_pods().await?).await?;

        println!("\nsvc-merger, MiB: {alone:.1} alone; {watched:.1} after seeing {PODS} pods made; {listed:.1} when started among them");
        namespace.vanish().await?;
        met([(watched.max(listed) - alone <= TARGET_MEBIBYTES, format!("at most {TARGET_MEBIBYTES} MiB more"))])
    })
    .await
}

/// Creates a pod like a Deployment's. No scheduler takes it, so the bench writes the status that a kubelet would.
async fn create(namespace: &Namespace, index: u16) -> Result<()> {
    let (app, [high, low]) = (format!("application-{}", index / 10), index.to_be_bytes());
    let name = format!("{app}-7d4b9c8f6d-{index:05}");
    let labels = json!({"app.kubernetes.io/name": app, "app.kubernetes.io/instance": "production", "pod-template-hash": "7d4b9c8f6d"});
    let ports = json!([{"name": "http", "containerPort": 8080}, {"name": "metrics", "containerPort": 9090}]);
    let spec = json!({"schedulerName": "none", "containers": [{"name": "main", "image": "quorate.invalid/none", "ports": ports}]});
    let pods = namespace.api::<Pod>();
    pods.create(
        &PostParams::default(),
        &from_value(json!({"metadata": {"name": name, "labels": labels}, "spec": spec}))?,
    )
    .await?;
    let address = format!("198.18.{high}.{low}");
    let status = json!({"phase": "Running", "podIP": address, "podIPs": [{"ip": address}],
        "conditions": [{"type": "Ready", "status": "True"}]});
    pods.patch_status(&name, &PatchParams::default(), &Patch::Merge(json!({"status": status}))).await?;
    Ok(())
}
