//! The handle through which a test starts, inspects and disturbs a cluster.

use std::{fmt, sync::Arc, time::Duration};

use jiff::Timestamp;
use kube::{Resource, core::ApiResource, discovery::Scope};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::{
    Actor, ApiService, Change, Connection, FaultError, Model, SettleError,
    api::{ApiServer, Object, Session},
    clock::{Clock, EPOCH},
    control,
    faults::Faults,
    network::Network,
    settle,
    sync::{Signal, Task},
};

/// An in-memory Kubernetes cluster. Clones share it, and its tasks stop when the last is dropped.
///
/// Starting one and making clients spawn tasks, so both need a tokio runtime.
#[derive(Clone)]
pub struct Cluster {
    shared: Arc<Shared>,
    /// Absent from the handles that the cluster gives to its own tasks and to models.
    _running: Option<Arc<Running>>,
}

struct Shared {
    server: Arc<ApiServer>,
    faults: Faults,
    network: Arc<Network>,
    models: Mutex<Vec<Arc<dyn Model>>>,
    failure: Signal<Option<String>>,
    probes_eagerly: Signal<bool>,
}

struct Running {
    _release: Release,
    _tasks: Vec<Task>,
}

/// Lets go of the models and observers when it is dropped. They may hold handles, which would keep the storage in
/// memory for ever.
struct Release(Arc<Shared>);

impl Drop for Release {
    fn drop(&mut self) {
        let _models = std::mem::take(&mut *self.0.models.lock());
        self.0.server.forget_observers();
    }
}

impl Cluster {
    /// Starts an API server with the usual namespaces and roles, the built-in controllers, and the nodes `node-1` to
    /// `node-3`.
    pub fn start() -> Self {
        Self::start_at(EPOCH)
    }

    /// As [`start`](Self::start), with a clock that reads `now` at this moment.
    pub fn start_at(now: Timestamp) -> Self {
        Self::with_tasks(now, control::start)
    }

    /// Starts only the API server. Objects are stored and nothing acts on them.
    pub fn api_only() -> Self {
        Self::api_only_at(EPOCH)
    }

    /// As [`api_only`](Self::api_only), with a clock that reads `now` at this moment.
    pub fn api_only_at(now: Timestamp) -> Self {
        Self::with_tasks(now, |_| Vec::new())
    }

    fn with_tasks(epoch: Timestamp, spawn: impl FnOnce(&Self) -> Vec<Task>) -> Self {
        let shared = Arc::new(Shared {
            server: ApiServer::start(Clock::start(epoch)),
            faults: Faults::default(),
            network: Arc::default(),
            models: Mutex::default(),
            failure: Signal::default(),
            probes_eagerly: Signal::default(),
        });
        let mut tasks = spawn(&Self { shared: shared.clone(), _running: None });
        // A handle in an observer keeps the cluster running, so the end of the runtime has to release it too.
        let release = Release(shared.clone());
        tasks.push(Task::spawn(async move {
            let _release = release;
            std::future::pending().await
        }));
        Self { shared: shared.clone(), _running: Some(Arc::new(Running { _release: Release(shared), _tasks: tasks })) }
    }

    /// A client that may do anything. Its default namespace is `default`.
    pub fn client(&self) -> kube::Client {
        kube::Client::new(self.service(), "default")
    }

    /// What a client of another version of kube needs in order to do anything.
    pub fn service(&self) -> ApiService {
        ApiService::new(self.server().clone(), Session::new(Actor::Administrator))
    }

    /// Connects as a service account, under RBAC. The ServiceAccount object itself need not exist.
    pub fn connect(&self, namespace: &str, service_account: &str) -> Connection {
        Connection::new(self.server().clone(), self.network().clone(), namespace, service_account)
    }

    /// The cluster's time: 2025-01-01T00:00:00Z, or the time given to [`start_at`](Self::start_at), plus the time that
    /// tokio's clock has advanced since the start.
    pub fn now(&self) -> Timestamp {
        self.server().clock.now()
    }

