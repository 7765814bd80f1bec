//! The labels, annotations and other names that the operator puts on objects. They are stored in users' clusters, so
//! none may change.

pub(crate) const MANAGER: &str = "quorate-svc-merger";
pub(crate) const FINALIZER: &str = "newproj.controller.proj/restore";

/// A label of a merged Service and of the operator's EndpointSlices. Kubernetes copies it to its own EndpointSlices for
/// that Service, so one watch sees them all.
pub(crate) const MERGED: &str = "newproj.controller.proj/merged";
/// If someone adds a selector to a merged Service, an Endpoints object remains after the selector is removed. This
/// label stops Kubernetes from mirroring that object into an EndpointSlice for ever.
pub(crate) const SKIP_MIRROR: &str = "endpointslice.kubernetes.io/skip-mirror";
pub(crate) const SLICE_SERVICE: &str = "kubernetes.io/service-name";
pub(crate) const SLICE_MANAGER: &str = "endpointslice.kubernetes.io/managed-by";
pub(crate) const SLICE_MANAGER_VALUE: &str = "svc-merger.newproj.controller.proj";

/// A label of the EndpointSlices that add the other sources' pods to a source. It holds the merged Service's name.
pub(crate) const ALIAS_OF: &str = "newproj.controller.proj/alias-of";

/// The value of labels whose presence is all that matters.
pub(crate) const YES: &str = "true";

/// Returns the pod label that the merged Service `service` selects under `PodLabels`.
pub(crate) fn pod_label(service: &str) -> String {
    format!("merge.newproj.controller.proj/{service}")
}

/// An annotation of a merged load balancer: the source ranges that the operator last copied from the sources.
pub(crate) const SOURCE_RANGES: &str = "newproj.controller.proj/source-ranges";

/// An annotation of a slice: the generation of the merge when a source of some of its pods was last deleted.
pub(crate) const SOURCE_DELETED_AT: &str = "newproj.controller.proj/source-deleted-at-generation";
