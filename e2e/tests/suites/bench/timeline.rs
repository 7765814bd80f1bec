//! Prints when each pod passed each stage of its life, which shows where the time of a start or a restart goes.

use std::{collections::BTreeSet, time::Instant};

use anyhow::Result;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_e2e::{History, Namespace, is_ready};

/// Runs `change`, and prints the timeline of the namespace's pods even if it fails.
pub(super) async fn printing<T>(namespace: &Namespace, change: impl Future<Output = Result<T>>) -> Result<T> {
    let pods = History::record(namespace.api::<Pod>()).await?;
    let began = Instant::now();
    let outcome = change.await;
    let mut passed = BTreeSet::new();
    for (at, pod) in pods.finish_timed().await? {
        let news: Vec<_> = milestones(&pod).filter(|milestone| passed.insert((pod.uid(), *milestone))).collect();
        if at > began && !news.is_empty() {
            println!("{:6.1} s  {:12} {}", (at - began).as_secs_f64(), pod.name_any(), news.join(", "));
        }
    }
    outcome
}

fn milestones(pod: &Pod) -> impl Iterator<Item = &'static str> {
    let status = pod.status.clone().unwrap_or_default();
    let has = |type_| status.conditions.iter().flatten().any(|it| it.type_ == type_ && it.status == "True");
    let mut states = status.container_statuses.iter().flatten().filter_map(|it| it.state.as_ref());
    let milestones = [
        ("created", true),
        ("scheduled", has("PodScheduled")),
        ("has its network", has("PodReadyToStartContainers")),
        ("initialised", has("Initialized")),
        ("running", states.any(|state| state.running.is_some())),
        ("ready", is_ready(pod)),
        ("deleted", pod.metadata.deletion_timestamp.is_some()),
        // The kubelet removes a pod that has stopped by taking away the rest of its grace.
        ("gone", pod.metadata.deletion_grace_period_seconds == Some(0)),
    ];
    milestones.into_iter().filter_map(|(name, is_passed)| is_passed.then_some(name))
}
