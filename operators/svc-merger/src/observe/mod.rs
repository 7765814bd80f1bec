//! Gathers what concerns a merge into one plain value, from the caches or from the API server.

mod labels;
mod listing;
mod pod;
mod service;
mod workload;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::try_join_all;
use k8s_openapi::api::{core::v1, discovery::v1::EndpointSlice};
use kube::{ResourceExt, api::ListParams, core::Selector, runtime::watcher};
use quorate_common::{Controller, Error, Key, ResultExt, SelectorCache, Stored, Writer, child::Kind};
use serde_json::Value;

pub(crate) use labels::{Labels, PackedLabels};
pub(crate) use listing::{Lister, Listing};
use pod::PartialPod;
pub(crate) use pod::{Family, Pod};
pub(crate) use service::{Definition, Service};
pub(crate) use workload::Workload;

use crate::{
    crd::{SourcePolicy, Spec, Strategy, SvcMergerObj},
    keys,
};

pub(crate) type Merge = Stored<SvcMergerObj>;

pub(crate) const SERVICE: Kind = Kind::of::<v1::Service>();
pub(crate) const SLICE: Kind = Kind::of::<EndpointSlice>();

/// Everything that concerns one merge, at one time.
#[derive(Default)]
pub(crate) struct Observed {
    /// The sources and the merged Service, by name.
    pub services: BTreeMap<String, Arc<Service>>,
    /// The slices of the merged Service, whoever manages them.
    pub slices: Vec<Arc<EndpointSlice>>,
    /// The slices that add pods to the sources, for any merge with this merged Service.
    pub alias_slices: Vec<Arc<EndpointSlice>>,
    /// The pods that those Services or their snapshots select, by name.
    pub pods: Vec<Arc<Pod>>,
    /// The Deployments, StatefulSets and DaemonSets. They are read only under `PodLabels`.
    pub workloads: Vec<Arc<Workload>>,
    /// At least every merge that lists one of this merge's sources, including this merge.
    pub merges: Vec<Arc<Listing>>,
}

