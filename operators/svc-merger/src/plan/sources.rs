//! Decides for each source whether it can be merged, whether it may be aliased or deleted, and what its status is.

use std::sync::Arc;

use k8s_openapi::{api::core::v1::ServicePort, apimachinery::pkg::util::intstr::IntOrString};
use kube::ResourceExt;
use serde_json::json;

use super::{
    Served, count,
    ports::{self, Targets},
};
use crate::{
    crd::{Port, Reason, SourcePolicy, SourceStatus, Spec, State, Status, Strategy},
    keys,
    observe::{Definition, Family, Merge, Observed, Pod, Service},
};

/// The largest snapshot. With the limit on sources, this keeps a status well below etcd's size limit.
const SNAPSHOT_BYTES: usize = 16 * 1024;

/// A Service that the merge lists, or still holds a snapshot of.
#[derive(Clone)]
pub(crate) struct Source {
    pub name: String,
    /// The Service, unless it is absent or terminating.
    pub(super) live: Option<Arc<Service>>,
    /// The live Service, or else the snapshot.
    definition: Option<Definition>,
    targets: Targets,
    /// The IP families that it shares with the merged Service.
    pub(super) families: Vec<Family>,
    verdict: Verdict,
    recreated: bool,
    /// The version of the live Service, if a request to delete that version may still be on its way.
    pub(super) deleting_version: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Unlisted,
    Rejected(Reason),
    /// Merged, and left in place: by policy, or because it is protected.
    Keep(Option<Reason>),
    Alias,
    Delete,
}

/// Assesses the sources, and returns them sorted by name. `families` are those of the merged Service, if it exists.
pub(super) fn assess(
    merge: &Merge,
    spec: &Spec,
    status: &Status,
    observed: &Observed,
    mut families: Option<Vec<Family>>,
) -> Vec<Source> {
    let released = status.sources.iter().filter(|it| it.snapshot.is_some() && !spec.services.contains(&it.name));
    // They are assessed in the spec's order, since the first accepted source sets the IP families.
    let mut sources: Vec<_> = (spec.services.iter().chain(released.map(|source| &source.name)))
        .map(|name| {
            let mut source = Source::new(name, spec, status.source(name), observed);
            let own = source.definition.as_ref().map(Definition::families).unwrap_or_default();
            source.families =
                own.iter().copied().filter(|it| families.as_ref().is_none_or(|all| all.contains(it))).collect();
            if spec.services.contains(name) {
                source.verdict = source.judge(merge, spec, observed);
            }
            if source.is_accepted() {
                families.get_or_insert(own);
            }
            source
        })
        .collect();
    sources.sort_by(|a, b| a.name.cmp(&b.name));
    sources
}

impl Source {
    fn new(name: &str, spec: &Spec, stored: Option<&SourceStatus>, observed: &Observed) -> Self {
        let live = observed.services.get(name).filter(|service| !service.terminating).cloned();
        let snapshot = stored.and_then(|stored| stored.snapshot.as_ref());
        let definition = live.as_ref().and_then(|live| live.definition()).or(snapshot.cloned().map(Definition::of));
        // `Restoring` is stored before a restore, so that a Service that we restored never counts as recreated. Nor does
        // one whose creation a former leader sent, and which arrived after the spec had changed again.
        let is_successor =
            live.as_ref().zip(snapshot).is_some_and(|(live, old)| live.uid != old.uid && !live.is_restored);
        let recreated = stored.is_some_and(|it| it.recreated || (is_successor && it.state != State::Restoring));
        let targets = definition.as_ref().map(|it| ports::resolve(&spec.ports, &it.spec)).unwrap_or_default();
        let is_current = |version: &String| live.as_ref().is_some_and(|live| live.resource_version == *version);
        Self {
            name: name.to_owned(),
            deleting_version: stored.and_then(|it| it.deleting_version.clone()).filter(is_current),
            live,
            definition,
            targets,
            families: Vec::new(),
            verdict: Verdict::Unlisted,
            recreated,
        }
    }

    fn judge(&self, merge: &Merge, spec: &Spec, observed: &Observed) -> Verdict {
        let Some(definition) = &self.definition else { return Verdict::Rejected(Reason::NotFound) };
        let (own, type_) = (&definition.spec, definition.spec.type_.as_deref());
        let first = |rules: &[(bool, Reason)]| rules.iter().find(|(applies, _)| *applies).map(|(_, reason)| *reason);
        let rejection = first(&[
            (type_ == Some("ExternalName"), Reason::ExternalName),
            (self.live.as_ref().is_some_and(|live| live.merge_uid.is_some()), Reason::AlreadyMerged),
            (definition.selector().is_none(), Reason::Selectorless),
            (self.targets.iter().all(Option::is_none), Reason::PortUnresolved),
            (self.families.is_empty(), Reason::FamilyMismatch),
        ]);
        if let Some(reason) = rejection {
            return Verdict::Rejected(reason);
        }
        if spec.sources == SourcePolicy::Keep || merge.is_terminating() {
            return Verdict::Keep(None);
        }

        let is_headless = own.cluster_ip.as_deref() == Some("None");
        let mut are_carried = own.ports.iter().flatten().map(|port| self.carrier(spec, port).is_some());
        if spec.sources == SourcePolicy::Alias {
            let protection = first(&[(is_headless, Reason::Headless), (!are_carried.any(|it| it), Reason::NotCovered)]);
            return protection.map_or(Verdict::Alias, |reason| Verdict::Keep(Some(reason)));
        }
        let others = || observed.merges.iter().filter(|other| Some(&other.uid) != merge.uid().as_ref());
        let has_external_ip = own.external_ips.iter().flatten().next().is_some();
        let protection = first(&[
            (is_headless, Reason::Headless),
            (type_ == Some("LoadBalancer") || has_external_ip, Reason::ExternalAddress),
            (self.live.as_ref().is_some_and(|live| live.has_owner), Reason::Owned),
            (!are_carried.all(|it| it) || self.families != definition.families(), Reason::NotCovered),
            (others().any(|other| other.services.contains(&self.name)), Reason::Shared),
            (json!(definition.snapshot).to_string().len() > SNAPSHOT_BYTES, Reason::TooLarge),
        ]);
        protection.map_or(Verdict::Delete, |reason| Verdict::Keep(Some(reason)))
    }

