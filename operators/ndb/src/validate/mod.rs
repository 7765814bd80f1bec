//! Checks a spec once, at the edge. Each mistake names its field and the remedy.

mod pods;
pub(crate) mod remedy;
#[cfg(test)]
mod tests;
mod texts;

use std::ops::RangeInclusive;

use quorate_common::{Invalid, Mistakes, names};

pub(crate) use texts::check_scripts;

use crate::{
    crd::{Ndb, Spec, limits},
    engine::{LAST_DATA_ID, NodeType, SERVER_IDS, management_nodes},
};

/// The spec, or all that is wrong with it.
pub(crate) fn spec(ndb: &Ndb) -> Result<&Spec, Vec<Invalid>> {
    let spec = ndb.spec.as_ref().map_err(|undecodable| vec![undecodable.clone()])?;
    let mut mistakes = Mistakes::default();
    let name = ndb.metadata.name.as_deref().unwrap_or_default();
    mistakes.require(name.len() <= limits::NAME && names::is_service_name(name), "metadata.name", remedy::NAME);
    check_ranges(spec, &mut mistakes);
    check_ids(spec, &mut mistakes);
    check_names(spec, &mut mistakes);
    texts::check(spec, &mut mistakes);
    for node_type in NodeType::ALL {
        pods::check(spec, node_type, &mut mistakes);
    }
    mistakes.or(spec)
}

/// The changes that a running cluster cannot follow.
pub(crate) fn change(before: &Spec, after: &Spec) -> Vec<Invalid> {
    let mut mistakes = Mistakes::default();
    mistakes.require(
        before.redundancy_level == after.redundancy_level,
        "spec.redundancyLevel",
        remedy::FIXED_REDUNDANCY,
    );
    let holds = before.data_node.node_count <= after.data_node.node_count;
    mistakes.require(holds, "spec.dataNode.nodeCount", remedy::FEWER_DATA_NODES);
    let holds = before.servers().connection_pool_size <= after.servers().connection_pool_size;
    mistakes.require(holds, "spec.mysqlNode.connectionPoolSize", remedy::SMALLER_POOL);
    for node_type in NodeType::ALL {
        let field = format!("{}.pvcSpec", section(node_type));
        mistakes.require(before.claim(node_type) == after.claim(node_type), field, remedy::FIXED_CLAIM);
    }
    mistakes.or(()).err().unwrap_or_default()
}

fn check_ranges(spec: &Spec, mistakes: &mut Mistakes) {
    let servers = spec.servers();
    let ranges: [(&str, i32, RangeInclusive<i32>); 5] = [
        ("spec.redundancyLevel", spec.redundancy_level, 1..=limits::REDUNDANCY),
        ("spec.freeAPISlots", spec.free_api_slots, 0..=SERVER_IDS.into()),
        ("spec.dataNode.nodeCount", spec.data_node.node_count, 1..=LAST_DATA_ID.into()),
        ("spec.mysqlNode.nodeCount", servers.node_count, 1..=SERVER_IDS.into()),
        ("spec.mysqlNode.connectionPoolSize", servers.connection_pool_size, 1..=limits::POOL_SIZE),
    ];
    for (field, value, range) in ranges {
        mistakes.require(range.contains(&value), field, format!("must be from {} to {}", range.start(), range.end()));
    }
}

fn check_ids(spec: &Spec, mistakes: &mut Mistakes) {
    let (data_nodes, field) = (i64::from(spec.data_node.node_count), "spec.dataNode.nodeCount");
    mistakes.require(data_nodes % i64::from(spec.redundancy()) == 0, field, remedy::WHOLE_GROUPS);
    let nodes = data_nodes + i64::from(management_nodes(spec.redundancy()));
    mistakes.require(nodes <= LAST_DATA_ID.into(), field, remedy::DATA_IDS);

    let servers = spec.servers();
    let stated = servers.max_node_count.filter(|count| *count != 0);
    let holds = stated.is_none_or(|count| count >= servers.node_count);
    mistakes.require(holds, "spec.mysqlNode.maxNodeCount", remedy::MAX_SERVERS);
    let slots = stated.map_or(i64::from(servers.node_count) + i64::from(limits::SPARE_SERVERS), i64::from);
    let ids = slots * i64::from(servers.connection_pool_size) + i64::from(spec.free_api_slots);
    mistakes.require(ids <= SERVER_IDS.into(), "spec", remedy::SERVER_IDS);
}

fn check_names(spec: &Spec, mistakes: &mut Mistakes) {
    let holds =
        !spec.image.is_empty() && spec.image.len() <= limits::IMAGE && !spec.image.contains(char::is_whitespace);
    mistakes.require(holds, "spec.image", remedy::IMAGE);
    object_name(spec.image_pull_secret_name.as_deref(), "spec.imagePullSecretName", mistakes);
    object_name(spec.tde_secret_name.as_deref(), "spec.tdeSecretName", mistakes);
    let servers = spec.servers();
    object_name(servers.root_password_secret_name.as_deref(), "spec.mysqlNode.rootPasswordSecretName", mistakes);
    // NDB copies an account with statements of its own, in which it does not quote the host.
    let is_plain = servers.root_host.chars().all(|c| c.is_ascii_alphanumeric() || "._%:/-".contains(c));
    let holds = is_plain && servers.root_host.len() <= limits::HOST;
    mistakes.require(holds, "spec.mysqlNode.rootHost", remedy::ROOT_HOST);
}

/// An empty name passes.
fn object_name(name: Option<&str>, field: &str, mistakes: &mut Mistakes) {
    mistakes.require(name.is_none_or(|name| name.is_empty() || names::is_dns_subdomain(name)), field, remedy::OBJECT);
}

fn section(node_type: NodeType) -> &'static str {
    match node_type {
        NodeType::Management => "spec.managementNode",
        NodeType::Data => "spec.dataNode",
        NodeType::Server => "spec.mysqlNode",
    }
}
