//! Short ways to write the inputs of unit tests.

use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};
use quorate_common::{FieldError, Stored};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    cluster::{Cluster, Platform},
    crd::PerconaXtraDBCluster,
    resources::SecretData,
    settings::Settings,
    validate,
};

const RESOURCE: &str = "
metadata: {name: db, namespace: ns, uid: 0a1b2c3d-0000-0000-0000-123456789abc, generation: 7}
spec:
  crVersion: 1.14.0
  pxc:
    size: 3
    image: 'mysql:1'
    volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 6G}}}}
  haproxy: {enabled: true, size: 2, image: 'proxy:1'}
";

static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::default);

pub(crate) fn yaml<T: DeserializeOwned>(text: &str) -> T {
    serde_json::from_value(serde_saphyr::from_str(text).unwrap()).unwrap()
}

/// A valid resource named `db`, with three nodes and two proxies, after a merge patch in YAML.
pub(crate) fn resource(patch: &str) -> Stored<PerconaXtraDBCluster> {
    let mut resource: Value = yaml(RESOURCE);
    json_patch::merge(&mut resource, &yaml(patch));
    serde_json::from_value(resource).unwrap()
}

/// Validates on plain Kubernetes with the default settings.
pub(crate) fn checked(resource: &Stored<PerconaXtraDBCluster>) -> Result<Cluster<'_>, Vec<FieldError>> {
    validate::cluster(resource, &SETTINGS, Platform::Kubernetes)
}

/// The checked form of [`resource`], after a merge patch to its spec, given as the inside of a YAML flow mapping.
pub(crate) fn cluster(spec: &str) -> Cluster<'static> {
    checked(Box::leak(Box::new(resource(&format!("spec: {{{spec}}}"))))).unwrap()
}

pub(crate) fn secret_data(entries: &[(&str, &str)]) -> SecretData {
    entries.iter().map(|(key, value)| (key.to_string(), k8s_openapi::ByteString(value.as_bytes().to_vec()))).collect()
}

pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
