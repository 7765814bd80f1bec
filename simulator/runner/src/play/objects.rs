//! The steps that do what kubectl does.

use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::{
    Api,
    api::{ApiResource, DeleteParams, DynamicObject, EvictParams, Patch, PatchParams, PostParams},
    discovery::Scope,
};
use serde_json::{Value, json};

use super::Stage;
use crate::{
    pattern,
    scenario::{Cascade, Subject, Subresource},
    timeline::{USER, name},
};

/// The API server's own words for turning a request down.
#[derive(Debug, thiserror::Error)]
#[error("the API server refused: {0}")]
struct Refusal(String);

pub(super) fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => Refusal(status.message).into(),
        other => other.into(),
    }
}

impl Stage {
    pub(super) async fn apply(&self, objects: &[Value], namespace: Option<&str>) -> anyhow::Result<()> {
        for object in objects {
            let text = |pointer| object.pointer(pointer).and_then(Value::as_str);
            let (kind, name) = (text("/kind").unwrap_or_default(), text("/metadata/name").unwrap_or_default());
            let namespace = namespace.or(text("/metadata/namespace")).unwrap_or("default");
            let mut object = object.clone();
            if self.resource(kind)?.1 == Scope::Namespaced {
                object["metadata"]["namespace"] = namespace.into();
                self.ensure_namespace(namespace).await?;
            }
            self.timeline.note(USER, format_args!("apply {kind} {name}"));
            let params = PatchParams::apply("kubectl").force().validation_strict();
            self.api(kind, namespace)?.patch(name, &params, &Patch::Apply(object)).await.map_err(explain)?;
        }
        Ok(())
    }

    pub(super) async fn patch(
        &self,
        subject: &Subject,
        patch: &Value,
        part: Option<Subresource>,
    ) -> anyhow::Result<()> {
        let request =
            if patch.is_object() { Patch::Merge(patch) } else { Patch::Json(serde_json::from_value(patch.clone())?) };
        let params = PatchParams { field_manager: Some("kubectl-patch".to_owned()), ..PatchParams::default() };
        let params = params.validation_strict();
        for object in self.select_some(subject)? {
            let name = name(&object);
            self.timeline.note(USER, format_args!("patch {}/{name} with {patch}", subject.kind));
            let api = self.api(&subject.kind, &subject.namespace)?;
            let outcome = match part {
                None => api.patch(name, &params, &request).await,
                Some(Subresource::Scale) => api.patch_subresource("scale", name, &params, &request).await,
            };
            outcome.map_err(explain)?;
        }
        Ok(())
    }

    pub(super) async fn evict(&self, subject: &Subject) -> anyhow::Result<()> {
        let pods = Api::<Pod>::namespaced(self.cluster.client(), &subject.namespace);
        for pod in self.select_some(subject)? {
            self.timeline.note(USER, format_args!("evict Pod {}", name(&pod)));
            pods.evict(name(&pod), &EvictParams::default()).await.map_err(explain)?;
        }
        Ok(())
    }

    pub(super) async fn delete(&self, subject: &Subject, cascade: Cascade) -> anyhow::Result<()> {
        let params = match cascade {
            Cascade::Background => DeleteParams::background(),
            Cascade::Foreground => DeleteParams::foreground(),
            Cascade::Orphan => DeleteParams::orphan(),
        };
        for object in self.select_some(subject)? {
            let name = name(&object);
            self.timeline.note(USER, format_args!("delete {} {name}", self.resource(&subject.kind)?.0.kind));
            self.api(&subject.kind, &subject.namespace)?.delete(name, &params).await.map_err(explain)?;
        }
        Ok(())
    }

    /// Passes if a write was accepted, or if the step says that it is `refused` with words that the server used.
    pub(super) fn check_refusal(&self, outcome: anyhow::Result<()>, refused: Option<&str>) -> anyhow::Result<()> {
        let Some(words) = refused else { return outcome };
        let Err(error) = outcome else { bail!("expected a refusal, but the API server accepted it") };
        let Refusal(message) = error.downcast()?;
        ensure!(pattern::glob(&format!("*{words}*"), &message), "the refusal does not say `{words}`: {message}");
        self.timeline.note("kubernetes", format_args!("refuses: {message}"));
        Ok(())
    }

    /// The objects that `subject` picks, perhaps none.
    pub(super) fn select(&self, subject: &Subject) -> anyhow::Result<Vec<Arc<Value>>> {
        let mut objects = self.mirror.borrow().objects(&self.resource(&subject.kind)?.0.kind, &subject.namespace);
        objects.retain(|object| subject.selects(object));
        Ok(objects)
    }

    /// As `select`, for a step that would otherwise quietly do nothing.
    pub(super) fn select_some(&self, subject: &Subject) -> anyhow::Result<Vec<Arc<Value>>> {
        let objects = self.select(subject)?;
        if objects.is_empty() {
            Err(anyhow!("found no {subject} in namespace {}", subject.namespace))
        } else {
            Ok(objects)
        }
    }

    pub(super) fn resource(&self, kind: &str) -> anyhow::Result<(ApiResource, Scope)> {
        self.cluster.api_resource(kind).with_context(|| format!("the simulated cluster has no kind `{kind}`"))
    }

    fn api(&self, kind: &str, namespace: &str) -> anyhow::Result<Api<DynamicObject>> {
        Ok(match self.resource(kind)? {
            (resource, Scope::Namespaced) => Api::namespaced_with(self.cluster.client(), namespace, &resource),
            (resource, Scope::Cluster) => Api::all_with(self.cluster.client(), &resource),
        })
    }

    async fn ensure_namespace(&self, name: &str) -> anyhow::Result<()> {
        let api = Api::<Namespace>::all(self.cluster.client());
        if api.get_opt(name).await?.is_none() {
            let namespace = serde_json::from_value(json!({"metadata": {"name": name}}))?;
            api.create(&PostParams::default(), &namespace).await.map_err(explain)?;
        }
        Ok(())
    }
}

impl Subject {
    /// Whether an object of its kind and namespace has its name and labels, and matches its `where`.
    pub(super) fn selects(&self, object: &Value) -> bool {
        self.name.as_ref().is_none_or(|wanted| wanted == name(object))
            && self.labels.iter().all(|(key, value)| object["metadata"]["labels"][key] == *value)
            && self.filter.as_ref().is_none_or(|filter| pattern::check(filter, object).is_ok())
    }
}
