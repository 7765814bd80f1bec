//! Gathers what a merge's namespace holds into one plain value, from the caches or from the API server.

mod pod;
mod service;
mod workload;

use std::{collections::BTreeMap, sync::Arc};

use futures::future::try_join_all;
use k8s_openapi::api::{core::v1, discovery::v1::EndpointSlice};
use kube::{
    ResourceExt,
    api::{DynamicObject, ListParams},
    core::Selector,
    runtime::watcher,
};
use quorate_common::{Cache, Controller, Error, Key, Stored, Tried, Writer, child::Kind};
use serde_json::Value;

use pod::PodOutline;
pub(crate) use pod::{Family, Pod};
pub(crate) use service::{Definition, Service};
pub(crate) use workload::Workload;

use crate::{
    crd::{Spec, Strategy, SvcMergerObj},
    keys,
};

pub(crate) type Merge = Stored<SvcMergerObj>;
pub(crate) type Labels = BTreeMap<String, String>;

pub(crate) const SERVICE: Kind = Kind::of::<v1::Service>();
pub(crate) const SLICE: Kind = Kind::of::<EndpointSlice>();

/// Everything that concerns one merge, at one time.
#[derive(Default)]
pub(crate) struct Observed {
    /// At least the sources and the merged Service, by name.
    pub services: BTreeMap<String, Arc<Service>>,
    /// The slices of the merged Service, whoever manages them.
    pub slices: Vec<Arc<EndpointSlice>>,
    /// The pods that could be endpoints, by name.
    pub pods: Vec<Arc<Pod>>,
    /// Only under `PodLabels`.
    pub workloads: Vec<Arc<Workload>>,
    /// Every merge in the namespace, this one too.
    pub merges: Vec<Arc<Listing>>,
}

/// The sources that a merge lays claim to.
#[derive(Debug, PartialEq)]
pub(crate) struct Listing {
    pub uid: String,
    /// None once it is being deleted.
    pub services: Vec<String>,
}

impl Listing {
    fn of(merge: &Merge) -> Arc<Self> {
        let spec = merge.spec.as_ref().ok().filter(|_| !merge.is_terminating());
        Arc::new(Self {
            uid: merge.uid().unwrap_or_default(),
            services: spec.map(|it| it.services.clone()).unwrap_or_default(),
        })
    }
}

impl Observed {
    /// The Services among a file's manifests, for `render`.
    pub(crate) fn from_manifests(manifests: &[Value]) -> Self {
        let services = manifests.iter().filter(|object| object["kind"] == "Service");
        let services = services.filter_map(|object| serde_json::from_value(object.clone()).ok());
        Self { services: by_name(services.map(|object| Arc::new(Service::of(object)))), ..Self::default() }
    }
}

fn by_name(services: impl IntoIterator<Item = Arc<Service>>) -> BTreeMap<String, Arc<Service>> {
    services.into_iter().map(|service| (service.name.clone(), service)).collect()
}

/// The two ways to an [`Observed`].
pub(crate) struct Observer {
    services: Cache<Arc<Service>>,
    slices: Cache<Arc<EndpointSlice>>,
    pods: Cache<Arc<Pod>>,
    workloads: [Cache<Arc<Workload>>; 3],
    merges: Cache<Arc<Listing>>,
}

impl Observer {
    pub(crate) fn new(controller: &mut Controller<SvcMergerObj>) -> Self {
        // Any Service, pod or workload may be a source's, so no selector can narrow these watches.
        let all = watcher::Config::default;
        let trimmed = |mut slice: EndpointSlice| {
            slice.metadata.managed_fields = None;
            Some(Arc::new(slice))
        };
        Self {
            services: controller.surroundings_of_kind(SERVICE, |object| Arc::new(Service::of(object))),
            slices: controller.surroundings(all().labels(keys::MERGED), trimmed),
            pods: controller.surroundings(all(), |pod: PodOutline| Pod::of(&pod).map(Arc::new)),
            workloads: Workload::KINDS
                .map(|kind| controller.surroundings_of_kind(kind, move |it| Workload::of(kind, &it))),
            merges: controller.surroundings(all(), |merge: Merge| Some(Listing::of(&merge))),
        }
    }

