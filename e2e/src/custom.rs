//! One custom resource as its user sees it: JSON, and not the operator's types.

use anyhow::{Context, Result};
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use serde_json::{Value, json};

use crate::{History, Namespace, eventually};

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
