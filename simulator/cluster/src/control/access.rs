//! The controllers' typed, synchronous way into the API server. Their writes take the same path as anyone's.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Preconditions};
use kube::{Resource, ResourceExt};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Actor, Cluster,
    api::{ApiError, DeleteOptions, Object, Part, Propagation, Result, Store, Write},
    clock::Clock,
    ids,
};

/// The k8s-openapi type of a built-in kind.
pub(super) trait BuiltIn:
    Resource<DynamicType = ()> + Clone + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<K: Resource<DynamicType = ()> + Clone + Serialize + DeserializeOwned + Send + Sync + 'static> BuiltIn for K {}

#[derive(Clone)]
pub(super) struct Access {
    pub(super) cluster: Cluster,
    pub(super) manager: &'static str,
}

impl Access {
    pub(super) fn new(cluster: Cluster, manager: &'static str) -> Self {
        Self { cluster, manager }
    }

    pub(super) fn clock(&self) -> Clock {
        self.cluster.server().clock
    }

    pub(super) fn get<K: BuiltIn>(&self, namespace: &str, name: &str) -> Option<Arc<K>> {
        self.cluster.server().object::<K>(namespace, name)?.typed()
    }

    /// The empty namespace means all of them.
    pub(super) fn list<K: BuiltIn>(&self, namespace: &str) -> Vec<Arc<K>> {
        self.cluster.server().objects::<K>(namespace).iter().filter_map(Object::typed).collect()
    }

    pub(super) fn create<K: BuiltIn>(&self, object: &K) -> Result<Arc<K>> {
        self.store(object, Part::Main, |store, write, body| store.create(write, body))
    }

    pub(super) fn update<K: BuiltIn>(&self, object: &K) -> Result<Arc<K>> {
        self.store(object, Part::Main, |store, write, body| store.update(write, name(object), body))
    }

    pub(super) fn update_status<K: BuiltIn>(&self, object: &K) -> Result<Arc<K>> {
        self.store(object, Part::Status, |store, write, body| store.update(write, name(object), body))
    }

    pub(super) fn delete<K: BuiltIn>(&self, object: &K) -> Result<()> {
        self.delete_within(object, None)
    }

    pub(super) fn delete_within<K: BuiltIn>(&self, object: &K, grace_period_seconds: Option<i64>) -> Result<()> {
        let options = DeleteOptions {
            grace_period_seconds,
            propagation_policy: Some(Propagation::Background),
            preconditions: Some(Preconditions { uid: object.uid(), resource_version: None }),
        };
        self.write(object, |store, write| store.delete(&write, name(object), &options).map(drop))
    }

    fn store<K: BuiltIn>(
        &self,
        object: &K,
        part: Part,
        send: impl FnOnce(&mut Store, &Write, Value) -> Result<Object>,
    ) -> Result<Arc<K>> {
        let body = serde_json::to_value(object).map_err(|error| ApiError::internal(error.to_string()))?;
        let stored = self.write(object, |store, write| send(store, &Write { part, ..write }, body))?;
        stored.typed().ok_or_else(|| ApiError::internal("a stored object is not of its kind's type"))
    }

    fn write<K: BuiltIn, T>(&self, object: &K, send: impl FnOnce(&mut Store, Write) -> Result<T>) -> Result<T> {
        self.cluster.server().write(|store| {
            let write = Write::new(store.kinds().of::<K>()?, namespace(object), Actor::Kubernetes, self.manager);
            send(store, write)
        })
    }
}

/// Notes a refused write, which is no fault of the simulator: the object may have gone, or may ask for the impossible.
pub(super) fn log_refusal<T>(result: Result<T>) {
    if let Err(error) = result {
        tracing::debug!(%error, "a built-in controller's write was refused");
    }
}

pub(super) fn name(object: &impl Resource) -> &str {
    object.meta().name.as_deref().unwrap_or_default()
}

pub(super) fn namespace(object: &impl Resource) -> &str {
    object.meta().namespace.as_deref().unwrap_or_default()
}

pub(super) fn uid(object: &impl Resource) -> &str {
    object.meta().uid.as_deref().unwrap_or_default()
}

pub(super) fn is_terminating(object: &impl Resource) -> bool {
    object.meta().deletion_timestamp.is_some()
}

pub(super) fn controller_of(object: &impl Resource) -> Option<&OwnerReference> {
    object.owner_references().iter().find(|owner| owner.controller == Some(true))
}

pub(super) fn is_controlled_by(object: &impl Resource, owner: &impl Resource) -> bool {
    controller_of(object).is_some_and(|controller| controller.uid == uid(owner))
}

/// The `ownerReferences` of an object that `owner` controls.
pub(super) fn controlled_by(owner: &impl BuiltIn) -> Option<Vec<OwnerReference>> {
    Some(vec![OwnerReference { block_owner_deletion: Some(true), ..owner.controller_owner_ref(&())? }])
}

/// A hash of `content`, and the name that it gives to a `K` of `owner`.
pub(super) fn hashed_name<K: BuiltIn>(api: &Access, owner: &impl BuiltIn, content: &Value) -> (String, String) {
    // The name may be held by an object of an earlier owner, which the garbage collector has yet to reach.
    let mut seed = ids::hash(&content.to_string());
    loop {
        let hash = ids::suffix(seed, 10);
        let name = format!("{}-{hash}", name(owner));
        if api.get::<K>(namespace(owner), &name).is_none() {
            return (hash, name);
        }
        seed = seed.wrapping_add(1);
    }
}

/// A count as a status stores it, where none is left out.
pub(super) fn count(count: usize) -> Option<i32> {
    (count > 0).then(|| count.try_into().unwrap_or(i32::MAX))
}

/// The objects that `owner` controls, after it has adopted the orphans that `belong` to it and released those that no
/// longer do.
pub(super) fn claim<K: BuiltIn>(
    api: &Access,
    owner: &impl BuiltIn,
    belongs: impl Fn(&K) -> bool,
) -> Result<Vec<Arc<K>>> {
    let mut claimed = Vec::new();
    for object in api.list::<K>(namespace(owner)) {
        if is_controlled_by(&*object, owner) {
            if belongs(&object) {
                claimed.push(object);
            } else if !is_terminating(owner) {
                let mut released = K::clone(&object);
                released.owner_references_mut().retain(|reference| reference.uid != uid(owner));
                api.update(&released)?;
            }
        } else if controller_of(&*object).is_none()
            && !is_terminating(owner)
            && !is_terminating(&*object)
            && belongs(&object)
        {
            let mut adopted = K::clone(&object);
            adopted.owner_references_mut().extend(controlled_by(owner).into_iter().flatten());
            claimed.push(api.update(&adopted)?);
        }
    }
    Ok(claimed)
}
