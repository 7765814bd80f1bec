//! The `render` command. It leaves out the Secrets, whose passwords are random.

use kube::Resource;
use quorate_common::{FieldError, child::Desired};
use serde_json::Value;

use crate::{
    Settings,
    crd::Ndb,
    engine::{NO_KEY, NodeType},
    names::Names,
    observe::Observed,
    plan,
    resources::{self, Cluster},
    snapshot::Snapshot,
    validate,
};

/// A placeholder. The real key id is derived from the operator's password.
const KEY_ID: &str = "unknown";

/// Returns the children of a new resource. Script keys that the spec omits come from ConfigMaps in the same file.
pub(crate) fn children(ndb: &Ndb, neighbours: &[Value], settings: &Settings) -> Result<Vec<Desired>, Vec<FieldError>> {
    let mut spec = validate::spec(ndb)?.tidied();
    let scripts = spec.mysql_node.iter_mut().flat_map(|servers| &mut servers.init_scripts);
    for (name, keys) in scripts.filter(|(_, keys)| keys.is_empty()) {
        let found = neighbours.iter().find(|it| it["kind"] == "ConfigMap" && it["metadata"]["name"] == **name);
        let remedy = "list the keys, or put the ConfigMap in the same file";
        let found = found.ok_or_else(|| vec![FieldError::new(format!("spec.mysqlNode.initScripts.{name}"), remedy)])?;
        keys.extend(
            ["data", "binaryData"].iter().filter_map(|part| found[part].as_object()).flat_map(|it| it.keys().cloned()),
        );
    }
    let key_id = if spec.tde_secret_name.is_some() { KEY_ID } else { NO_KEY };
    let snapshot = Snapshot::first(1, spec, key_id.to_owned(), settings);
    let owner = ndb.controller_owner_ref(&()).unwrap_or_default();
    let (names, volumes) = (Names::of(ndb), plan::data_volumes(ndb, &Observed::default()));
    let cluster = Cluster { owner, volumes, ..Cluster::new(&names, &snapshot) };
    let sets = NodeType::ALL.map(|node_type| resources::stateful_set(&cluster, node_type));
    Ok(plan::companions(&cluster, settings).into_iter().chain(sets).collect())
}
