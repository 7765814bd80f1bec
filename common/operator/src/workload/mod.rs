//! What the database operators read of a StatefulSet and its pods.

mod claim_metadata;
mod claim_size;
mod pod;
mod silent;
mod stateful_set;
mod trouble;

use std::{ops::Deref, sync::Arc};

use smart_default::SmartDefault;

pub use claim_metadata::{ClaimMetadata, with_live_metadata};
pub use claim_size::ClaimSize;
pub use pod::{Placed, Placement, PodInfo};
pub use silent::{Contact, remove_silent_endpoints};
pub use stateful_set::StatefulSetInfo;
pub use trouble::Trouble;

use crate::child::Live;

/// A StatefulSet that this operator made, and its pods. `P` adds what one operator reads to a [`PodInfo`].
#[derive(Clone, Debug, SmartDefault)]
pub struct Workload<P> {
    /// The StatefulSet, if it exists.
    pub set: Option<StatefulSetInfo>,
    /// The pods, by rising ordinal.
    pub pods: Vec<P>,
}

impl<O: Copy + Ord, P: Deref<Target = PodInfo<O>>> Workload<P> {
    /// Keeps those of `pods` that belong to `set`, or that have no owner because their StatefulSet is being recreated.
    /// The others are left from a deleted resource of the same name.
    pub fn new(set: Option<&Arc<Live>>, pods: impl IntoIterator<Item = P>) -> serde_json::Result<Self> {
        let belongs = |pod: &P| pod.owner_uid.as_ref().is_none_or(|uid| set.is_some_and(|set| set.uid() == uid));
        let mut pods: Vec<_> = pods.into_iter().filter(belongs).collect();
        pods.sort_by_key(|pod| pod.ordinal);
        Ok(Self { set: set.map(StatefulSetInfo::of).transpose()?, pods })
    }

    /// Returns the pod with this ordinal.
    pub fn pod(&self, ordinal: O) -> Option<&P> {
        self.pods.iter().find(|pod| pod.ordinal == ordinal)
    }

    /// Returns the pods that pass their probes and are not terminating.
    pub fn ready(&self) -> impl Iterator<Item = &P> {
        self.pods.iter().filter(|pod| pod.is_ready())
    }

    /// Whether the pod is known to have an older template than the StatefulSet.
    pub fn is_outdated(&self, pod: &P) -> bool {
        self.set.as_ref().and_then(|set| set.update_revision.as_ref()).is_some_and(|newest| *newest != pod.revision)
    }
}
