//! The kinds of volume that only some nodes can mount.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

pub(crate) const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
pub(crate) const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
/// A claim gets it when it is created, so a later change of the cluster's setting does not affect the claim.
pub(super) const PROVISIONER_ANNOTATION: &str = "volume.kubernetes.io/storage-provisioner";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topology {
    Local,
    Zonal,
}

impl Topology {
    pub(crate) fn provisioner(self) -> &'static str {
        match self {
            Self::Local => "local.simulator.quorate.dev",
            Self::Zonal => "zonal.simulator.quorate.dev",
        }
    }

    /// The label that is the same on all nodes that can mount a volume.
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Local => HOSTNAME_LABEL,
            Self::Zonal => ZONE_LABEL,
        }
    }

    pub(crate) fn of_provisioner(name: &str) -> Option<Self> {
        [Self::Local, Self::Zonal].into_iter().find(|topology| topology.provisioner() == name)
    }

    /// The kind of volume that the claim will get when its first pod is scheduled, if it is waiting for that.
    pub(crate) fn awaited_by(claim: &PersistentVolumeClaim) -> Option<Self> {
        let topology = Self::of_provisioner(claim.metadata.annotations.as_ref()?.get(PROVISIONER_ANNOTATION)?)?;
        claim.spec.as_ref()?.volume_name.is_none().then_some(topology)
    }
}
