//! Watches the Warning Events for the failures that Kubernetes reports nowhere else.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::runtime::watcher;
use quorate_core::text::clip;

use crate::{Controller, CustomResource, Key, SelectorCache};

/// A field selector cannot list alternatives, so each of these is a watch of its own.
const SELECTORS: [&str; 3] =
    ["reason=FailedCreate,involvedObject.kind=StatefulSet", "reason=FailedMount", "reason=FailedAttachVolume"];
const MESSAGE_BYTES: usize = 500;

/// Why a StatefulSet could not create a pod, or why a pod's volume could not be mounted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubernetesWarning {
    /// The UID of the StatefulSet or the pod.
    pub about: String,
    /// When it last happened.
    pub time: Option<Timestamp>,
    /// Kubernetes' own words.
    pub message: String,
}

/// The caches of [`KubernetesWarning`]s.
pub struct WarningWatch([SelectorCache<KubernetesWarning>; 3]);

impl WarningWatch {
    /// Starts the watches.
    pub fn new<K: CustomResource>(controller: &mut Controller<'_, K>) -> Self {
        let read = |event: Event| {
            let (time, message) = (event.last_timestamp.map(|time| time.0), clip(&event.message?, MESSAGE_BYTES));
            Some(KubernetesWarning { about: event.involved_object.uid?, time, message })
        };
        Self(SELECTORS.map(|fields| controller.selector_cache(watcher::Config::default().fields(fields), read)))
    }

    /// Returns the Warnings about the objects with these UIDs, which are the resource's StatefulSets and pods.
    pub fn about<'a>(&self, resource: &Key, uids: impl IntoIterator<Item = &'a str>) -> Vec<KubernetesWarning> {
        let uids: std::sync::Arc<[String]> = uids.into_iter().map(str::to_owned).collect();
        let matching = |cache: &SelectorCache<KubernetesWarning>| {
            let uids = uids.clone();
            cache.matching(resource, move |warning| uids.contains(&warning.about))
        };
        self.0.iter().flat_map(matching).collect()
    }
}
