//! Questions about pods.

use anyhow::Result;
use k8s_openapi::api::{core::v1::Pod, discovery::v1::EndpointSlice};
use kube::api::ListParams;

use crate::Namespace;

/// Whether the pod is Ready and not on its way out.
pub fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    pod.metadata.deletion_timestamp.is_none() && conditions.any(|c| c.type_ == "Ready" && c.status == "True")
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
