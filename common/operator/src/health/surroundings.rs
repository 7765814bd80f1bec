//! What Kubernetes says about the things around a resource's pods: their machines, and the Warning Events about them.

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::runtime::watcher;
use quorate_core::text::clip;

use crate::{
    Controller, CustomResource, Key, SelectorCache,
    machines::{MachineSettings, MachineWatch, Machines},
    workload::PodInfo,
};

/// The failures that Kubernetes reports only in Events. A field selector cannot list alternatives, so each of these is a
/// watch of its own.
const REASONS: [&str; 3] = ["reason=FailedCreate", "reason=FailedMount", "reason=FailedAttachVolume"];
/// The kinds whose Events are kept.
const KINDS: [&str; 3] = ["StatefulSet", "Job", "Pod"];
const MESSAGE_BYTES: usize = 500;

/// The surroundings of one resource's pods.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surroundings {
    /// The pods' machines.
    pub machines: Machines,
    /// The Warning Events about the pods, and about the StatefulSets and Jobs that create pods.
    pub warnings: Vec<KubernetesWarning>,
}

/// Why a pod could not be created, or why its volume could not be mounted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubernetesWarning {
    /// The UID of the StatefulSet, the Job or the pod.
    pub about: String,
    /// When it last happened.
    pub time: Option<Timestamp>,
    /// Kubernetes' own words.
    pub message: String,
}

impl Surroundings {
    /// Returns the messages about the object with this UID, the oldest first.
    pub fn warnings_about(&self, uid: &str) -> impl DoubleEndedIterator<Item = &str> {
        let mut found: Vec<_> = self.warnings.iter().filter(|it| it.about == uid).collect();
        found.sort_by_key(|it| (it.time, &it.message));
        found.into_iter().map(|it| &*it.message)
    }
}

/// The watches that [`Surroundings`] come from. They may lag, so nothing irreversible depends on them.
pub struct SurroundingsWatch {
    machines: MachineWatch,
    warnings: [SelectorCache<KubernetesWarning>; 3],
}

impl SurroundingsWatch {
    /// Starts the watches.
    pub fn new<K: CustomResource>(controller: &mut Controller<'_, K>, settings: &MachineSettings) -> Self {
        let read = |event: Event| {
            let (time, message) = (event.last_timestamp.map(|time| time.0), clip(&event.message?, MESSAGE_BYTES));
            let object = Some(event.involved_object).filter(|it| KINDS.contains(&it.kind.as_deref().unwrap_or("")))?;
            Some(KubernetesWarning { about: object.uid?, time, message })
        };
        let warnings = REASONS.map(|fields| controller.selector_cache(watcher::Config::default().fields(fields), read));
        Self { machines: MachineWatch::new(controller, settings), warnings }
    }

    /// Returns the surroundings of a resource's pods. `owners` are the UIDs of its StatefulSets and Jobs.
    pub fn of<'a, O: 'a>(
        &self,
        resource: &Key,
        pods: impl IntoIterator<Item = &'a PodInfo<O>>,
        owners: impl IntoIterator<Item = &'a str>,
    ) -> Surroundings {
        let pods = Vec::from_iter(pods);
        let uids: Arc<[String]> = pods.iter().map(|pod| &*pod.uid).chain(owners).map(str::to_owned).collect();
        let matching = |cache: &SelectorCache<KubernetesWarning>| {
            let uids = uids.clone();
            cache.matching(resource, move |warning| uids.contains(&warning.about))
        };
        Surroundings {
            machines: self.machines.of(pods.iter().filter_map(|pod| pod.machine.as_deref())),
            warnings: self.warnings.iter().flat_map(matching).collect(),
        }
    }
}
