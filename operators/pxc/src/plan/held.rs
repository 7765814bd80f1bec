//! Adjusts a StatefulSet while one of its pods is away or being replaced, when Kubernetes' own rules would do harm.

use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetSpec, StatefulSetUpdateStrategy};

use crate::observe::{Pod, Workload};

const ON_DELETE: &str = "OnDelete";
const PARALLEL: &str = "Parallel";

/// Keeps Kubernetes from rolling out a template while `must_wait` or a pod is away, and from then on until every pod
/// is ready. A `Parallel` StatefulSet would stop its highest pod whatever the state of the others.
pub(super) fn hold_rolling_update(wanted: &mut StatefulSetSpec, workload: &Workload, must_wait: bool) {
    let is_on_delete =
        |spec: &StatefulSetSpec| spec.update_strategy.iter().any(|it| it.type_.as_deref() == Some(ON_DELETE));
    let Some(set) = workload.set.as_ref().filter(|set| !set.is_ordered && !is_on_delete(wanted)) else { return };
    let is_whole = (0..set.replicas).all(|ordinal| workload.pod(ordinal).is_some_and(Pod::is_ready));
    let was_held = || set.live.decode::<StatefulSet>().is_ok_and(|live| live.spec.iter().any(is_on_delete));
    if must_wait || workload.pods.iter().any(|pod| pod.is_away) || (!is_whole && was_held()) {
        wanted.update_strategy =
            Some(StatefulSetUpdateStrategy { type_: Some(ON_DELETE.into()), rolling_update: None });
    }
}

/// Whether an `OrderedReady` StatefulSet is not creating a proxy, because a lower one is away.
pub(super) fn blocks_creation(proxy: &Workload) -> bool {
    let Some(set) = proxy.set.as_ref().filter(|set| set.is_ordered) else { return false };
    let lowest = proxy.pods.iter().find(|pod| pod.is_away);
    lowest.is_some_and(|away| (away.ordinal..set.replicas).any(|ordinal| proxy.pod(ordinal).is_none()))
}

/// Makes the proxies' StatefulSet `Parallel` if it is being created beside a pod that is away. The policy is immutable,
/// so an existing StatefulSet keeps its own.
pub(super) fn choose_pod_management(wanted: &mut StatefulSetSpec, proxy: &Workload) {
    if proxy.set.as_ref().map_or_else(|| proxy.pods.iter().any(|pod| pod.is_away), |set| !set.is_ordered) {
        wanted.pod_management_policy = Some(PARALLEL.into());
    }
}
