//! A custom resource as the API server stores it, even if its spec or status cannot be decoded.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use kube::{
    CustomResourceExt, Resource,
    api::ObjectMeta,
    core::object::{HasSpec, HasStatus},
};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error as _},
};
use serde_json::Value;

use crate::{
    Error,
    cache::Text,
    field_error::{FieldError, decode},
    partial::{UnmanagedMeta, resource_like_k},
};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A namespaced custom resource with a status, as `#[derive(kube::CustomResource)]` makes it.
pub trait CustomResource:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + CustomResourceExt
    + HasSpec<Spec: Clone + Debug + DeserializeOwned + Send + Sync>
    + HasStatus<Status: Clone + Debug + Default + DeserializeOwned + PartialEq + Serialize + Send + Sync>
    + Clone
    + Debug
    + 'static
{
}

impl<K> CustomResource for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + CustomResourceExt
        + HasSpec<Spec: Clone + Debug + DeserializeOwned + Send + Sync>
        + HasStatus<Status: Clone + Debug + Default + DeserializeOwned + PartialEq + Serialize + Send + Sync>
        + Clone
        + Debug
        + 'static
{
}

/// A custom resource whose parts are decoded separately. One undecodable object therefore does not stop a watch, and
/// can still be given a condition or be deleted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stored<K: CustomResource> {
    /// The metadata, without `managedFields` and kubectl's last-applied annotation, which would double a cache's size.
    pub metadata: ObjectMeta,
    /// The spec, or the field that could not be decoded.
    pub spec: Result<K::Spec, FieldError>,
    /// The status (the default if there is none), or the field that could not be decoded.
    pub status: Result<K::Status, FieldError>,
    /// The text from which the other fields can be decoded again.
    pub(crate) json: Text,
}

impl<K: CustomResource> Stored<K> {
    /// Whether the resource is being deleted.
    pub fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Whether the resource is being deleted with the orphan policy, which keeps its dependents.
    pub fn orphans_its_children(&self) -> bool {
        self.has_finalizer("orphan")
    }

    /// Whether the resource has this finalizer.
    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.metadata.finalizers.iter().flatten().any(|other| other == finalizer)
    }

    /// Returns the status, or an error if it cannot be decoded. The reconcile must then stop, or it would overwrite the
    /// status.
    pub fn stored_status(&self) -> Result<&K::Status, Error> {
        self.status.as_ref().map_err(|undecodable| Error::UnreadableStatus(undecodable.clone()))
    }
}

impl<'de, K: CustomResource> Deserialize<'de> for Stored<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize, Serialize)]
        struct Parts {
            #[serde(deserialize_with = "UnmanagedMeta::deserialize")]
            metadata: ObjectMeta,
            spec: Option<Value>,
            status: Option<Value>,
        }

        let mut parts = Parts::deserialize(deserializer)?;
        if let Some(annotations) = &mut parts.metadata.annotations {
            annotations.remove(LAST_APPLIED);
        }
        let json = Text::Plain(serde_json::to_string(&parts).map_err(D::Error::custom)?);
        let Parts { metadata, spec, status } = parts;
        Ok(Self {
            json,
            metadata,
            spec: spec.map_or_else(|| Err(FieldError::new("spec", "is required")), |spec| decode("spec", &spec)),
            status: status.map_or_else(|| Ok(K::Status::default()), |status| decode("status", &status)),
        })
    }
}

impl<K: CustomResource> Resource for Stored<K> {
    resource_like_k!();
}
