//! How long a change of a pod's readiness takes to reach our slice, and the one that Kubernetes keeps of the same pod.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use k8s_openapi::api::{core::v1::Pod, discovery::v1::EndpointSlice};
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use quorate_e2e::{History, Namespace, alone_in_namespace, is_ready, revision};
use serde_json::json;
use tokio::time::sleep;

use super::{Spread, met};
use crate::svc_merger::{apps, resource};

const CHANGES: usize = 60;
const TARGET_RATIO: f64 = 1.2;
const POD: &str = "gated";
const GATE: &str = "quorate.dev/bench";
/// After a write of its own, Kubernetes' controller may hold a Service back for a second.
const PAUSE: Duration = Duration::from_millis(1200);

#[tokio::test]
#[ignore = "run by make bench"]
async fn readiness_reaches_the_slice_as_fast_as_kubernetes_own() -> Result<()> {
    alone_in_namespace("bench-merge", async |namespace| {
        apps::start_small(namespace).await?;
        let container = json!({"name": "web", "image": apps::IMAGE, "ports": [{"name": "http", "containerPort": 8080}],
            "env": [{"name": "PORT", "value": "8080"}]});
        let spec = json!({"readinessGates": [{"conditionType": GATE}], "containers": [container]});
        let metadata = json!({"name": POD, "labels": {"app": "blue"}});
        namespace.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})).await?;
        set_gate(namespace, true).await?;
        namespace.kubectl(&["wait", "pod", POD, "--for=condition=Ready"]).await?;
        let merge = resource::start(namespace, json!({"sources": "Keep"})).await?;
        resource::reports(&merge, &[("blue", "Kept", 2)]).await?;

        let pods = History::record(namespace.api::<Pod>()).await?;
        let slices = History::record(namespace.api::<EndpointSlice>()).await?;
        for change in 1..=CHANGES {
            sleep(PAUSE).await;
            set_gate(namespace, change % 2 == 0).await?;
        }
        sleep(PAUSE).await;
        let (mut pods, slices) = (pods.finish_timed().await?, slices.finish_timed().await?);
        pods.retain(|(_, pod)| pod.name_any() == POD);
        pods.dedup_by_key(|(_, pod)| is_ready(pod));

        let delays = |service| {
            let delays: Result<Vec<_>> = pods.iter().skip(1).map(|change| delay(change, service, &slices)).collect();
            Spread::of(delays?)
        };
        let (ours, theirs) = (delays(resource::WEB)?, delays("blue")?);
        let ratio = ours.median / theirs.median;
        println!("\n{} changes: svc-merger {ours} ms, Kubernetes {theirs} ms, ratio {ratio:.2}", pods.len() - 1);
        namespace.vanish().await?;
        met([(ratio <= TARGET_RATIO, format!("at most {TARGET_RATIO} times Kubernetes' delay"))])
    })
    .await
}

/// The kubelet then changes the pod's Ready condition.
async fn set_gate(namespace: &Namespace, is_open: bool) -> Result<()> {
    let condition = json!({"type": GATE, "status": if is_open { "True" } else { "False" }});
    let patch = Patch::Strategic(json!({"status": {"conditions": [condition]}}));
    namespace.api::<Pod>().patch_status(POD, &PatchParams::default(), &patch).await?;
    Ok(())
}

/// In milliseconds.
fn delay((changed, pod): &(Instant, Pod), service: &str, slices: &[(Instant, EndpointSlice)]) -> Result<f64> {
    let (after, ready) = (revision(pod)?, is_ready(pod));
    let shows_it = |slice: &EndpointSlice| {
        let mut endpoints = slice.endpoints.iter().map(|endpoint| json!(endpoint));
        slice.labels().get("kubernetes.io/service-name").is_some_and(|name| name == service)
            && revision(slice).is_ok_and(|revision| revision > after)
            && endpoints.any(|it| it["targetRef"]["name"] == POD && it["conditions"]["ready"] == ready)
    };
    let (shown, _) =
        slices.iter().find(|(_, it)| shows_it(it)).with_context(|| format!("{service} missed a change"))?;
    Ok(shown.saturating_duration_since(*changed).as_secs_f64() * 1000.0)
}
