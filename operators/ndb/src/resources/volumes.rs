//! A pod's volumes, and where its main container mounts them.
//!
//! Files keep Kubernetes' default mode, 0644, which every user can read and which the server accepts for `my.cnf`.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{
    ConfigMapProjection, ConfigMapVolumeSource, PersistentVolumeClaim, PersistentVolumeClaimSpec,
    ProjectedVolumeSource, SecretVolumeSource, Volume, VolumeMount, VolumeProjection, VolumeResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::api::ObjectMeta;
use quorate_common::{
    parts::{empty_dir, item, mount},
    quantity,
    workload::ClaimSize,
};

use super::{
    Cluster,
    config_map::{CONFIG_INI, MY_CNF},
    given, sizes,
};
use crate::{crd::MysqlNode, engine::NodeType, keys, layout, names::data_volume, snapshot::Hardening};

/// Other directories that the server writes to. In the image only the user `mysql` can write there, and a hardened pod
/// may run as another user, so such a pod mounts an `emptyDir` on each.
const SERVER_DIRECTORIES: [(&str, &str); 3] = [
    ("mysqld-home-vol", "/var/lib/mysql"),
    ("mysqld-files-vol", "/var/lib/mysql-files"),
    ("mysqld-run-vol", "/var/run/mysqld"),
];

/// Where the nodes of a type that has no `pvcSpec` keep their files.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum DataVolume {
    /// A PVC of this size, in the default StorageClass.
    Claim(Quantity),
    EmptyDir,
}

#[derive(Default)]
pub(super) struct Storage {
    pub volumes: Vec<Volume>,
    pub mounts: Vec<VolumeMount>,
}

pub(super) fn storage(cluster: &Cluster, node_type: NodeType) -> Storage {
    let Cluster { names, snapshot, .. } = cluster;
    let from_config_map = |key| {
        let source =
            ConfigMapVolumeSource { name: names.config_map(), items: Some(vec![item(key, key)]), ..Default::default() };
        Volume { config_map: Some(source), ..Volume::default() }
    };

    let mut storage = Storage::default();
    storage.add("ndb-agent-vol", layout::AGENT_DIRECTORY, empty_dir(""));
    storage.add("ndb-work-dir-vol", layout::WORK, empty_dir(""));
    match claim(cluster, node_type) {
        Some(_) => storage.mounts.push(mount(&data_volume(node_type), layout::DATA)),
        None => storage.add(&data_volume(node_type), layout::DATA, empty_dir("")),
    }
    match node_type {
        NodeType::Management => storage.add("mgmd-config-volume", layout::CONFIG, from_config_map(CONFIG_INI)),
        NodeType::Data => {
            // The agent logs in to a server to learn how far a restart has come.
            storage.add(layout::TLS_VOLUME, layout::TLS, from_secret(&names.tls_secret(), &[keys::AUTHORITY]));
            if let Some(secret) = &snapshot.spec.tde_secret_name {
                storage.add("ndbmtd-tde-vol", layout::ENCRYPTION, from_secret(secret, &[keys::PASSWORD]));
            }
        }
        NodeType::Server => {
            let files = [keys::AUTHORITY, keys::CERTIFICATE, keys::CERTIFICATE_KEY];
            storage.add(layout::TLS_VOLUME, layout::TLS, from_secret(&names.tls_secret(), &files));
            if snapshot.spec.servers().my_cnf.is_some() {
                storage.add("mysqld-cnf-vol", layout::MY_CNF, from_config_map(MY_CNF));
            }
            if let Some(scripts) = scripts(snapshot.spec.servers()) {
                storage.add("mysqld-init-scripts-vol", layout::INIT_SCRIPTS, scripts);
            }
            if snapshot.platform.hardening != Hardening::Off {
                SERVER_DIRECTORIES.into_iter().for_each(|(name, path)| storage.add(name, path, empty_dir("")));
            }
        }
    }
    storage
}

/// Returns the spec of a node type's PVCs, or `None` if its files are on an `emptyDir`. A management node has no state
/// to keep, so it never has a PVC.
pub(super) fn claim(cluster: &Cluster, node_type: NodeType) -> Option<PersistentVolumeClaimSpec> {
    let spec = &cluster.snapshot.spec;
    if node_type == NodeType::Management || spec.claim(node_type).is_some() {
        return spec.claim(node_type).cloned();
    }
    let size = match cluster.volumes.get(&node_type) {
        Some(DataVolume::EmptyDir) => return None,
        Some(DataVolume::Claim(size)) => size.clone(),
        None => sizes::volume(spec, node_type),
    };
    let resources = VolumeResourceRequirements { requests: Some([("storage".to_owned(), size)].into()), limits: None };
    Some(PersistentVolumeClaimSpec { resources: Some(resources), ..PersistentVolumeClaimSpec::default() })
}

/// Returns a node type's volume claim template. The access mode defaults to ReadWriteOnce.
pub(super) fn claim_template(cluster: &Cluster, node_type: NodeType) -> Option<PersistentVolumeClaim> {
    let mut spec = claim(cluster, node_type)?;
    // The live template cannot be changed, so a larger size goes only to the PVCs.
    if let Some(DataVolume::Claim(live)) = cluster.volumes.get(&node_type)
        && quantity::whole(&live.0) != Some(ClaimSize::of(Some(&spec), None).requested)
    {
        quantity::request_storage(&mut spec, live.clone());
    }
    spec.access_modes = spec.access_modes.and_then(given).or_else(|| Some(vec!["ReadWriteOnce".to_owned()]));
    let name = data_volume(node_type);
    let labels = cluster.labels(&format!("{name}-pvc"));
    let metadata = ObjectMeta { name: Some(name), labels: Some(labels), ..ObjectMeta::default() };
    Some(PersistentVolumeClaim { metadata, spec: Some(spec), status: None })
}

/// Returns the file name of an init script. The names are unique, because a ConfigMap's name has no underscore.
pub(crate) fn script_file(config_map: &str, key: &str) -> String {
    format!("{config_map}_{key}.sql")
}

impl Storage {
    fn add(&mut self, name: &str, path: &str, source: Volume) {
        self.volumes.push(Volume { name: name.to_owned(), ..source });
        self.mounts.push(mount(name, path));
    }
}

pub(super) fn from_secret(secret: &str, keys: &[&str]) -> Volume {
    let items = Some(keys.iter().map(|key| item(key, key)).collect());
    let source = SecretVolumeSource { secret_name: Some(secret.to_owned()), items, ..Default::default() };
    Volume { secret: Some(source), ..Volume::default() }
}

fn scripts(servers: &MysqlNode) -> Option<Volume> {
    let project = |(name, keys): (&String, &Vec<String>)| {
        let items = BTreeSet::from_iter(keys).into_iter().map(|key| item(key, &script_file(name, key)));
        // Skip a ConfigMap with no keys: a source with no items would mount any key that is added later.
        let source = ConfigMapProjection { name: name.clone(), items: Some(given(items.collect())?), optional: None };
        Some(VolumeProjection { config_map: Some(source), ..VolumeProjection::default() })
    };
    let sources = Some(given(servers.init_scripts.iter().filter_map(project).collect())?);
    Some(Volume { projected: Some(ProjectedVolumeSource { sources, default_mode: None }), ..Volume::default() })
}
