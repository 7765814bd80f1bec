//! One custom resource as its user sees it: JSON, and not the operator's types.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{History, Namespace, consistently, eventually};

/// A custom resource that a test has applied.
pub struct Custom<'a> {
    /// Where it is.
    pub namespace: &'a Namespace,
    /// Its name.
    pub name: String,
    api: Api<DynamicObject>,
}

impl<'a> Custom<'a> {
    /// Applies `manifest`, and does not wait for the operator.
    pub async fn apply(namespace: &'a Namespace, manifest: &Value) -> Result<Self> {
        namespace.apply(manifest).await?;
        let object: DynamicObject = serde_json::from_value(manifest.clone())?;
        let kind = GroupVersionKind::try_from(object.types.context("the manifest has no kind")?)?;
        let name = object.metadata.name.context("the manifest has no name")?;
        Ok(Self { namespace, name, api: namespace.custom_api(&ApiResource::from_gvk(&kind)) })
    }

    /// The object as it is now.
    pub async fn get(&self) -> Result<DynamicObject> {
        Ok(self.api.get(&self.name).await?)
    }

    /// Its status, or null.
    pub async fn status(&self) -> Result<Value> {
        Ok(self.get().await?.data["status"].take())
    }

    /// Starts to record the versions of every object of its kind in its namespace.
    pub async fn history(&self) -> Result<History<DynamicObject>> {
        History::record(self.api.clone()).await
    }

    /// Merges `spec` into its spec.
    pub async fn patch_spec(&self, spec: Value) -> Result<()> {
        self.api.patch(&self.name, &PatchParams::default(), &Patch::Merge(json!({"spec": spec}))).await?;
        Ok(())
    }

    /// Fails if anything of these kinds is written while the named operator's pods are replaced and the new leader runs for
    /// 35 s, which covers its periodic look at a settled resource.
    pub async fn rests(&self, operator: &'static str, kinds: &[&str]) -> Result<()> {
        let cluster = self.namespace.cluster();
        // Kubernetes' own controllers may still be writing the statuses that the last change touched.
        let before = eventually("the writes to die down", async || {
            let count = cluster.writes_to(kinds).await?;
            sleep(Duration::from_secs(3)).await;
            ensure!(count > 0 && cluster.writes_to(kinds).await? == count, "they go on, from {count}");
            Ok(count)
        })
        .await?;
        cluster.operator(operator).replace_pods().await?;
        let version = self.get().await?.resource_version();
        consistently("the resource to stay as it is", Duration::from_secs(35), async || {
            let now = self.get().await?;
            ensure!(now.resource_version() == version, "its status became {}", now.data["status"]);
            Ok(())
        })
        .await?;
        let writes = cluster.writes_to(kinds).await? - before;
        ensure!(writes == 0, "there were {writes} writes to {kinds:?}");
        Ok(())
    }

    /// Waits until the condition has this `status` and a message with these `words`.
    pub async fn says(&self, type_: &str, status: bool, words: &str) -> Result<()> {
        let status = if status { "True" } else { "False" };
        eventually(&format!("condition {type_} to be {status}, with '{words}'"), async || {
            let conditions = self.status().await?["conditions"].take();
            let found = conditions.as_array().into_iter().flatten().find(|it| it["type"] == type_);
            let has_words = |it: &Value| it["message"].as_str().unwrap_or_default().contains(words);
            ensure!(found.is_some_and(|it| it["status"] == status && has_words(it)), "it is {found:?}");
            Ok(())
        })
        .await
    }

    /// Waits until the condition is true of the current spec, and returns it.
    pub async fn condition(&self, type_: &str) -> Result<Value> {
        eventually(&format!("condition {type_}"), async || {
            let object = self.get().await?;
            let (conditions, generation) = (&object.data["status"]["conditions"], object.metadata.generation);
            let found =
                conditions.as_array().into_iter().flatten().find(|c| {
                    c["type"] == type_ && c["status"] == "True" && c["observedGeneration"] == json!(generation)
                });
            found.cloned().with_context(|| format!("generation {generation:?} has {conditions}"))
        })
        .await
    }
}
