//! An ordinary kube-rs controller, which knows nothing of the simulator. It serves each `Website`'s page from a
//! Deployment, and reports in the status when the latest page is live.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::{apps::v1::Deployment, core::v1::ConfigMap};
use kube::{
    Api, Client, CustomResource, Resource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{Controller, controller::Action, watcher},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Website", namespaced, status = "WebsiteStatus")]
pub(crate) struct WebsiteSpec {
    pub page: String,
    pub replicas: i32,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WebsiteStatus {
    /// The generation whose page every replica serves.
    pub live_generation: Option<i64>,
}

/// The rules of its ClusterRole.
pub(crate) fn rules() -> Value {
    json!([
        {"apiGroups": ["example.com"], "resources": ["websites"], "verbs": ["get", "list", "watch"]},
        {"apiGroups": ["example.com"], "resources": ["websites/status"], "verbs": ["patch"]},
        {"apiGroups": ["", "apps"], "resources": ["configmaps", "deployments"],
         "verbs": ["list", "watch", "create", "patch"]},
    ])
}

pub(crate) async fn run(client: Client) {
    Controller::new(Api::<Website>::all(client.clone()), watcher::Config::default())
        .owns(Api::<ConfigMap>::all(client.clone()), watcher::Config::default())
        .owns(Api::<Deployment>::all(client.clone()), watcher::Config::default())
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(1)), Arc::new(client))
        .count()
        .await;
}

async fn reconcile(cached: Arc<Website>, client: Arc<Client>) -> kube::Result<Action> {
    let (name, namespace, client) = (cached.name_any(), cached.namespace().unwrap_or_default(), Client::clone(&client));
    let sites = Api::<Website>::namespaced(client.clone(), &namespace);
    // Use `cached` instead, and the explorer shows how a watch that rewinds puts the old page back.
    let site = sites.get(&name).await?;
    let metadata = json!({"name": name, "ownerReferences": [site.controller_owner_ref(&())]});
    let apply = PatchParams::apply("website").force();

    let page = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"page": site.spec.page}});
    Api::<ConfigMap>::namespaced(client.clone(), &namespace).patch(&name, &apply, &Patch::Apply(page)).await?;

    let generation = site.meta().generation.unwrap_or_default();
    let servers = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {
        "replicas": site.spec.replicas,
        "selector": {"matchLabels": {"website": name}},
        "template": {
            // The servers read the page when they start, so a new generation must replace them.
            "metadata": {"labels": {"website": name}, "annotations": {"generation": generation.to_string()}},
            "spec": {"containers": [{"name": "web", "image": "web:1", "envFrom": [{"configMapRef": {"name": name}}]}]},
        },
    }});
    let deployments = Api::<Deployment>::namespaced(client, &namespace);
    if has_rolled_out(&deployments.patch(&name, &apply, &Patch::Apply(servers)).await?) {
        let status = Patch::Merge(json!({"status": WebsiteStatus { live_generation: Some(generation) }}));
        sites.patch_status(&name, &PatchParams::default(), &status).await?;
    }
    Ok(Action::await_change())
}

fn has_rolled_out(deployment: &Deployment) -> bool {
    let (Some(spec), Some(status)) = (&deployment.spec, &deployment.status) else { return false };
    let counts = [status.replicas, status.updated_replicas, status.ready_replicas];
    status.observed_generation == deployment.metadata.generation
        && counts.iter().all(|count| count.unwrap_or(0) == spec.replicas.unwrap_or(1))
}