    /// Offers every pod that starts from now on to `model`, after the models added before it.
    pub fn add_model(&self, model: Arc<dyn Model>) {
        self.shared.models.lock().push(model);
    }

    /// Makes pods that start from now on Ready as soon as their probes would pass, for a cluster that runs in real time:
    /// the initial delay is ignored, and for its first second a container that is not Ready is probed every 100 ms.
    pub fn probe_eagerly(&self) {
        self.shared.probes_eagerly.update(|eagerly| *eagerly = true);
    }

    /// Reads an object straight from storage. `namespace` is ignored for a cluster-scoped kind, and an object that
    /// does not decode as `K` counts as absent.
    pub fn get<K: Resource<DynamicType = ()> + DeserializeOwned>(&self, namespace: &str, name: &str) -> Option<K> {
        self.decode(&self.server().object::<K>(namespace, name)?)
    }

    /// Reads a namespace's objects straight from storage, in order of name. The empty namespace means all of them.
    /// Otherwise as [`get`](Self::get).
    pub fn list<K: Resource<DynamicType = ()> + DeserializeOwned>(&self, namespace: &str) -> Vec<K> {
        self.server().objects::<K>(namespace).iter().filter_map(|object| self.decode(object)).collect()
    }

    fn decode<K: DeserializeOwned>(&self, object: &Object) -> Option<K> {
        K::deserialize(object.shared(self.server().read(|store| store.shows_managers)).as_ref()).ok()
    }

    /// Leaves `managedFields` out of what [`get`](Self::get), [`list`](Self::list) and each [`Change`] show, which makes
    /// a run faster. Clients of the API still see them.
    pub fn omit_managed_fields(&self) {
        self.server().write(|store| store.shows_managers = false);
    }

    /// Finds a served resource by its kind, plural or short name, ignoring case.
    pub fn api_resource(&self, kind_or_plural_or_short_name: &str) -> Option<(ApiResource, Scope)> {
        let kind = self.server().read(|store| store.kinds().named(kind_or_plural_or_short_name))?;
        Some((kind.resource.clone(), if kind.namespaced { Scope::Namespaced } else { Scope::Cluster }))
    }

    /// Makes the cluster forget all but its latest changes, so that its memory does not grow with the number of writes.
    /// It keeps 5,000 changes or 4 MiB of JSON, whichever is less. A watch or a list that needs an earlier one expires.
    pub fn bound_history(&self) {
        self.server().write(|store| store.journal.bound());
    }

    /// The journal of every stored change from index `from` on, less those that a
    /// [bounded history](Self::bound_history) has forgotten.
    pub fn changes(&self, from: usize) -> Vec<Change> {
        self.server()
            .read(|store| store.journal.since(from as u64).map(|it| it.to_change(store.shows_managers)).collect())
    }

    /// Calls `observer` for each later change, in order, as part of the write that made it. No lock of the cluster is
    /// held, so it may call any method.
    ///
    /// An observer that owns a clone of this handle keeps the cluster running until the runtime ends.
    pub fn on_change(&self, observer: impl Fn(&Change) + Send + Sync + 'static) {
        self.server().observe(Arc::new(observer));
    }

    /// Marks the run as failed. The first message is kept, each is logged as an error, and the cluster goes on running.
    pub fn fail(&self, message: impl Into<String>) {
        let message = message.into();
        tracing::error!("{message}");
        self.shared.failure.update(|failure| {
            failure.get_or_insert(message);
        });
    }

    /// Why the run has failed, if it has.
    pub fn failure(&self) -> Option<String> {
        self.shared.failure.read(Clone::clone)
    }

    /// Resolves when the run has failed, with the reason.
    pub async fn failed(&self) -> String {
        self.shared.failure.find(Clone::clone).await
    }

