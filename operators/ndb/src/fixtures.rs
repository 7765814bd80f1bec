//! Short ways to write the inputs of unit tests.

use proptest::test_runner::{Config, RngSeed};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Settings,
    crd::Ndb,
    engine::{NO_KEY, NodeType},
    names::Names,
    snapshot::Snapshot,
};

const RESOURCE: &str = "
metadata: {name: db, namespace: ns, uid: 0a1b2c3d-0000-0000-0000-123456789abc, generation: 7}
spec:
  image: 'ndb:1'
  dataNode: {nodeCount: 2}
  mysqlNode: {nodeCount: 2, maxNodeCount: 4}
";

pub(crate) fn yaml<T: DeserializeOwned>(text: &str) -> T {
    serde_json::from_value(serde_saphyr::from_str(text).unwrap()).unwrap()
}

/// A valid resource named `db`, with two nodes of each type, after a merge patch in YAML.
pub(crate) fn resource(patch: &str) -> Ndb {
    let mut resource: Value = yaml(RESOURCE);
    json_patch::merge(&mut resource, &yaml(patch));
    serde_json::from_value(resource).unwrap()
}

pub(crate) fn names() -> Names {
    Names::of(&resource("{}"))
}

/// A first snapshot of [`resource`], after a merge patch to its spec, given as the inside of a YAML flow mapping.
pub(crate) fn snapshot(spec: &str) -> Snapshot {
    let spec = resource(&format!("spec: {{{spec}}}")).spec.unwrap();
    Snapshot {
        generation: 7,
        platform: Settings::default().platform(),
        has_headless_services: true,
        agent_images: NodeType::ALL.map(|node_type| (node_type, "agent:1".to_owned())).into(),
        template_ids: Default::default(),
        key_id: if spec.tde_secret_name.is_some() { "0123-abcd" } else { NO_KEY }.to_owned(),
        config_version: 1,
        undo: None,
        my_cnf_version: spec.servers().my_cnf.is_some().into(),
        ungrouped_from: None,
        addition: None,
        spec,
    }
}

pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
