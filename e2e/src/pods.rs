//! Questions about pods, and the Services that lead to them.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{
    core::v1::{Node, Pod, Service},
    discovery::v1::EndpointSlice,
};
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::json;

use crate::Namespace;

/// Whether the pod is Ready and not on its way out.
pub fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    pod.metadata.deletion_timestamp.is_none() && conditions.any(|c| c.type_ == "Ready" && c.status == "True")
}

/// How often its containers have been started again.
pub fn restarts(pod: &Pod) -> i32 {
    pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten()).map(|it| it.restart_count).sum()
}

/// Runs `change`, and fails if a pod whose name starts with one of `prefixes` is replaced or has a restart.
pub async fn sparing(namespace: &Namespace, prefixes: &[&str], change: impl Future<Output = Result<()>>) -> Result<()> {
    let lives = async || {
        let pods = namespace.list::<Pod>().await?;
        let spared = pods.iter().filter(|pod| prefixes.iter().any(|prefix| pod.name_any().starts_with(prefix)));
        anyhow::Ok(spared.map(|pod| (pod.name_any(), pod.uid(), restarts(pod))).collect::<Vec<_>>())
    };
    let before = lives().await?;
    ensure!(!before.is_empty(), "no pod is called {prefixes:?}");
    change.await?;
    let after = lives().await?;
    ensure!(after == before, "pods restarted. Their UIDs and restarts went from {before:?} to {after:?}");
    Ok(())
}

/// Asks the Eviction API to remove a pod, as a drain does.
pub async fn evict(namespace: &Namespace, pod: &str) -> Result<()> {
    let path = format!("/api/v1/namespaces/{}/pods/{pod}/eviction", namespace.name());
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}).to_string();
    namespace.cluster().kubectl(namespace.name(), &["create", "--raw", &path, "-f", "-"], &eviction).await.map(drop)
}

/// The names of the pods that are ready endpoints of a Service, sorted.
pub async fn served_by(namespace: &Namespace, service: &str) -> Result<Vec<String>> {
    let of_service = ListParams::default().labels(&format!("kubernetes.io/service-name={service}"));
    let slices = serde_json::to_value(namespace.api::<EndpointSlice>().list(&of_service).await?.items)?;
    let endpoints = slices.as_array().into_iter().flatten().filter_map(|s| s["endpoints"].as_array()).flatten();
    let ready = endpoints.filter(|endpoint| endpoint["conditions"]["ready"] == true);
    let mut pods: Vec<_> = ready.filter_map(|it| it["targetRef"]["name"].as_str()).map(str::to_owned).collect();
    pods.sort();
    Ok(pods)
}

/// Where the test's own process reaches a NodePort Service's first port. It has no route to pods or cluster IPs.
pub async fn node_port(namespace: &Namespace, service: &str) -> Result<SocketAddr> {
    let spec = namespace.api::<Service>().get(service).await?.spec;
    let port = spec.and_then(|spec| spec.ports?.first()?.node_port);
    let port = port.with_context(|| format!("Service {service} has no node port"))?;
    let nodes = Api::<Node>::all(namespace.cluster().client.clone()).list(&ListParams::default()).await?;
    let mut addresses = nodes.into_iter().filter_map(|node| node.status?.addresses).flatten();
    let node = addresses.find(|address| address.type_ == "InternalIP").context("no node has an address")?;
    Ok(SocketAddr::new(node.address.parse()?, port.try_into()?))
}
