//! The provisioner of volumes that only some nodes can mount. It makes a claim's PersistentVolume when the first pod is
//! scheduled, and deletes it after the claim.

use k8s_openapi::{
    api::core::v1::{
        CSIPersistentVolumeSource, LocalVolumeSource, Node, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm,
        PersistentVolume, PersistentVolumeClaim, PersistentVolumeSpec, VolumeNodeAffinity,
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::{Resource, ResourceExt};

use super::{
    Alarm, Controller,
    access::{Access, is_terminating, log_refusal, name, uid},
};
use crate::api::{Record, Result, Topology};

const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

#[derive(Default)]
pub(super) struct Provisioner;

impl Controller for Provisioner {
    const MANAGER: &str = "provisioner";

    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<PersistentVolumeClaim>() || record.kind.is::<PersistentVolume>()
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        for volume in api.list::<PersistentVolume>("").iter().filter(|volume| !is_terminating(&***volume)) {
            if let Some(topology) = volume.annotations().get(PROVISIONED_BY).and_then(|it| Topology::of_provisioner(it))
                && let Some(spec) = &volume.spec
            {
                log_refusal(follow_claim(api, volume, spec, topology));
            }
        }
    }
}

/// Gives a claim that waits for its first pod a volume that `node` can mount. Any other claim is left alone.
pub(super) fn provision(api: &Access, claim: &PersistentVolumeClaim, node: &Node) -> Result<()> {
    let Some(topology) = Topology::awaited_by(claim) else { return Ok(()) };
    let api = Access::new(api.cluster.clone(), Provisioner::MANAGER);
    let volume = api.create(&volume(claim, node, topology))?;
    set_phase(&api, &volume, "Bound")?;
    let mut bound = claim.clone();
    bound.annotations_mut().insert(SELECTED_NODE.to_owned(), name(node).to_owned());
    bound.spec.get_or_insert_default().volume_name = volume.metadata.name.clone();
    api.update(&bound).map(drop)
}

/// The nodes that can mount the volume, if not all can.
pub(super) fn required_nodes(volume: &PersistentVolume) -> Option<&NodeSelector> {
    volume.spec.as_ref()?.node_affinity.as_ref()?.required.as_ref()
}

fn volume(claim: &PersistentVolumeClaim, node: &Node, topology: Topology) -> PersistentVolume {
    let (name, wanted) = (format!("pvc-{}", uid(claim)), claim.spec.clone().unwrap_or_default());
    let place = NodeSelectorRequirement {
        key: topology.label().to_owned(),
        operator: "In".to_owned(),
        values: node.labels().get(topology.label()).map(|value| vec![value.clone()]),
    };
    let term = NodeSelectorTerm { match_expressions: Some(vec![place]), match_fields: None };
    let spec = PersistentVolumeSpec {
        access_modes: wanted.access_modes,
        capacity: wanted.resources.and_then(|resources| resources.requests),
        storage_class_name: wanted.storage_class_name,
        volume_mode: wanted.volume_mode,
        claim_ref: Some(claim.object_ref(&())),
        persistent_volume_reclaim_policy: Some("Delete".to_owned()),
        node_affinity: Some(VolumeNodeAffinity { required: Some(NodeSelector { node_selector_terms: vec![term] }) }),
        local: (topology == Topology::Local)
            .then(|| LocalVolumeSource { path: format!("/var/lib/volumes/{name}"), fs_type: None }),
        csi: (topology == Topology::Zonal).then(|| CSIPersistentVolumeSource {
            driver: topology.provisioner().to_owned(),
            volume_handle: name.clone(),
            ..Default::default()
        }),
        ..Default::default()
    };
    let annotations = Some([(PROVISIONED_BY.to_owned(), topology.provisioner().to_owned())].into());
    let metadata = ObjectMeta { name: Some(name), annotations, ..Default::default() };
    PersistentVolume { metadata, spec: Some(spec), status: None }
}

fn follow_claim(
    api: &Access,
    volume: &PersistentVolume,
    spec: &PersistentVolumeSpec,
    topology: Topology,
) -> Result<()> {
    let claim = spec.claim_ref.as_ref().and_then(|reference| {
        let claim = api.get::<PersistentVolumeClaim>(reference.namespace.as_deref()?, reference.name.as_deref()?);
        claim.filter(|claim| claim.metadata.uid == reference.uid)
    });
    let Some(claim) = claim else {
        // Only its own machine can erase a local volume.
        let is_out_of_reach = topology == Topology::Local
            && machine_of(volume).is_some_and(|machine| !api.cluster.network().is_in_contact(machine));
        let is_kept = is_out_of_reach || spec.persistent_volume_reclaim_policy.as_deref() != Some("Delete");
        return if is_kept { set_phase(api, volume, "Released") } else { api.delete(volume) };
    };
    let capacity = claim.status.as_ref().and_then(|status| status.capacity.clone());
    if capacity.is_some() && capacity != spec.capacity {
        let spec = Some(PersistentVolumeSpec { capacity, ..spec.clone() });
        api.update(&PersistentVolume { spec, ..volume.clone() })?;
    }
    Ok(())
}

fn machine_of(volume: &PersistentVolume) -> Option<&str> {
    let place = required_nodes(volume)?.node_selector_terms.first()?.match_expressions.as_ref()?.first()?;
    place.values.as_ref()?.first().map(String::as_str)
}

fn set_phase(api: &Access, volume: &PersistentVolume, phase: &str) -> Result<()> {
    let mut changed = volume.clone();
    changed.status.get_or_insert_default().phase = Some(phase.to_owned());
    if changed.status != volume.status {
        api.update_status(&changed)?;
    }
    Ok(())
}
