//! The `scale` subresource: an object's size, shown and changed as an `autoscaling/v1` Scale.

use k8s_openapi::{
    Resource,
    api::{
        apps::v1::{Deployment, ReplicaSet, StatefulSet},
        autoscaling::v1::Scale,
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::core::{ApiResource, GroupVersionKind, Selector};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    ApiError, Kind, Object, Patch, Result, Store, Write, json::JsonExt, limits::MAX_DEPTH, normalize,
    problems::Problems,
};

/// Where a kind keeps what a Scale shows. Each is a path such as `.spec.replicas`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ScalePaths {
    #[serde(default)]
    spec_replicas_path: String,
    #[serde(default)]
    status_replicas_path: String,
    label_selector_path: Option<String>,
}

impl ScalePaths {
    /// `None` if the kind cannot be scaled.
    pub(crate) fn of(kind: &Kind, store: &Store) -> Option<Self> {
        if kind.is::<Deployment>() || kind.is::<ReplicaSet>() || kind.is::<StatefulSet>() {
            return Some(Self {
                spec_replicas_path: ".spec.replicas".to_owned(),
                status_replicas_path: ".status.replicas".to_owned(),
                label_selector_path: Some(".spec.selector".to_owned()),
            });
        }
        Self::declared(store.definition(kind)?.version())
    }

    /// The paths in one of a CRD's versions.
    pub(crate) fn declared(version: &Value) -> Option<Self> {
        Self::deserialize(&version["subresources"]["scale"]).ok()
    }

    pub(crate) fn validate(&self, problems: &mut Problems) {
        let paths = [
            ("specReplicasPath", Some(&self.spec_replicas_path), &[".spec"][..]),
            ("statusReplicasPath", Some(&self.status_replicas_path), &[".status"]),
            ("labelSelectorPath", self.label_selector_path.as_ref(), &[".spec", ".status"]),
        ];
        for (field, path, roots) in paths {
            let (field, Some(path)) = (format!("spec.subresources.scale.{field}"), path) else { continue };
            if path.is_empty() {
                problems.required(field, "");
            } else if !roots.iter().any(|root| path.strip_prefix(root).is_some_and(|rest| rest.starts_with('.'))) {
                problems.invalid(field, path, format_args!("should be a json path under {}", roots.join(" or ")));
            } else if steps(path).count() > MAX_DEPTH {
                problems.invalid(field, path, "is nested too deeply");
            }
        }
    }

    /// A custom object's counts must fit a Scale, whatever its schema allows.
    pub(crate) fn validate_object(&self, object: &Value, problems: &mut Problems) {
        for path in [&self.spec_replicas_path, &self.status_replicas_path] {
            match at(object, path) {
                Value::Null => {}
                count if count.as_u64().is_some_and(|count| i32::try_from(count).is_ok()) => {}
                count if count.is_u64() => {
                    problems.invalid(path, count, format_args!("should be less than or equal to {}", i32::MAX));
                }
                count => problems.invalid(path, count, "should be a non-negative integer"),
            }
        }
    }

    pub(crate) fn get(&self, object: &Object) -> Result<Value> {
        if at(object.body(), &self.spec_replicas_path).is_null() {
            let path = &self.spec_replicas_path;
            let message = format!("Internal error occurred: the spec replicas field {path:?} does not exist");
            return Err(ApiError::internal(message));
        }
        Ok(self.show(object))
    }