    /// Waits until nothing has been stored for `quiet`, counting from this call at the earliest.
    ///
    /// # Errors
    ///
    /// As soon as the run has [failed](Self::fail), or once `limit` has passed.
    pub async fn settle(&self, quiet: Duration, limit: Duration) -> Result<(), SettleError> {
        settle::settle(self, quiet, limit).await
    }

    /// Kills a pod's containers, with exit code 137. If the restart policy allows, they start again in the same pod
    /// after the back-off, which begins at 10 seconds.
    ///
    /// # Errors
    ///
    /// If there is no such pod, or its containers are not running.
    pub fn crash_pod(&self, namespace: &str, name: &str) -> Result<(), FaultError> {
        self.faults().crash_pod(self.server(), namespace, name)
    }

    /// While set, no node can pull this image. A container that needs it waits with `ErrImagePull`, and then with
    /// `ImagePullBackOff`. A pod that has already run keeps its images.
    pub fn set_missing_image(&self, image: &str, missing: bool) {
        self.faults().set_missing_image(image, missing);
    }

    /// Makes the scheduler find no node for pods of this name, present or future. A pod that has a node keeps it.
    pub fn set_unschedulable(&self, namespace: &str, pod_name: &str, unschedulable: bool) {
        self.faults().set_unschedulable(namespace, pod_name, unschedulable);
    }

    /// While set, creating an object of this kind is refused in every namespace with the 403 of a full ResourceQuota.
    /// That holds for an apply that would create one, and for the built-in controllers, which try again once it is
    /// lifted. Existing objects can still be changed and deleted.
    ///
    /// # Errors
    ///
    /// If [`api_resource`](Self::api_resource) finds no such kind.
    pub fn exhaust_quota(&self, kind_or_plural: &str, exhausted: bool) -> Result<(), FaultError> {
        self.faults().exhaust_quota(self.server(), kind_or_plural, exhausted)
    }

    /// Makes every write that a service account sends to objects of this kind fail, until it is called with `None`.
    /// The built-in controllers and [`client`](Self::client) are not affected.
    ///
    /// # Errors
    ///
    /// If [`api_resource`](Self::api_resource) finds no such kind.
    pub fn fail_writes(&self, kind_or_plural: &str, failure: Option<crate::WriteFailure>) -> Result<(), FaultError> {
        self.server().write(|store| {
            let kind = store.kinds().named(kind_or_plural);
            let id = kind.ok_or_else(|| FaultError::NoSuchKind(kind_or_plural.to_owned()))?.id.clone();
            match failure {
                Some(failure) => store.failing_writes.insert(id, failure),
                None => store.failing_writes.remove(&id),
            };
            Ok(())
        })
    }

    /// How many writes to this kind [`fail_writes`](Self::fail_writes) and [`exhaust_quota`](Self::exhaust_quota) have
    /// refused so far. A test can check with it that its fault has had an effect.
    pub fn refused_writes(&self, kind_or_plural: &str) -> usize {
        self.server().read(|store| {
            let kind = store.kinds().named(kind_or_plural);
            kind.and_then(|kind| store.refused_writes.borrow().get(&kind.id).copied()).unwrap_or(0)
        })
    }

    /// While set, anyone's creation or update of an Event is acknowledged and not stored.
    pub fn drop_events(&self, drop: bool) {
        self.server().write(|store| store.drops_events = drop);
    }

    pub(crate) fn server(&self) -> &Arc<ApiServer> {
        &self.shared.server
    }

    pub(crate) fn faults(&self) -> &Faults {
        &self.shared.faults
    }

    pub(crate) fn network(&self) -> &Arc<Network> {
        &self.shared.network
    }

    pub(crate) fn probes_eagerly(&self) -> bool {
        self.shared.probes_eagerly.read(|eagerly| *eagerly)
    }

    pub(crate) fn models(&self) -> Vec<Arc<dyn Model>> {
        self.shared.models.lock().clone()
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("now", &self.now()).field("failure", &self.failure()).finish_non_exhaustive()
    }
}
