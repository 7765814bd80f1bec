//! A controller on kube 2 that keeps a copy of each ConfigMap in a Secret.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{Controller, controller::Action},
};
use serde_json::json;

pub async fn run(client: Client) {
    Controller::new(Api::<ConfigMap>::default_namespaced(client.clone()), Default::default())
        .owns(Api::<Secret>::default_namespaced(client.clone()), Default::default())
        .shutdown_on_signal()
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(1)), Arc::new(client))
        .count()
        .await;
}

async fn reconcile(map: Arc<ConfigMap>, client: Arc<Client>) -> kube::Result<Action> {
    // The bug that a test looks for.
    let data = map.data.as_ref().expect("the ConfigMap has no data");
    let metadata = json!({ "name": map.name_any(), "ownerReferences": [map.controller_owner_ref(&())] });
    let secret = json!({ "apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data });
    let secrets = Api::<Secret>::default_namespaced(Client::clone(&client));
    secrets.patch(&map.name_any(), &PatchParams::apply("mirror"), &Patch::Apply(secret)).await?;
    Ok(Action::await_change())
}

#[cfg(test)]
mod tests {
    use quorate_simulator::{Cluster, Explorer};

    const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {key: value}}";

    async fn scenario(cluster: Cluster, map: &str) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        cluster.load("deploy")?;
        cluster.supervise_with("default", "mirror", |it| super::run(kube::Client::new(it.service(), "default")));
        Ok(cluster.load_yaml(map)?)
    }

    #[test]
    fn it_survives_every_plan_and_fifty_seeds() {
        let scenario = async |cluster| scenario(cluster, MAP).await;
        for exploration in [Explorer::new().run(scenario), Explorer::new().search(0..50, scenario)] {
            assert!(exploration.plans > 0 && exploration.failures.is_empty(), "{exploration:?}");
        }
    }

    #[test]
    fn its_panic_is_reported_with_its_text() {
        let empty = MAP.replace(", data: {key: value}", "");
        let exploration = Explorer::new().run(async |cluster| scenario(cluster, &empty).await);
        assert!(exploration.failures[0].reason.contains("the ConfigMap has no data"), "{exploration:?}");
    }
}
