//! Waits until the operator's CRDs are installed. Helm does not install a new CRD during an upgrade.

use std::time::Duration;

use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, ListParams},
};
use tokio::time::{sleep, timeout};

use crate::child::Kind;

const RETRY: Duration = Duration::from_secs(5);

/// Returns once the API server serves each of `kinds`. Until then it logs which one is missing.
pub(super) async fn wait_for_crds(client: &Client, namespace: Option<&str>, kinds: Vec<Kind>) {
    for resource in kinds.into_iter().map(ApiResource::from) {
        let api: Api<DynamicObject> = match namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
            None => Api::all_with(client.clone(), &resource),
        };
        let crd = format!("{}.{}", resource.plural, resource.group);
        loop {
            match timeout(RETRY, api.list_metadata(&ListParams::default().limit(1))).await {
                Ok(Ok(_)) => break,
                Ok(Err(kube::Error::Api(status))) if status.code == 404 => {
                    tracing::error!("the CRD {crd} is not installed; apply the CRDs that the `crd` command prints");
                }
                Ok(Err(error)) => tracing::warn!(%error, "could not list {crd}"),
                Err(_) => tracing::warn!("the API server does not answer a list of {crd}"),
            }
            sleep(RETRY).await;
        }
    }
}