    pub(crate) fn show(&self, object: &Object) -> Value {
        let body = object.body();
        let mut scale = json!({ "apiVersion": Scale::API_VERSION, "kind": Scale::KIND });
        for field in ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"] {
            scale.child("metadata").set(field, body["metadata"][field].clone());
        }
        scale.child("spec").set("replicas", at(body, &self.spec_replicas_path).as_i64().filter(|count| *count != 0));
        scale.child("status").set("replicas", at(body, &self.status_replicas_path).as_i64().unwrap_or(0));
        let selector = self.label_selector_path.as_ref().map(|path| selector_text(at(body, path)));
        scale.child("status").set("selector", selector.filter(|selector| !selector.is_empty()));
        scale
    }

    pub(crate) fn update(&self, store: &mut Store, write: &Write, name: &str, scale: &Value) -> Result<Value> {
        let old = store.require(&write.kind, &write.namespace, name)?;
        let scale = decode(write, name, scale)?;
        if let Some(uid) = scale.metadata.uid.as_ref().filter(|uid| !uid.is_empty() && *uid != old.uid()) {
            let why = format!("Precondition failed: UID in precondition: {uid}, UID in object meta: {}", old.uid());
            return Err(ApiError::conflict(&write.kind, name, why));
        }
        let change = self.change(&scale, Some(replicas(&scale).unwrap_or(0)));
        Ok(self.show(&store.patch(write, name, &Patch::Merge(change))?))
    }

    pub(crate) fn patch(&self, store: &mut Store, write: &Write, name: &str, patch: &Patch) -> Result<Value> {
        let old = store.require(&write.kind, &write.namespace, name)?;
        let patched = patch.apply_to(&self.show(&old), &write.kind)?;
        if at(old.body(), &self.spec_replicas_path).is_null() && patched["spec"]["replicas"].is_null() {
            let path = &self.spec_replicas_path;
            return Err(ApiError::bad_request(format!("the spec replicas field {path:?} cannot be empty")));
        }
        self.update(store, write, name, &patched)
    }

    pub(crate) fn apply(
        &self,
        store: &mut Store,
        write: Write,
        name: &str,
        intent: &Value,
        force: bool,
    ) -> Result<Value> {
        store.require(&write.kind, &write.namespace, name)?;
        if intent["apiVersion"].is_null() || intent["kind"].is_null() {
            return Err(ApiError::bad_request("invalid object type: an applied object needs its apiVersion and kind"));
        }
        let scale = decode(&write, name, intent)?;
        let mut intent = self.change(&scale, replicas(&scale));
        intent.set("apiVersion", write.kind.resource.api_version.as_str());
        intent.set("kind", write.kind.resource.kind.as_str());
        Ok(self.show(&store.apply(&write, name, intent, force)?))
    }

    /// The fields of the object that `scale` speaks for.
    fn change(&self, scale: &Scale, replicas: Option<i32>) -> Value {
        let mut change = json!({});
        change.child("metadata").set("resourceVersion", scale.metadata.resource_version.clone());
        if let Some(replicas) = replicas {
            *steps(&self.spec_replicas_path).fold(&mut change, JsonExt::child) = replicas.into();
        }
        change
    }
}

fn replicas(scale: &Scale) -> Option<i32> {
    scale.spec.as_ref()?.replicas
}

fn decode(write: &Write, name: &str, body: &Value) -> Result<Scale> {
    let undecodable =
        |why| ApiError::bad_request(format!(r#"Scale in version "v1" cannot be handled as a Scale: {why}"#));
    let scale = Scale::deserialize(body).map_err(|error| undecodable(error.to_string()))?;
    if let Some(path) = normalize::unknown_fields(body, &json!(scale)).first().filter(|_| write.strict) {
        return Err(undecodable(format!("strict decoding error: unknown field {path:?}")));
    }
    let sent = scale.metadata.name.as_deref().unwrap_or(name);
    if sent != name {
        let message = format!("the name of the object ({sent}) does not match the name on the URL ({name})");
        return Err(ApiError::bad_request(message));
    }
    if scale.metadata.namespace.as_ref().is_some_and(|sent| !sent.is_empty() && *sent != write.namespace) {
        let message = "the namespace of the provided object does not match the namespace sent on the request";
        return Err(ApiError::bad_request(message));
    }
    if !write.kind.is_custom() {
        let mut problems = Problems::default();
        problems.not_negative("spec.replicas", replicas(&scale));
        let gvk = GroupVersionKind::gvk(Scale::GROUP, Scale::VERSION, Scale::KIND);
        problems.into_result(&ApiResource::from_gvk(&gvk), name)?;
    }
    Ok(scale)
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').skip(1)
}

fn at<'a>(object: &'a Value, path: &str) -> &'a Value {
    steps(path).fold(object, |value, field| &value[field])
}

/// A selector as a query writes it. A custom object already holds it in that form.
pub(crate) fn selector_text(selector: &Value) -> String {
    let structured = || Some(Selector::try_from(LabelSelector::deserialize(selector).ok()?).ok()?.to_string());
    selector.as_str().map(str::to_owned).or_else(structured).unwrap_or_default()
}
