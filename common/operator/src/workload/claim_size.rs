//! Expands the PVCs of a StatefulSet, whose template cannot be changed.

use k8s_openapi::{
    api::core::v1::{PersistentVolumeClaimSpec, PersistentVolumeClaimStatus},
    apimachinery::pkg::api::resource::Quantity,
};

use crate::{quantity, reconcile::Step};

/// The size of a PVC, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClaimSize {
    /// What it asks for.
    pub requested: u64,
    /// What it has, or `None` until it is bound.
    pub capacity: Option<u64>,
}

impl ClaimSize {
    /// Reads it from a PVC, or from a template of one.
    pub fn of(spec: Option<&PersistentVolumeClaimSpec>, status: Option<&PersistentVolumeClaimStatus>) -> Self {
        let bytes = |size: Option<&Quantity>| quantity::whole(&size?.0);
        Self {
            requested: bytes(spec.and_then(quantity::requested_storage)).unwrap_or_default(),
            capacity: bytes(status.and_then(|status| status.capacity.as_ref()?.get("storage"))),
        }
    }

    /// Returns the step that raises the request of the PVC with this name and UID, if it is below `to`. Only a bound PVC
    /// can be expanded.
    pub fn grow<A>(self, name: &str, uid: &str, to: &Quantity) -> Option<Step<A>> {
        let is_due = self.capacity.is_some() && Some(self.requested) < quantity::whole(&to.0);
        is_due.then(|| Step::GrowClaim { name: name.to_owned(), uid: uid.to_owned(), to: to.clone() })
    }
}
