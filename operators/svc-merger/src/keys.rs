//! The names that the operator leaves on objects. They are stored in users' clusters, so none may change.

pub(crate) const MANAGER: &str = "quorate-svc-merger";
pub(crate) const FINALIZER: &str = "newproj.controller.proj/restore";

/// On a merged Service and on our slices. Kubernetes copies it to its own slices of that Service, so one watch sees all.
pub(crate) const MERGED: &str = "newproj.controller.proj/merged";
/// A stray selector leaves an Endpoints object behind, which Kubernetes would otherwise mirror into a slice for ever.
pub(crate) const SKIP_MIRROR: &str = "endpointslice.kubernetes.io/skip-mirror";
pub(crate) const SLICE_SERVICE: &str = "kubernetes.io/service-name";
pub(crate) const SLICE_MANAGER: &str = "endpointslice.kubernetes.io/managed-by";
pub(crate) const SLICE_MANAGER_VALUE: &str = "svc-merger.newproj.controller.proj";

/// The value of each label that only marks.
pub(crate) const YES: &str = "true";

/// The label that the merged Service `service` selects under `PodLabels`.
pub(crate) fn pod_label(service: &str) -> String {
    format!("merge.newproj.controller.proj/{service}")
}
