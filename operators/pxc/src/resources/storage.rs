//! Where a component keeps its data.

use k8s_openapi::api::core::v1::{
    EmptyDirVolumeSource, HostPathVolumeSource, PersistentVolumeClaim, PersistentVolumeClaimSpec, Volume,
};
use kube::api::ObjectMeta;

use super::{given, pod::Pod};
use crate::crd::{Section, VolumeSpec};

#[derive(Clone, Copy)]
pub(crate) enum Storage<'a> {
    Claim(&'a PersistentVolumeClaimSpec),
    HostPath(&'a HostPathVolumeSource),
    EmptyDir(&'a EmptyDirVolumeSource),
}

impl<'a> Storage<'a> {
    /// Returns the most durable kind of storage that the section specifies.
    pub(crate) fn of(section: &'a Section) -> Option<Self> {
        let VolumeSpec { persistent_volume_claim, host_path, empty_dir, .. } = section.volume_spec.as_ref()?;
        let claim = persistent_volume_claim.as_ref().map(Self::Claim);
        claim.or(host_path.as_ref().map(Self::HostPath)).or(empty_dir.as_ref().map(Self::EmptyDir))
    }

    /// Returns the fields that are set in the user's PVC spec but are not copied to the volume claim template.
    pub(crate) fn passed_over(self) -> Vec<String> {
        let Self::Claim(claim) = self else { return Vec::new() };
        let fields = [
            ("volumeAttributesClassName", claim.volume_attributes_class_name.is_some()),
            ("volumeMode", claim.volume_mode.as_ref().is_some_and(|mode| mode != "Filesystem")),
            ("volumeName", claim.volume_name.is_some()),
        ];
        fields.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.to_owned()).collect()
    }

    /// Adds the storage to the pod as its first volume claim template or volume.
    pub(super) fn add_to(self, pod: &mut Pod, name: &str) {
        let volume = Volume { name: name.to_owned(), ..Volume::default() };
        match self {
            Self::HostPath(source) => pod.volumes.insert(0, Volume { host_path: Some(source.clone()), ..volume }),
            Self::EmptyDir(source) => pod.volumes.insert(0, Volume { empty_dir: Some(source.clone()), ..volume }),
            Self::Claim(claim) => {
                let spec = PersistentVolumeClaimSpec {
                    storage_class_name: claim.storage_class_name.clone(),
                    access_modes: claim.access_modes.clone(),
                    resources: claim.resources.clone(),
                    data_source: claim.data_source.clone(),
                    data_source_ref: claim.data_source_ref.clone(),
                    selector: claim.selector.clone(),
                    ..Default::default()
                };
                pod.claims.insert(0, template(&ObjectMeta { name: Some(volume.name), ..Default::default() }, spec));
            }
        }
    }
}

/// Builds a volume claim template. The access mode defaults to ReadWriteOnce.
pub(super) fn template(metadata: &ObjectMeta, spec: PersistentVolumeClaimSpec) -> PersistentVolumeClaim {
    let access_modes = spec.access_modes.as_ref().and_then(given).unwrap_or_else(|| vec!["ReadWriteOnce".to_owned()]);
    PersistentVolumeClaim {
        metadata: ObjectMeta {
            name: metadata.name.clone(),
            labels: metadata.labels.as_ref().and_then(given),
            annotations: metadata.annotations.as_ref().and_then(given),
            ..ObjectMeta::default()
        },
        spec: Some(PersistentVolumeClaimSpec { access_modes: Some(access_modes), ..spec }),
        status: None,
    }
}
