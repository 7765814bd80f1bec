//! Live reads and writes on behalf of one resource: its finalizer, status and events, and its children.

use std::{fmt::Debug, sync::Arc};

use itertools::Itertools;
use k8s_openapi::{
    NamespaceResourceScope,
    api::core::v1::{Event, EventSource, ObjectReference, Pod},
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::{
    Api, Resource, ResourceExt,
    api::{
        ApiResource, DeleteParams, DynamicObject, GetParams, ListParams, ObjectMeta, Patch, PatchParams, PostParams,
        Preconditions,
    },
    core::Request,
};
use quorate_core::text::clip;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::{
    CustomResource, Error, Partial, ResultExt, Runtime, Stored, Watchable,
    child::{Desired, Kind, Live},
    names,
};

/// The longest message that `events.k8s.io` accepts. Tools may read our Events through that API.
const EVENT_MESSAGE_BYTES: usize = 1024;
/// Objects per page of a list. A parsed page takes ten times its size, and the allocator keeps that memory.
pub(crate) const PAGE_SIZE: u32 = 50;

/// Something to tell the user through an Event.
#[derive(Clone, Debug, PartialEq)]
pub struct NewEvent {
    warning: bool,
    reason: String,
    message: String,
    also_on: Option<Box<ObjectReference>>,
}

impl NewEvent {
    /// An Event of type Normal.
    pub fn normal(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { warning: false, reason: reason.into(), message: message.into(), also_on: None }
    }

    /// An Event of type Warning.
    pub fn warning(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { warning: true, ..Self::normal(reason, message) }
    }

    /// Has the Event recorded on a second object of the same namespace too, if there is one.
    #[must_use]
    pub fn also_on(self, object: Option<ObjectReference>) -> Self {
        Self { also_on: object.map(Box::new), ..self }
    }
}

/// Talks to the API server about one namespace, under one field manager.
pub struct Writer {
    runtime: Runtime,
    manager: &'static str,
    namespace: String,
}

impl Writer {
    /// A writer for the namespace of `resource`.
    pub(crate) fn new(runtime: &Runtime, manager: &'static str, resource: &impl Resource) -> Self {
        Self { runtime: runtime.clone(), manager, namespace: resource.namespace().unwrap_or_default() }
    }

    /// The typed API of this namespace.
    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.runtime.client(), &self.namespace)
    }

    /// Reads `resource` afresh. Another object that has since taken its name does not count.
    pub(crate) async fn reread<K: CustomResource>(&self, resource: &Stored<K>) -> Result<Option<Stored<K>>, Error> {
        let name = resource.name_any();
        let live = self.api::<Stored<K>>().get_opt(&name).await.context(|| format!("read {} {name}", K::kind(&())))?;
        Ok(live.filter(|live| live.metadata.uid == resource.metadata.uid))
    }

    /// Adds or removes `finalizer`, provided that `resource` is current, and returns the result.
    pub(crate) async fn set_finalizer<K: CustomResource>(
        &self,
        resource: &Stored<K>,
        finalizer: &str,
        present: bool,
    ) -> Result<Stored<K>, Error> {
        let others = resource.finalizers().iter().map(String::as_str).filter(|other| *other != finalizer);
        let finalizers: Vec<_> = others.chain(present.then_some(finalizer)).collect();
        self.patch_resource(resource, json!({"metadata": {"finalizers": finalizers}})).await
    }

    /// Sends a merge patch to `resource`, provided that it is current, and returns the result.
    pub(crate) async fn patch_resource<K: CustomResource>(
        &self,
        resource: &Stored<K>,
        mut patch: Value,
    ) -> Result<Stored<K>, Error> {
        patch["metadata"]["resourceVersion"] = resource.resource_version().into();
        let name = resource.name_any();
        let patched = self.api().patch(&name, &self.patch_params(), &Patch::Merge(patch)).await;
        patched.map_err(failed("patch", Kind::of::<K>(), &name))
    }

    /// Replaces the status, provided that `resource` is current, and returns the result.
    pub(crate) async fn set_status<K: CustomResource>(
        &self,
        resource: &Stored<K>,
        status: &K::Status,
    ) -> Result<Stored<K>, Error> {
        let patch = Patch::<()>::Json(serde_json::from_value(json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": resource.resource_version()},
            {"op": "add", "path": "/status", "value": serde_json::to_value(status)?},
        ]))?);
        let name = resource.name_any();
        let patched = self.api().patch_status(&name, &self.patch_params(), &patch).await;
        let patched: Stored<K> = patched.map_err(failed("write the status of", Kind::of::<K>(), &name))?;
        if !patched.status.as_ref().is_ok_and(|stored| stored == status) {
            return Err(Error::StatusPruned);
        }
        Ok(patched)
    }

    /// Records an Event on `resource`. Events are only informational, so a failure is just logged.
    pub(crate) async fn publish<K: CustomResource>(&self, resource: &Stored<K>, event: NewEvent) {
        let NewEvent { warning, reason, message, also_on } = event;
        tracing::info!(reason, "{message}");
        let now = Some(Time(self.runtime.now()));
        for involved_object in [resource.object_ref(&())].into_iter().chain(also_on.map(|object| *object)) {
            let generate_name = involved_object.name.as_ref().map(|name| format!("{name}-"));
            // kube's Recorder would keep the old text when a reason repeats, and ours name the Job or the field.
            let event = Event {
                metadata: ObjectMeta { generate_name, ..ObjectMeta::default() },
                involved_object,
                type_: Some(if warning { "Warning" } else { "Normal" }.to_owned()),
                reason: Some(reason.clone()),
                message: Some(clip(&message, EVENT_MESSAGE_BYTES)),
                source: Some(EventSource { component: Some(self.manager.to_owned()), host: None }),
                count: Some(1),
                first_timestamp: now.clone(),
                last_timestamp: now.clone(),
                ..Event::default()
            };
            if let Err(error) = self.api().create(&self.post_params(), &event).await {
                tracing::debug!(%error, "could not record the event");
            }
        }
    }

    /// Reads the object with this name from the API server, whoever owns it.
    pub async fn get(&self, kind: Kind, name: &str) -> Result<Option<DynamicObject>, Error> {
        self.dynamic(kind).get_opt(name).await.context(|| format!("read {kind} {name}"))
    }

    /// As [`Self::get`], for comparing with a [`Desired`].
    pub async fn read(&self, kind: Kind, name: &str) -> Result<Option<Live>, Error> {
        Ok(self.get(kind, name).await?.map(|object| Live::new(kind, object, self.manager)))
    }

    /// Works as [`Self::read`] does, but returns `cached` if that is still current. Decoding the reply and comparing it
    /// with a [`Desired`] again would be a large part of a pass.
    pub(crate) async fn read_again(
        &self,
        kind: Kind,
        name: &str,
        cached: Option<&Arc<Live>>,
    ) -> Result<Option<Arc<Live>>, Error> {
        let read = async {
            let request = Request::new(self.dynamic(kind).resource_url()).get(name, &GetParams::default());
            self.runtime.client().request_text(request.map_err(kube::Error::BuildRequest)?).await
        };
        let text = match read.await {
            Err(kube::Error::Api(status)) if status.is_not_found() => return Ok(None),
            text => text.context(|| format!("read {kind} {name}"))?,
        };
        let metadata = serde_json::from_str::<Partial<(), IgnoredAny>>(&text)?.metadata;
        Ok(Some(match cached.filter(|cached| cached.is_version(&metadata)) {
            Some(cached) => cached.clone(),
            None => Arc::new(Live::new(kind, serde_json::from_str(&text)?, self.manager)),
        }))
    }

    /// Reads the objects that have these `labels`.
    pub async fn labelled<W: Watchable>(&self, labels: &[(&str, &str)]) -> Result<Vec<W>, Error> {
        // The name of an invalid resource may be too long for a label, and then nothing has it.
        if !labels.iter().all(|(_, value)| names::is_label_value(value)) {
            return Ok(Vec::new());
        }
        let selector = labels.iter().map(|(key, value)| format!("{key}={value}")).join(",");
        let listed = self.api::<W>().list(&ListParams::default().labels(&selector)).await;
        Ok(listed.context(|| format!("list each {}", W::kind(&())))?.items)
    }

    /// Reads every `W`, and keeps what `project` makes of each.
    pub async fn list<W: Watchable, T>(&self, project: impl Fn(&W) -> T) -> Result<Vec<T>, Error> {
        by_pages(self.api(), project).await.context(|| format!("list each {}", W::kind(&())))
    }

    /// As [`Self::list`], untyped.
    pub async fn list_of_kind<T>(&self, kind: Kind, project: impl Fn(&DynamicObject) -> T) -> Result<Vec<T>, Error> {
        by_pages(self.dynamic(kind), project).await.context(|| format!("list each {kind}"))
    }

    /// Creates the object `name` from `body` if `version` is none, and otherwise merges `body` into that version of it.
    /// Either fails if the object has been made or changed since it was seen.
    pub async fn put(&self, kind: Kind, name: &str, version: Option<&str>, mut body: Value) -> Result<(), Error> {
        if let Some(version) = version {
            body["metadata"]["resourceVersion"] = version.into();
            return self.merge(kind, name, &body).await;
        }
        let ApiResource { api_version, kind: kind_name, .. } = kind.into();
        (body["apiVersion"], body["kind"], body["metadata"]["name"]) =
            (api_version.into(), kind_name.into(), name.into());
        self.create(kind, &body).await
    }

    /// Creates an object, and fails if its name is taken.
    pub async fn create(&self, kind: Kind, body: &Value) -> Result<(), Error> {
        let object: DynamicObject = serde_json::from_value(body.clone())?;
        let created = self.dynamic(kind).create(&self.post_params(), &object).await;
        created.map(drop).map_err(failed("create", kind, &object.name_any()))
    }

    /// Makes the child equal to `desired` by server-side apply. `live` is what a live read just found.
    pub async fn apply(&self, desired: &Desired, live: Option<&Live>) -> Result<(), Error> {
        let (kind, name) = (desired.kind(), desired.name());
        let mut applied = self.apply_once(desired, live).await;
        // Mostly only its status has changed, which is no reason to plan again.
        if let Some(seen) = live.filter(|_| applied.as_ref().is_err_and(Error::is_stale))
            && let Some(current) = self.read(kind, name).await?.filter(|it| it.follows_without_apply(seen))
        {
            applied = self.apply_once(desired, Some(&current)).await;
        }
        let applied = Live::new(kind, applied?, self.manager);

        // An apply keeps the fields that others added, so removing them takes a second write.
        match desired.foreign_field_patch(&applied) {
            Some(patch) => self.json_patch(kind, name, patch).await,
            None => Ok(()),
        }
    }

    /// Fails if the object has changed since `live` was read. Otherwise a request that a former leader has sent could
    /// arrive late, and undo what its successor has applied.
    async fn apply_once(&self, desired: &Desired, live: Option<&Live>) -> Result<DynamicObject, Error> {
        let (kind, name, mut body) = (desired.kind(), desired.name(), desired.stamped());
        if let Some(live) = live {
            (body["metadata"]["uid"], body["metadata"]["resourceVersion"]) = (live.uid().into(), live.version().into());
        }
        let params = PatchParams::apply(self.manager).force();
        self.dynamic(kind).patch(name, &params, &Patch::Apply(body)).await.map_err(failed("apply", kind, name))
    }

    /// Sends a JSON patch to an object.
    pub async fn json_patch(&self, kind: Kind, name: &str, patch: Value) -> Result<(), Error> {
        let patch = Patch::<()>::Json(serde_json::from_value(patch)?);
        let patched = self.dynamic(kind).patch(name, &self.patch_params(), &patch).await;
        patched.map(drop).map_err(failed("patch", kind, name))
    }

    /// Sends a merge patch to an object, if it still exists.
    pub async fn merge(&self, kind: Kind, name: &str, patch: &Value) -> Result<(), Error> {
        match self.merge_into_existing(kind, name, patch).await {
            Err(error) if error.status().is_some_and(|status| status.is_not_found()) => Ok(()),
            other => other,
        }
    }

    /// As [`Self::merge`], but fails if the object is gone.
    pub(crate) async fn merge_into_existing(&self, kind: Kind, name: &str, patch: &Value) -> Result<(), Error> {
        let patched = self.dynamic(kind).patch(name, &self.patch_params(), &Patch::Merge(patch)).await;
        patched.map(drop).map_err(failed("patch", kind, name))
    }

    /// Sets the Ready condition of the pod with this name and UID to false.
    pub(crate) async fn mark_not_ready(&self, name: &str, uid: &str) -> Result<(), Error> {
        let condition = json!({"type": "Ready", "status": "False", "lastTransitionTime": Time(self.runtime.now()),
            "reason": "Silent", "message": "its peers in the database have stopped hearing from it"});
        let patch = Patch::Strategic(json!({"metadata": {"uid": uid}, "status": {"conditions": [condition]}}));
        let patched = self.api::<Pod>().patch_status(name, &self.patch_params(), &patch).await;
        patched.map(drop).map_err(failed("write the status of", Kind::of::<Pod>(), name))
    }

    /// Deletes the object with this name and UID, and its dependents, if it still exists. If `version` is given, it fails
    /// unless the object has that resourceVersion.
    pub async fn delete(&self, kind: Kind, name: &str, uid: &str, version: Option<&str>) -> Result<(), Error> {
        let preconditions = Preconditions { uid: Some(uid.to_owned()), resource_version: version.map(str::to_owned) };
        self.delete_with(kind, name, DeleteParams::background().preconditions(preconditions)).await
    }

    /// As [`Self::delete`], but its dependents stay.
    pub(crate) async fn orphan(&self, kind: Kind, name: &str, uid: &str) -> Result<(), Error> {
        let preconditions = Preconditions { uid: Some(uid.to_owned()), resource_version: None };
        self.delete_with(kind, name, DeleteParams::orphan().preconditions(preconditions)).await
    }

    async fn delete_with(&self, kind: Kind, name: &str, params: DeleteParams) -> Result<(), Error> {
        match self.dynamic(kind).delete(name, &params).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
            other => other.map(drop).map_err(failed("delete", kind, name)),
        }
    }

    fn dynamic(&self, kind: Kind) -> Api<DynamicObject> {
        Api::namespaced_with(self.runtime.client(), &self.namespace, &kind.into())
    }

    fn patch_params(&self) -> PatchParams {
        PatchParams { field_manager: Some(self.manager.to_owned()), ..PatchParams::default() }
    }

    fn post_params(&self) -> PostParams {
        PostParams { field_manager: Some(self.manager.to_owned()), ..PostParams::default() }
    }
}

fn failed(verb: &'static str, kind: Kind, name: &str) -> impl FnOnce(kube::Error) -> Error {
    move |source| Error::Write { verb, kind, name: name.to_owned(), source: Box::new(source) }
}

async fn by_pages<W: Clone + Debug + DeserializeOwned, T>(
    api: Api<W>,
    project: impl Fn(&W) -> T,
) -> kube::Result<Vec<T>> {
    let (mut params, mut all) = (ListParams::default().limit(PAGE_SIZE), Vec::new());
    loop {
        let page = api.list(&params).await?;
        all.extend(page.iter().map(&project));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(all);
        }
    }
}