    pub(super) fn is_accepted(&self) -> bool {
        matches!(self.verdict, Verdict::Keep(_) | Verdict::Alias | Verdict::Delete)
    }

    pub(super) fn is_aliased(&self) -> bool {
        self.verdict == Verdict::Alias && self.live.is_some()
    }

    /// Returns the merged port that leads where its own `port` does, with its index.
    pub(super) fn carrier<'a>(&self, spec: &'a Spec, port: &ServicePort) -> Option<(usize, &'a Port)> {
        let carrying =
            spec.ports.iter().enumerate().filter(|(index, it)| ports::carries(it, self.target(*index), port));
        // Two of its ports may have the same target, and still differ in the other sources.
        carrying.min_by_key(|(_, it)| (port.name.as_ref() != Some(&it.name), port.port != it.port))
    }

    /// Returns its definition if its pods belong in the merged Service. A deleted source's pods do until its restore.
    pub(crate) fn serving(&self) -> Option<&Definition> {
        self.definition.as_ref().filter(|_| self.is_accepted() || self.live.is_none())
    }

    pub(super) fn target(&self, index: usize) -> Option<&IntOrString> {
        self.targets.get(index)?.as_ref()
    }

    pub(super) fn pods<'a>(&self, pods: &'a [Arc<Pod>]) -> impl Iterator<Item = &'a Pod> {
        pods.iter().map(Arc::as_ref).filter(|pod| self.serving().is_some_and(|it| it.selects(&pod.labels)))
    }

    /// Returns why it may not be deleted yet. It needs a ready pod, and each must be served on all the source's ports.
    pub(crate) fn obstacle(&self, spec: &Spec, served: &Served, pods: &[Arc<Pod>]) -> Option<Reason> {
        let own_ports = || self.definition.iter().flat_map(|definition| definition.spec.ports.iter().flatten());
        let carrying = spec.ports.iter().zip(&self.targets).filter_map(|(port, target)| {
            Some((port, target.as_ref()?)).filter(|_| own_ports().any(|own| ports::carries(port, target.as_ref(), own)))
        });
        let carrying: Vec<_> = carrying.collect();
        let is_served = |pod: &&Pod| {
            let addresses: Vec<_> = self.families.iter().filter_map(|family| pod.address(*family)).collect();
            !addresses.is_empty()
                && carrying.iter().all(|(port, target)| {
                    let number = pod.port(target, port.protocol);
                    number.is_some_and(|number| addresses.iter().all(|it| served.reaches(it, &port.name, number)))
                })
        };
        let ready: Vec<_> = self.pods(pods).filter(|pod| pod.is_ready()).collect();
        if ready.is_empty() {
            Some(Reason::NoReadyPods)
        } else {
            (!ready.iter().all(is_served)).then_some(Reason::PodsNotServed)
        }
    }

    /// Returns its entry in the status, or `None` once it is no longer listed and needs no restore.
    pub(super) fn standing(&self, spec: &Spec, served: &Served, pods: &[Arc<Pod>]) -> Option<SourceStatus> {
        let label = keys::pod_label(&spec.service_name);
        let is_unlabelled =
            |pod: &Pod| spec.strategy == Strategy::PodLabels && pod.is_ready() && pod.labels.get(&label).is_none();
        let (state, reason) = match (self.verdict, self.live.is_some()) {
            (Verdict::Delete, _) if self.recreated => (State::Recreated, None),
            (Verdict::Delete, true) => (State::Waiting, self.obstacle(spec, served, pods)),
            (Verdict::Delete, false) => (State::Deleted, None),
            (_, false) if self.definition.is_some() => (State::Restoring, None),
            (Verdict::Unlisted, _) => return None,
            (Verdict::Rejected(reason), _) => (State::Rejected, Some(reason)),
            (Verdict::Keep(_) | Verdict::Alias, _) if self.pods(pods).any(is_unlabelled) => {
                (State::Waiting, Some(Reason::PodsNotServed))
            }
            (Verdict::Keep(protection), _) => (State::Kept, protection),
            (Verdict::Alias, _) => (State::Aliased, None),
        };
        let keeps_snapshot = self.verdict == Verdict::Delete || state == State::Restoring;
        Some(SourceStatus {
            name: self.name.clone(),
            state,
            reason,
            ready_endpoints: count(self.pods(pods).filter(|pod| served.pods.contains(pod.name.as_str())).count()),
            recreated: self.recreated && self.verdict != Verdict::Unlisted,
            snapshot: self.definition.as_ref().filter(|_| keeps_snapshot).map(|it| it.snapshot.clone()),
            deleting_version: self.deleting_version.clone(),
        })
    }
}
