//! The objects that a cluster consists of, as pure functions of its validated spec.
//!
//! HAProxy's objects match the original operator's field for field at each `crVersion`, except where those would leak a
//! secret. The order of lists follows the original for that reason.

mod backups;
mod budget;
mod config_maps;
mod database;
mod hashes;
mod pieces;
mod pmm;
mod pod;
mod probes;
mod proxy;
mod scheduling;
mod services;
mod stateful_set;
mod storage;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use kube::api::ObjectMeta;

pub(crate) use backups::{agent_pod, backup_target};
pub(crate) use budget::budget;
pub(crate) use config_maps::{config_maps, hook_script};
pub(crate) use hashes::configuration_hash;
pub(crate) use pmm::{LOGIN_KEYS as PMM_LOGIN_KEYS, is_wanted as wants_pmm, lacks_login as lacks_pmm_login};
pub(crate) use pod::{INIT_CONTAINER, outline};
pub(crate) use probes::with_ignored_numbers as probes_with_ignored_numbers;
pub(crate) use scheduling::{spread_constraints, topology_key};
pub(crate) use services::services;
pub(crate) use stateful_set::stateful_set;
pub(crate) use storage::Storage;

use crate::{cluster::Cluster, crd::Pairs, keys};

pub(crate) type SecretData = BTreeMap<String, ByteString>;

/// What a component's pods depend on besides the spec. It holds passwords, so it is not `Debug`.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    /// The Secret with the same name as the StatefulSet, which overrides `configuration`.
    pub(crate) config_secret: Option<SecretData>,
    /// The ConfigMap with the same name as the StatefulSet, if the user created it.
    pub(crate) foreign_config_map: Option<BTreeMap<String, String>>,
    pub(crate) env_secret: Option<SecretData>,
    /// The passwords that the database currently has.
    pub(crate) users: SecretData,
    /// This is `None` if the cluster runs without TLS.
    pub(crate) tls: Option<TlsHashes>,
    /// The configuration's digest for the pod template. It is an earlier one if the edits since have needed no restart.
    pub(crate) configuration_hash: Option<String>,
}

impl Inputs {
    /// Returns the kind of the user's own object that holds the configuration, if there is one.
    pub(crate) fn configuration_source(&self) -> Option<&'static str> {
        self.config_secret.as_ref().map(|_| "Secret").or(self.foreign_config_map.as_ref().map(|_| "ConfigMap"))
    }
}

/// Digests of the two TLS Secrets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TlsHashes {
    pub(crate) ssl: String,
    pub(crate) ssl_internal: Option<String>,
}

impl TlsHashes {
    /// Reads the digests from the annotations of a pod or a pod template. Returns `None` if it runs without TLS.
    pub(crate) fn read(annotations: &Pairs) -> Option<Self> {
        let hash = |key| annotations.get(key).cloned();
        Some(Self { ssl: hash(keys::SSL_HASH)?, ssl_internal: hash(keys::SSL_INTERNAL_HASH) })
    }
}

fn owned(cluster: &Cluster, name: String) -> ObjectMeta {
    ObjectMeta {
        name: Some(name),
        namespace: Some(cluster.namespace.to_owned()),
        owner_references: Some(vec![cluster.owner()]),
        ..ObjectMeta::default()
    }
}

/// Returns `None` for an empty value. The API server would drop it, and the object would then seem to have drifted.
fn given<T: Clone + Default + PartialEq>(value: &T) -> Option<T> {
    (*value != T::default()).then(|| value.clone())
}
