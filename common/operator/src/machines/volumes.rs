//! Reads a member's PVCs, and finds out whether their volumes were on a machine that is gone.
//!
//! No cache holds PersistentVolumes, because they matter only while a pod cannot be scheduled.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::api::core::v1::{NodeSelectorRequirement, PersistentVolume, PersistentVolumeClaim};
use kube::{Api, ResourceExt, api::ListParams};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Machine, MachineSettings, PartialNode};
use crate::{
    Controller, CustomResource, Error, Key, ReadFrom, ResultExt,
    reconcile::{Context, Reconciler},
};

/// For how long a pass that goes by the caches may reuse what was read.
const REMEMBER_FOR: Duration = Duration::from_secs(10);
/// The endings of the labels by which storage drivers tie a volume to one machine, such as `kubernetes.io/hostname` and
/// `topology.topolvm.io/node`. A volume that is tied to a zone outlives every machine in it.
const MACHINE_LABELS: [&str; 3] = ["hostname", "node", "nodename"];

/// One PVC that exists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Volume {
    /// The PVC's UID.
    pub uid: String,
    /// The PVC's resourceVersion.
    pub version: String,
    /// Whether the PVC is being deleted.
    pub is_terminating: bool,
    /// The machine that held the data, if it is gone.
    pub lost_with: Option<String>,
}

/// The PVCs that were asked for, by name. A PVC that does not exist is `None`.
pub type Volumes = BTreeMap<String, Option<Volume>>;

/// Reads [`Volumes`].
pub struct VolumeReader {
    sees_nodes: bool,
    recent: Mutex<BTreeMap<Key, (Instant, Volumes)>>,
}

impl VolumeReader {
    /// Creates a reader. It finds no volume lost unless `settings` let it see Nodes.
    pub fn new<K: CustomResource>(controller: &Controller<'_, K>, settings: &MachineSettings) -> Self {
        Self { sees_nodes: settings.sees_nodes(controller), recent: Mutex::default() }
    }

    /// Reads the PVCs with these names. It sends no request if there are none.
    pub async fn read<R: Reconciler>(
        &self,
        cx: &Context<R>,
        claims: Vec<String>,
        from: ReadFrom,
    ) -> Result<Volumes, Error> {
        if from == ReadFrom::Cache
            && let Some(known) = self.recall(&cx.key, &claims)
        {
            return Ok(known);
        }
        let mut volumes = Volumes::new();
        for name in claims {
            let claim = cx.writer.api::<PersistentVolumeClaim>().get_opt(&name).await;
            let volume = match claim.context(|| format!("read PersistentVolumeClaim {name}"))? {
                Some(claim) => Some(Volume {
                    uid: claim.uid().unwrap_or_default(),
                    version: claim.resource_version().unwrap_or_default(),
                    is_terminating: claim.metadata.deletion_timestamp.is_some(),
                    lost_with: if self.sees_nodes { lost_with(cx.runtime.client(), &claim).await? } else { None },
                }),
                None => None,
            };
            volumes.insert(name, volume);
        }
        self.recent.lock().insert(cx.key.clone(), (Instant::now(), volumes.clone()));
        Ok(volumes)
    }

    fn recall(&self, resource: &Key, claims: &[String]) -> Option<Volumes> {
        let mut recent = self.recent.lock();
        recent.retain(|_, (read_at, _)| read_at.elapsed() < REMEMBER_FOR);
        claims.iter().map(|name| Some((name.clone(), recent.get(resource)?.1.get(name)?.clone()))).collect()
    }
}

/// Returns the machine that the PVC's volume is tied to, if that machine is gone.
async fn lost_with(client: kube::Client, claim: &PersistentVolumeClaim) -> Result<Option<String>, Error> {
    let Some(name) = claim.spec.as_ref().and_then(|spec| spec.volume_name.as_ref()) else { return Ok(None) };
    let volume = Api::<PersistentVolume>::all(client.clone()).get_opt(name).await;
    let volume = volume.context(|| format!("read PersistentVolume {name}"))?;
    let Some((machine, selection)) = volume.as_ref().and_then(machine_of) else { return Ok(None) };
    let api = Api::<PartialNode>::all(client);
    let mut nodes = api.list(&selection).await.context(|| "list the Nodes".to_owned())?.items;
    // A Node that has registered again lacks a storage driver's label until that driver runs.
    if nodes.is_empty() {
        let named = ListParams::default().fields(&format!("metadata.name={machine}"));
        nodes = api.list(&named).await.context(|| format!("look for Node {machine}"))?.items;
    }
    Ok(nodes.iter().all(|node| Machine::of(node).is_out_of_service).then_some(machine))
}

/// Returns the one machine that can use the volume, and the selection that finds its Node.
fn machine_of(volume: &PersistentVolume) -> Option<(String, ListParams)> {
    // Terms are alternatives, so a volume with several has several machines.
    let [term] = &volume.spec.as_ref()?.node_affinity.as_ref()?.required.as_ref()?.node_selector_terms[..] else {
        return None;
    };
    let names_a_machine = |it: &&NodeSelectorRequirement| {
        it.key.rsplit('/').next().is_some_and(|ending| MACHINE_LABELS.contains(&&*ending.to_lowercase()))
    };
    let by_label = term.match_expressions.iter().flatten().filter(names_a_machine).find_map(only_value);
    let by_field = term.match_fields.iter().flatten().find_map(only_value);
    (by_label.map(|(machine, selector)| (machine, ListParams::default().labels(&selector))))
        .or(by_field.map(|(machine, selector)| (machine, ListParams::default().fields(&selector))))
}

/// Returns the value and the selector, if the requirement allows exactly one value.
fn only_value(requirement: &NodeSelectorRequirement) -> Option<(String, String)> {
    let [value] = requirement.values.as_deref().filter(|_| requirement.operator == "In")? else { return None };
    Some((value.clone(), format!("{}={value}", requirement.key)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::local("{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}", Some("a"))]
    #[case::topolvm("{matchExpressions: [{key: topology.topolvm.io/node, operator: In, values: [a]}]}", Some("a"))]
    #[case::by_name("{matchFields: [{key: metadata.name, operator: In, values: [a]}]}", Some("a"))]
    #[case::zonal("{matchExpressions: [{key: topology.ebs.csi.aws.com/zone, operator: In, values: [a]}]}", None)]
    #[case::replicated("{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a, b]}]}", None)]
    #[case::excluded("{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [a]}]}", None)]
    #[case::alternatives("{matchFields: [{key: metadata.name, operator: In, values: [a]}]}, {}", None)]
    fn only_a_volume_on_one_machine_can_be_lost(#[case] terms: &str, #[case] expected: Option<&str>) {
        let volume = format!("spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: [{terms}]}}}}}}");
        let machine = machine_of(&serde_saphyr::from_str(&volume).unwrap()).map(|(machine, _)| machine);
        assert_eq!(machine.as_deref(), expected);
    }
}
