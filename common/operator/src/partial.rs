//! Objects that are only partly decoded. Skipping JSON is much cheaper than decoding it, and most of a pod or a Job is
//! never used.

use std::{collections::BTreeMap, marker::PhantomData};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, OwnerReference, Time};
use kube::{Resource, api::ObjectMeta};
use serde::{Deserialize, de::IgnoredAny};

/// A `K` with no `managedFields`, and with only the parts of its status and spec that the given types name.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Partial<K, Status, Spec = IgnoredAny> {
    /// The metadata, without `managedFields`.
    #[serde(default, with = "UnmanagedMeta")]
    pub metadata: ObjectMeta,
    /// The decoded part of the spec.
    pub spec: Option<Spec>,
    /// The decoded part of the status.
    pub status: Option<Status>,
    #[serde(skip)]
    kind: PhantomData<fn() -> K>,
}

#[derive(Deserialize)]
#[serde(remote = "ObjectMeta", rename_all = "camelCase")]
pub(crate) struct UnmanagedMeta {
    annotations: Option<BTreeMap<String, String>>,
    creation_timestamp: Option<Time>,
    deletion_grace_period_seconds: Option<i64>,
    deletion_timestamp: Option<Time>,
    finalizers: Option<Vec<String>>,
    generate_name: Option<String>,
    generation: Option<i64>,
    labels: Option<BTreeMap<String, String>>,
    #[serde(skip)]
    managed_fields: Option<Vec<ManagedFieldsEntry>>,
    name: Option<String>,
    namespace: Option<String>,
    owner_references: Option<Vec<OwnerReference>>,
    resource_version: Option<String>,
    self_link: Option<String>,
    uid: Option<String>,
}

/// The body of `Resource` for a type that stands for a `K` and has a field `metadata`.
macro_rules! resource_like_k {
    () => {
        type DynamicType = ();
        type Scope = K::Scope;

        fn kind(_: &()) -> std::borrow::Cow<'_, str> {
            K::kind(&())
        }

        fn group(_: &()) -> std::borrow::Cow<'_, str> {
            K::group(&())
        }

        fn version(_: &()) -> std::borrow::Cow<'_, str> {
            K::version(&())
        }

        fn plural(_: &()) -> std::borrow::Cow<'_, str> {
            K::plural(&())
        }

        fn meta(&self) -> &ObjectMeta {
            &self.metadata
        }

        fn meta_mut(&mut self) -> &mut ObjectMeta {
            &mut self.metadata
        }
    };
}
pub(crate) use resource_like_k;

impl<K: Resource<DynamicType = ()>, Status, Spec> Resource for Partial<K, Status, Spec> {
    resource_like_k!();
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::batch::v1::{Job, JobStatus};
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn what_is_not_asked_for_is_skipped_unread() {
        let metadata = json!({"name": "a", "ownerReferences": [], "managedFields": "not even a list"});
        let job = json!({"metadata": metadata, "spec": {"parallelism": "no number"}, "status": {"failed": 2}});
        let job: Partial<Job, JobStatus> = from_value(job).unwrap();
        assert_eq!(job.metadata, from_value(json!({"name": "a", "ownerReferences": []})).unwrap());
        assert_eq!(job.status.unwrap().failed, Some(2));
    }
}
