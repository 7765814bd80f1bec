//! A ReplicatedStateMachine as its user sees it, whatever the engine.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{core::v1::Pod, discovery::v1::EndpointSlice};
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams},
};
use quorate_e2e::{Namespace, eventually};
use serde_json::{Value, json};

const ROLE_LABEL: &str = "kubeblocks.io/role";

pub(super) struct Rsm<'a> {
    pub(super) namespace: &'a Namespace,
    name: String,
}

impl<'a> Rsm<'a> {
    pub(super) async fn apply(namespace: &'a Namespace, manifest: &Value) -> Result<Self> {
        namespace.apply(manifest).await?;
        let name = manifest["metadata"]["name"].as_str().context("the manifest has no name")?;
        Ok(Self { namespace, name: name.to_owned() })
    }

    pub(super) async fn get(&self) -> Result<DynamicObject> {
        Ok(api(self.namespace).get(&self.name).await?)
    }

    pub(super) async fn status(&self) -> Result<Value> {
        Ok(self.get().await?.data["status"].take())
    }

    pub(super) async fn patch_spec(&self, spec: Value) -> Result<()> {
        api(self.namespace).patch(&self.name, &PatchParams::default(), &Patch::Merge(json!({"spec": spec}))).await?;
        Ok(())
    }

    /// Waits until the condition is true of the current spec, and returns it.
    pub(super) async fn condition(&self, type_: &str) -> Result<Value> {
        eventually(&format!("condition {type_}"), async || {
            let rsm = self.get().await?;
            let conditions = &rsm.data["status"]["conditions"];
            let found = conditions.as_array().into_iter().flatten().find(|c| {
                c["type"] == type_ && c["status"] == "True" && c["observedGeneration"] == json!(rsm.metadata.generation)
            });
            found.cloned().with_context(|| format!("generation {:?} has {conditions}", rsm.metadata.generation))
        })
        .await
    }

    pub(super) async fn ready(&self) -> Result<()> {
        self.condition("Ready").await.map(drop)
    }

    /// The members' pods, by name. The tests' manifests all label them `app=<name>`.
    pub(super) async fn pods(&self) -> Result<Vec<Pod>> {
        Ok(self.namespace.api().list(&ListParams::default().labels(&format!("app={}", self.name))).await?.items)
    }

    /// Waits until `leader` alone has the role `leading`, the rest have `following`, and status and Service agree.
    pub(super) async fn follows(&self, leader: &str, [leading, following]: [&str; 2]) -> Result<()> {
        eventually(&format!("labels, status and Service to follow {leader}"), async || {
            for pod in self.pods().await? {
                let expected = if pod.name_any() == leader { leading } else { following };
                let role = pod.labels().get(ROLE_LABEL).map(String::as_str);
                ensure!(role == Some(expected), "{} has role {role:?}, not {expected}", pod.name_any());
            }
            let first = &self.status().await?["membersStatus"][0];
            ensure!(first["podName"] == leader && first["role"]["isLeader"] == true, "status lists {first} first");
            let served = self.served_by().await?;
            ensure!(served == [leader], "the Service leads to {served:?}");
            Ok(())
        })
        .await
    }

    async fn served_by(&self) -> Result<Vec<String>> {
        let of_service = ListParams::default().labels(&format!("kubernetes.io/service-name={}", self.name));
        let slices = serde_json::to_value(self.namespace.api::<EndpointSlice>().list(&of_service).await?.items)?;
        let endpoints = slices.as_array().into_iter().flatten().filter_map(|s| s["endpoints"].as_array()).flatten();
        let ready = endpoints.filter(|endpoint| endpoint["conditions"]["ready"] == true);
        Ok(ready.filter_map(|endpoint| endpoint["targetRef"]["name"].as_str()).map(str::to_owned).collect())
    }
}

fn api(namespace: &Namespace) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk("workloads.kubeblocks.io", "v1alpha1", "ReplicatedStateMachine");
    namespace.custom_api(&ApiResource::from_gvk(&kind))
}