    /// Costs nothing, and may be out of date.
    pub(crate) fn cached(&self, merge: &Merge, spec: &Spec) -> Observed {
        let key = Key::of(merge);
        let mut slices = self.slices.around(&key);
        slices.retain(|slice| slice.labels().get(keys::SLICE_SERVICE) == Some(&spec.service_name));
        let workloads = self.workloads.iter().filter(|_| spec.strategy == Strategy::PodLabels);
        Observed {
            services: by_name(self.services.around(&key)),
            slices,
            pods: self.pods.around(&key),
            workloads: workloads.flat_map(|cache| cache.around(&key)).collect(),
            merges: self.merges.around(&key),
        }
    }

    /// Reads `merge` afresh, with the other merges of its namespace.
    pub(crate) async fn reread(
        &self,
        writer: &Writer,
        merge: &Merge,
    ) -> Result<Option<(Merge, Vec<Arc<Listing>>)>, Error> {
        let merges = writer.api::<Merge>().list(&ListParams::default()).await.tried(|| "list the merges".to_owned())?;
        let listings = merges.iter().map(Listing::of).collect();
        Ok(merges.into_iter().find(|live| live.metadata.uid == merge.metadata.uid).map(|live| (live, listings)))
    }

    /// Reads all but the pods from the API server. Endpoints always follow the pod cache, which never goes back in
    /// time; mixing it with live reads would make them flicker.
    pub(crate) async fn live(
        &self,
        writer: &Writer,
        merge: &Merge,
        spec: &Spec,
        merges: Vec<Arc<Listing>>,
    ) -> Result<Observed, Error> {
        let recorded = merge.stored_status()?.sources.iter().map(|source| &source.name);
        let names: std::collections::BTreeSet<_> =
            spec.services.iter().chain(recorded).chain([&spec.service_name]).collect();
        let services = try_join_all(names.into_iter().map(|name| writer.get(SERVICE, name)));
        let slices = async {
            let of_service = ListParams::default().labels(&format!("{}={}", keys::SLICE_SERVICE, spec.service_name));
            writer.api::<EndpointSlice>().list(&of_service).await.tried(|| "list the EndpointSlices".to_owned())
        };
        let kinds = Workload::KINDS.into_iter().filter(|_| spec.strategy == Strategy::PodLabels);
        let workloads = try_join_all(kinds.map(|kind| list_workloads(writer, kind)));
        let (services, slices, workloads) = futures::try_join!(services, slices, workloads)?;
        Ok(Observed {
            services: by_name(services.into_iter().flatten().map(|object| Arc::new(Service::of(object)))),
            slices: slices.into_iter().map(Arc::new).collect(),
            pods: self.pods.around(&Key::of(merge)),
            workloads: workloads.concat(),
            merges,
        })
    }
}

async fn list_workloads(writer: &Writer, kind: Kind) -> Result<Vec<Arc<Workload>>, Error> {
    Ok(writer.list(kind).await?.iter().map(|object: &DynamicObject| Workload::of(kind, object)).collect())
}

/// The pods that `selector` picks, from the API server.
pub(crate) async fn live_pods(writer: &Writer, selector: &Labels) -> Result<Vec<Arc<Pod>>, Error> {
    let selector: Selector = selector.iter().map(|(key, value)| (key.clone(), value.clone())).collect();
    let pods = writer.api::<PodOutline>().list(&ListParams::default().labels_from(&selector)).await;
    Ok(pods.tried(|| "list the pods".to_owned())?.iter().filter_map(Pod::of).map(Arc::new).collect())
}