impl Observed {
    /// Counts the ready pods that the merged Service's slices list as they are.
    pub(crate) fn working_endpoints(&self) -> usize {
        let endpoints = self.slices.iter().flat_map(|slice| &slice.endpoints);
        let listed: BTreeSet<_> = endpoints.filter_map(|it| it.target_ref.as_ref()?.uid.as_ref()).collect();
        self.pods.iter().filter(|pod| pod.is_ready() && listed.contains(&pod.uid)).count()
    }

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

/// Builds an [`Observed`] from the caches or from the API server.
pub(crate) struct Observer {
    services: SelectorCache<Arc<Service>>,
    slices: SelectorCache<Arc<EndpointSlice>>,
    pods: SelectorCache<Arc<Pod>>,
    workloads: [SelectorCache<Arc<Workload>>; 3],
    merges: SelectorCache<Arc<Listing>>,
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
            services: controller.untyped_selector_cache(SERVICE, |object| Arc::new(Service::of(object))),
            slices: controller.selector_cache(all().labels(keys::MERGED), trimmed),
            pods: controller.selector_cache(all(), |pod: PartialPod| Pod::of(&pod).map(Arc::new)),
            workloads: Workload::KINDS
                .map(|kind| controller.untyped_selector_cache(kind, move |it| Workload::of(kind, &it))),
            merges: controller.selector_cache(all(), |merge: Merge| Some(Listing::of(&merge))),
        }
    }

    /// Observes from the caches, which may lag. It sends no request.
    pub(crate) fn cached(&self, merge: &Merge, spec: &Spec) -> Observed {
        let (key, names) = (Key::of(merge), service_names(merge, spec));
        let services = by_name(self.services.matching(&key, move |service| names.contains(&service.name)));
        let (merged, selectors) = (spec.service_name.clone(), selectors(merge, &services));
        let is_concerned = {
            let (label, selectors) = (keys::pod_label(&merged), selectors.clone());
            move |it: &Arc<Workload>| {
                it.template_labels.get(&label).is_some() || selects(&selectors, &it.template_labels)
            }
        };
        let workloads = self.workloads.iter().filter(|_| spec.strategy == Strategy::PodLabels);
        let slices = self.slices.matching(&key, move |slice| {
            slice.labels().get(keys::ALIAS_OF).or(slice.labels().get(keys::SLICE_SERVICE)) == Some(&merged)
        });
        let (alias_slices, slices) = slices.into_iter().partition(|slice| slice.labels().contains_key(keys::ALIAS_OF));
        Observed {
            services,
            slices,
            alias_slices,
            pods: self.pods(merge, selectors),
            workloads: workloads.flat_map(|cache| cache.matching(&key, is_concerned.clone())).collect(),
            merges: self.merges(merge, spec),
        }
    }

    /// Reads all but the pods and the other merges from the API server. Endpoints always follow the pod cache, which
    /// never goes back in time; mixing it with live reads would make them flicker.
    pub(crate) async fn live(
        &self,
        writer: &Writer,
        merge: &Merge,
        spec: &Spec,
        cached: &Observed,
    ) -> Result<Observed, Error> {
        let (names, of_merged) = (service_names(merge, spec), [(keys::SLICE_SERVICE, &*spec.service_name)]);
        let services = try_join_all(names.iter().map(|name| writer.get(SERVICE, name)));
        let kinds = Workload::KINDS.into_iter().filter(|_| spec.strategy == Strategy::PodLabels);
        let workloads = try_join_all(kinds.map(|kind| writer.list_of_kind(kind, move |it| Workload::of(kind, it))));
        let (services, slices, workloads) = futures::try_join!(services, writer.labelled(&of_merged), workloads)?;
        let services = by_name(services.into_iter().flatten().map(|object| Arc::new(Service::of(object))));
        let may_have_aliases =
            spec.sources == SourcePolicy::Alias || !cached.alias_slices.is_empty() || merge.is_terminating();
        let alias_slices =
            if may_have_aliases { writer.labelled(&[(keys::ALIAS_OF, &spec.service_name)]).await? } else { Vec::new() };
        Ok(Observed {
            alias_slices: alias_slices.into_iter().map(Arc::new).collect(),
            pods: self.pods(merge, selectors(merge, &services)),
            services,
            slices: slices.into_iter().map(Arc::new).collect(),
            workloads: workloads.concat(),
            merges: self.merges(merge, spec),
        })
    }

    fn pods(&self, merge: &Merge, selectors: Vec<Labels>) -> Vec<Arc<Pod>> {
        self.pods.matching(&Key::of(merge), move |pod| selects(&selectors, &pod.labels))
    }

    fn merges(&self, merge: &Merge, spec: &Spec) -> Vec<Arc<Listing>> {
        let sources = spec.services.clone();
        self.merges.matching(&Key::of(merge), move |other| other.services.iter().any(|name| sources.contains(name)))
    }
}

/// The merged Service, and every source that the spec or the status has.
fn service_names(merge: &Merge, spec: &Spec) -> BTreeSet<String> {
    let recorded = merge.status.iter().flat_map(|status| &status.sources).map(|source| &source.name);
    spec.services.iter().chain(recorded).chain([&spec.service_name]).cloned().collect()
}

/// Returns the selectors of `services` and of the merge's snapshots.
fn selectors(merge: &Merge, services: &BTreeMap<String, Arc<Service>>) -> Vec<Labels> {
    let snapshots = merge.status.iter().flat_map(|status| &status.sources).filter_map(|it| it.snapshot.clone());
    let definitions = services.values().filter_map(|service| service.definition()).chain(snapshots.map(Definition::of));
    definitions.filter_map(|definition| definition.selector().cloned()).collect()
}

fn selects(selectors: &[Labels], labels: &PackedLabels) -> bool {
    selectors.iter().any(|selector| labels.matches(selector))
}

/// The pods that `selector` picks, from the API server.
pub(crate) async fn live_pods(writer: &Writer, selector: &Labels) -> Result<Vec<Arc<Pod>>, Error> {
    let selector: Selector = selector.iter().map(|(key, value)| (key.clone(), value.clone())).collect();
    let pods = writer.api::<PartialPod>().list(&ListParams::default().labels_from(&selector)).await;
    Ok(pods.context(|| "list the pods".to_owned())?.iter().filter_map(Pod::of).map(Arc::new).collect())
}
