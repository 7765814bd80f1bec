//! The example's two applications, blue and green, and what can be read off their pods and Services.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{Pod, Service},
};
use kube::{ResourceExt, api::ListParams};
use quorate_e2e::{Namespace, eventually, is_ready};
use serde_json::{Value, json};

pub(crate) const IMAGE: &str = "quorate.invalid/web:1";

/// Applies the very file that users copy, and waits for its pods.
pub(crate) async fn start(namespace: &Namespace) -> Result<()> {
    start_edited(namespace, |_| {}).await
}

/// [`start`] with one pod each and no pause before it stops, for tests that send no traffic.
pub(crate) async fn start_small(namespace: &Namespace) -> Result<()> {
    start_edited(namespace, |spec| {
        spec["replicas"] = json!(1);
        spec["template"]["spec"]["containers"][0]["lifecycle"] = Value::Null;
    })
    .await
}

pub(crate) async fn start_edited(namespace: &Namespace, edit_deployment_spec: impl Fn(&mut Value)) -> Result<()> {
    let mut items: Vec<Value> =
        serde_saphyr::from_multiple(include_str!("../../../../operators/svc-merger/examples/apps.yaml"))?;
    for deployment in items.iter_mut().filter(|item| item["kind"] == "Deployment") {
        edit_deployment_spec(&mut deployment["spec"]);
    }
    namespace.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items})).await?;
    rolled_out(namespace, &["blue", "green"]).await.map(drop)
}

/// Waits until these applications run their current templates and their old pods are gone. Returns the pods' names.
pub(crate) async fn rolled_out(namespace: &Namespace, apps: &[&str]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for app in apps {
        let pods = eventually(&format!("the rollout of {app}"), async || {
            let Deployment { metadata, spec, status } = namespace.api::<Deployment>().get(app).await?;
            let (wanted, status) = (spec.and_then(|spec| spec.replicas), status.unwrap_or_default());
            ensure!(status.observed_generation == metadata.generation, "it has not begun");
            ensure!(status.updated_replicas == wanted && status.replicas == wanted, "it is at {status:?}");
            let pods = pods(namespace, app).await?;
            ensure!(i32::try_from(pods.len()).ok() == wanted && pods.iter().all(is_ready), "pods still come and go");
            Ok(pods)
        })
        .await?;
        names.extend(pods.iter().map(ResourceExt::name_any));
    }
    names.sort();
    Ok(names)
}

/// How many times an application's template has changed since it was created.
pub(crate) async fn rollouts(namespace: &Namespace, app: &str) -> Result<u32> {
    let deployment = namespace.api::<Deployment>().get(app).await?;
    let revision = deployment.annotations().get("deployment.kubernetes.io/revision").context("it has no revision")?;
    Ok(revision.parse::<u32>()? - 1)
}

pub(crate) async fn pods(namespace: &Namespace, app: &str) -> Result<Vec<Pod>> {
    Ok(namespace.api().list(&ListParams::default().labels(&format!("app={app}"))).await?.items)
}

pub(crate) async fn service(namespace: &Namespace, name: &str) -> Result<Value> {
    Ok(serde_json::to_value(namespace.api::<Service>().get(name).await?)?)
}

/// All of a Service that a restore must bring back.
pub(crate) async fn definition(namespace: &Namespace, name: &str) -> Result<Value> {
    let service = service(namespace, name).await?;
    let metadata = &service["metadata"];
    Ok(json!({"labels": metadata["labels"], "annotations": metadata["annotations"], "spec": service["spec"]}))
}

pub(crate) async fn service_names(namespace: &Namespace) -> Result<Vec<String>> {
    Ok(namespace.list::<Service>().await?.iter().map(ResourceExt::name_any).collect())
}
