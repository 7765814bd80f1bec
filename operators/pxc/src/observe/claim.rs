//! What the operator reads of the PVCs.

use jiff::Timestamp;
use k8s_openapi::{api::core::v1::PersistentVolumeClaim, apimachinery::pkg::api::resource::Quantity};
use kube::ResourceExt;
use quorate_common::{
    quantity,
    workload::{ClaimMetadata, ClaimSize},
};

use crate::keys;

/// The name of the data volume, and of its claim template.
pub(crate) const DATA_VOLUME: &str = "datadir";

/// A PVC that one of the StatefulSets has made.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Listed {
    Data(Claim),
    /// Any other, with its name.
    Sidecar(String, ClaimMetadata),
}

impl Listed {
    /// Reads a PVC, and returns it with the name of its resource.
    pub(super) fn of(claim: &PersistentVolumeClaim) -> Option<(String, Self)> {
        let resource = claim.labels().get(keys::INSTANCE)?;
        let sidecar = || Self::Sidecar(claim.name_any(), ClaimMetadata::of(&claim.metadata));
        Some((resource.clone(), Claim::of(claim, resource).map_or_else(sidecar, Self::Data)))
    }
}

/// A data PVC.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub name: String,
    pub uid: String,
    pub ordinal: u32,
    pub created: Timestamp,
    pub size: ClaimSize,
    pub is_terminating: bool,
}

impl Claim {
    fn of(claim: &PersistentVolumeClaim, resource: &str) -> Option<Self> {
        let name = claim.name_any();
        Some(Self {
            ordinal: name.strip_prefix(&format!("{DATA_VOLUME}-{resource}-pxc-"))?.parse::<u8>().ok()?.into(),
            name,
            uid: claim.uid().unwrap_or_default(),
            created: claim.creation_timestamp().map(|time| time.0).unwrap_or_default(),
            size: ClaimSize::of(claim.spec.as_ref(), claim.status.as_ref()),
            is_terminating: claim.metadata.deletion_timestamp.is_some(),
        })
    }
}

pub(crate) fn request_of(claim: &PersistentVolumeClaim) -> Option<&Quantity> {
    quantity::requested_storage(claim.spec.as_ref()?)
}
